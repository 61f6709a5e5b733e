#!/bin/bash
# What a CUDA program's process sees: kernels' output, exit, unloading, and per-thread streams.
# shellcheck source=tests/compat/common.bash
. "$SRCDIR/tests/compat/common.bash"

sources=$SRCDIR/tests/compat/runtime/process
gpushim-cc --default-stream per-thread -shared -Xcompiler -fPIC \
    "$sources/plugin.cu" -o plugin.so
read -ra cc <<<"$CC"
"${cc[@]}" "$sources/loader.c" -o loader -ldl
play=(timeout 300 ./loader ./plugin.so)

for engine in auto thread; do
    export GPUSHIM_ENGINE=$engine
    "${play[@]}" unload unload apart talk unload
    CUDA_LAUNCH_BLOCKING=1 "${play[@]}" blocking
    "${play[@]}" exit || fail "exit with a kernel running gave status $?"
    "${play[@]}" unload late || fail "a plug-in that an exit handler loaded gave status $?"
    "${play[@]}" print >out || fail "printf did not return its count of arguments"
    grep -x '5% of   it' out

    "${play[@]}" assert >out 2>err || fail "$(cat out err)"
    diff out <(printf '%s\n' 'callback: cudaErrorAssert' ok) || fail "callbacks after a fault"
    grep 'plugin\.cu:12: picky: block: \[1,0,0\], thread: \[37,0,0\] Assertion .* failed\.$' err
done
