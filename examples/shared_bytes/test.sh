#!/bin/bash
# Each part is right on each engine, and each notices a wrong kernel.
# shellcheck source=examples/common.sh
. "$SRCDIR/examples/common.sh" shared_bytes

succeeds_on_each_engine round_trip charge_next sum_squares contend
succeeds_on_cuda
refuses 'takes no arguments' 5

notices bytes.c 'uint8_t, first + i' 'uint8_t, i' 'the image of int16_t from byte 1 on differs'
notices bytes.c 'theirs->balance < 0' 'theirs->balance > 0' 'block 0 counted .* differs'
notices fences.c 'rank * rank' 'rank + rank' 'passed by fences differs'
notices atomics.c 'atomic_xor' 'atomic_or' 'XOR on int32_t differs'
