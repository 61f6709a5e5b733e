#!/bin/bash
# Forks, exits, signals and floating-point modes.
# shellcheck source=tests/stress/common.bash
. "$SRCDIR/tests/stress/common.bash"

export STANDIN_EAGER=1
for mode in $(modes) seed; do
    run "$BUILDDIR/tests/stress/stress" "$mode" fork guest
done
run "$BUILDDIR/tests/stress/stress" check fork
