#!/bin/bash
# Rules are read in their usual forms, and their kernels are right on each engine.
# shellcheck source=examples/common.sh
. "$SRCDIR/examples/common.sh" life

# means SPELLING RULE
means() {
    succeeds "$1"
    expect_line log "^$2: "
}

# Not on cuda: the stand-in runs only kernels that the program was built with.
succeeds_on_each_engine step

for spelling in B3/S23 b3/s32 23/3 B3S23 S23/B3 $' B3 / S23\r'; do
    means "$spelling" B3/S23
done
means b36/s23 B36/S23
means /0128 B0128/S

refuses "rule '', position 1: expected B, S or a digit; rules look like B3/S23 or 23/3" ''
refuses 'position 1: expected B, S or a digit' life
refuses 'position 3: a cell has only 8 neighbours' B39/S23
refuses 'position 3: this count is there already' B33/S23
refuses 'position 3: expected S' B3
refuses 'position 4: expected S' B3/23
refuses 'position 4: expected S' B3/B2
refuses 'position 5: expected B' S23/3
refuses "position 3: expected '/'" 23
refuses 'position 4: expected a digit or the end' 23/B3
refuses 'position 5: expected a digit or the end' 23/3/4
refuses 'position 7: expected a digit or the end' B2/S34H
refuses usage B3 S23

notices life.c 'pass.number + 1' 'pass.number + 2' "differs from plain C's"
