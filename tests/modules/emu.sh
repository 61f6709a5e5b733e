#!/bin/bash
# The calls on modules, on each of the emulator's engines.
# shellcheck source=tests/modules/common.bash
. "$SRCDIR/tests/modules/common.bash"

for engine in $(engines); do
    GPUSHIM_BACKEND=emu GPUSHIM_ENGINE=$engine "$BUILDDIR/tests/modules/emu"
done

# A module has checked code, whose reports have the module's name and outlive it.
[[ $CLANG ]] || exit 0
GPUSHIM_CHECK=memory answers 42 compiled answer.c
sed 's/\*out =/out[1] =/' answer.c >stray.c
status=0
PROBE_NAME='my "name".c' GPUSHIM_CHECK=memory "$probe" stray.c >out 2>log || status=$?
[[ $status == 66 ]] || fail "a stray store gave status $status: $(cat out log)"
expect_line log '^my "name".c:5: error: .*\[out-of-bounds\]$'
