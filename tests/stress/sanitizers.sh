#!/bin/bash
# The libraries, rebuilt with each sanitizer, are clean. So is a program that is built with TSan on the
# installed ones, until it has a race.
# shellcheck source=tests/stress/common.bash
. "$SRCDIR/tests/stress/common.bash"

here=$SRCDIR/tests/stress
gpu=none
[[ -z $NVCC ]] || gpu=sm_90
# shellcheck disable=SC2162 # pkg-config escapes the spaces in a path
{
    read -a cflags < <(pkg-config --cflags gpushim-cuda check)
    read -a libs < <(pkg-config --libs gpushim-cuda check)
}
export ASAN_OPTIONS=verify_asan_link_order=0:allocator_may_return_null=1:detect_stack_use_after_return=1
export TSAN_OPTIONS=atexit_sleep_ms=0

can_sanitize() {
    echo 'int main(void) { return 0; }' >empty.c
    "${cc[@]}" "-fsanitize=$1" empty.c -o empty 2>/dev/null && ./empty && return
    echo "Skipped -fsanitize=$1, which does not work here"
    return 1
}

# build_libraries FLAG...: in lib/, beside which they find the compiler.
build_libraries() {
    local compile=("${cc[@]}" "$@" -shared -fPIC -fvisibility=hidden -pthread
        -I"$BUILDDIR" -I"$SRCDIR" -I"$SRCDIR/include")
    mkdir -p lib
    ln -sfn "$STAGE/bin" "$STAGE/include" .
    "${compile[@]}" "$SRCDIR"/{lib,emu,emu/{check,profile},cuda}/*.c "$SRCDIR/emu/switch.S" -ldl -lm \
        -Wl,-soname,libgpushim.so.1,--version-script="$SRCDIR/lib/gpushim.sym" -o lib/libgpushim.so.1
    "${compile[@]}" -I"$SRCDIR/compat/include" "$SRCDIR"/compat/{.,graph,libraries}/*.c lib/libgpushim.so.1 -lm \
        -Wl,-soname,libgpushim-cuda.so.1,--version-script="$SRCDIR/compat/gpushim-cuda.sym" \
        -o lib/libgpushim-cuda.so.1
}

# build_program REGEX FLAG...: the sources whose names match are compiled anew.
build_program() {
    local inputs=("$BUILDDIR/tests/conformance/support.cc.o") source name object
    for source in "$here"/*.c "$here"/*.cu; do
        name=${source##*/}
        object=$BUILDDIR/tests/stress/${name%.*}.gpushim.o
        [[ -e $object && $name != failures.c && $name != shortage.c ]] || continue
        if [[ $name =~ $1 ]]; then
            object=$name.o
            "$STAGE/bin/gpushim-cc" "${@:2}" --gpu-arch="$gpu" "${cflags[@]}" -c "$source" -o "$object"
        fi
        inputs+=("$object")
    done
    "$STAGE/bin/gpushim-cc" "${@:2}" "${inputs[@]}" "${libs[@]}" -o stress
}

# run_all TOPIC...
run_all() {
    for mode in $(modes) seed trace; do
        run ./stress "$mode" "$@"
    done
}

# rebuilt COMMAND...: on the libraries in lib/.
rebuilt() {
    local -x LD_LIBRARY_PATH=$PWD/lib
    ldd ./stress >libraries
    (($(grep -cF "$PWD/lib/libgpushim" libraries) == 2)) || fail "it would use: $(cat libraries)"
    "$@"
}

if can_sanitize address,undefined; then
    with=(-D_GNU_SOURCE -g1 -w '-fsanitize=address,undefined' -fno-sanitize-recover=all)
    build_libraries -std=c11 "${with[@]}"
    build_program '^$' "${with[@]}"
    rebuilt run_all tours threads
    rebuilt run ./stress thread overflows guest
fi

if can_sanitize thread; then
    with=(-D_GNU_SOURCE -g1 -w -fsanitize=thread)
    build_program 'kernels|main|threads|tour' "${with[@]}"
    run_all tours threads
    run ./stress thread fibers fence
    ! CK_RUN_CASE=race GPUSHIM_BACKEND=emu ./stress >said 2>&1 || fail "TSan missed a race: $(cat said)"
    expect_line said 'ThreadSanitizer: data race '
    expect_line said 'hand_over.* .*kernels\.c:[0-9]+'

    build_libraries -std=c11 "${with[@]}"
    rebuilt run_all tours threads
fi
