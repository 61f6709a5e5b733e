#!/bin/bash
# Every request for memory, a mapping, a thread or a process fails in turn.
# shellcheck source=tests/stress/common.bash
. "$SRCDIR/tests/stress/common.bash"

failures=$BUILDDIR/tests/stress/failures
export GPUSHIM_THREADS=3

for mode in $(modes) seed trace; do
    run "$failures" "$mode" core
done
for engine in $all_engines; do
    run "$failures" "$engine" runtime
done
run "$failures" "$quickest" modules
[[ -z $NVCC ]] || run "$failures" cuda modules
