#!/bin/bash
# Both ways to pass parameters give plain C's clusters on each engine.
# shellcheck source=examples/common.sh
. "$SRCDIR/examples/common.sh" kmeans

succeeds_on_each_engine classify_direct classify_indirect
succeeds_on_cuda
refuses 'takes no arguments' 5

notices kmeans.c 'p.w - c.w' 'p.w + c.w' "differs from plain C's"
notices kmeans.c 'given->count' 'given->count - 1' "differs from plain C's"
