#!/bin/bash
# The assembly is right on each engine, and reports an inverted element.
# shellcheck source=examples/common.sh
. "$SRCDIR/examples/common.sh" hex8

succeeds_on_each_engine assemble
expect_line log 'add up to 7.5,'
expect_line log '^Element 1234 is inverted; 1 in all'
succeeds_on_cuda
refuses 'takes no arguments' 5

notices hex8.c 'atomic_add(&sum->matrix' 'atomic_sub(&sum->matrix' 'an entry of the matrix .* differs'
notices element.h 'inverse[j][i] =' 'inverse[i][j] =' 'differs'
notices element.h 'dot(inverse[i],' 'dot(jacobian[i],' "T'KT .* differs"
