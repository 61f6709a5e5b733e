#!/bin/bash
# Many threads, long runs, little room, and large sizes.
# shellcheck source=tests/stress/common.bash
. "$SRCDIR/tests/stress/common.bash"

stress=$BUILDDIR/tests/stress/stress
large=(sizes)
if (($(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo) < 8 * 1024 * 1024)); then
    echo "Skipped the sizes over 4 GB: there are not 8 GB of memory available"
    large=()
fi

for mode in $(modes); do
    run "$stress" "$mode" threads endurance overflows "${large[@]}"
    [[ $mode == cuda ]] || run "$stress" "$mode" confinement
done
