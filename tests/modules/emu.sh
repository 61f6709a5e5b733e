#!/bin/bash
# The calls on modules, on each of the emulator's engines.
# shellcheck source=tests/modules/common.bash
. "$SRCDIR/tests/modules/common.bash"

for engine in $(engines); do
    GPUSHIM_BACKEND=emu GPUSHIM_ENGINE=$engine "$BUILDDIR/tests/modules/emu"
done
