#!/bin/bash
# A plug-in, and with it the library, may be unloaded with kernels queued: also by an exit handler.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

"$STAGE/bin/gpushim-cc" --gpu-arch=none -O1 -shared -fPIC "$SRCDIR/tests/stress/plugin.c" -o plugin.so
"${cc[@]}" "$SRCDIR/tests/compat/runtime/process/loader.c" -o loader -ldl

for engine in $(engines); do
    export GPUSHIM_ENGINE=$engine
    expect_ok ./loader ./plugin.so unload unload unload
    expect_ok ./loader ./plugin.so unload exit
    expect_ok ./loader ./plugin.so unload late
done
