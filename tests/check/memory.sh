#!/bin/bash
# Faults of memory, in a .cu program that is built without -g.
# shellcheck source=tests/check/common.bash
. "$SRCDIR/tests/check/common.bash"
need_checked_code

source=$SRCDIR/tests/check/strays.cu
gpushim-cc -O2 --no-warp --gpu-arch=none -o memory "$source"
expect_scenes "$source" ./memory

expect_line past_end.err "kernel 'store', block \(0,0,0\)"
expect_line past_end.err "thread \(0,0,0\) writes 4 bytes at offset 256 of .*'to'.* has 256 bytes"
expect_line past_end.err 'strays.cu:[1-9][0-9]*: note: the allocation, of 256 bytes, was made here'
expect_line before_start.err 'offset -4 '
expect_line other_buffer.err 'lands in another allocation'
expect_line other_buffer.out '^went on$'
expect_line freed.err 'strays.cu:[1-9][0-9]*: note: it was freed here'
expect_line among_many.out '^went on$'
expect_line shared_by_call.err "offset 32 of 'first'"
expect_line shared_by_call.err "strays.cu:[1-9][0-9]*: note: +called from 'arrays"
expect_line others_local.err "another thread's local"
expect_line others_shared.err "another block's shared"
expect_line overflow.err 'stack overflow'
expect_line fine.out '^words$'

# Only the checks that are asked for.
GPUSHIM_CHECK=race,sync,init,leak play 0 ./memory past_end
GPUSHIM_CHECK=memory play 0 ./memory kept
GPUSHIM_CHECK=memory play 66 ./memory past_end
GPUSHIM_CHECK=leak play 66 ./memory kept
GPUSHIM_CHECK=none play 0 ./memory next_part
