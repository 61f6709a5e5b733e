# shellcheck shell=bash
# Cross-building for AArch64, and running the Check suites under qemu. Needs build.sh and $root.

host=aarch64-linux-gnu

# fetch_check FOLDER: unpacks Debian's Check for arm64 there. With lists of its own, apt needs
# neither root nor a second architecture on the machine.
fetch_check() (
    local apt=(apt-get -q -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State::Lists="$1/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$1/cache")
    local package
    [[ ! -e $1/unpacked ]] || return 0
    has_command apt-get || die "Check for AArch64 comes from Debian, and there is no apt-get"
    mkdir -p "$1"/{lists/partial,cache}
    cd "$1" || exit
    "${apt[@]}" update || :
    "${apt[@]}" download check libsubunit-dev
    for package in *.deb; do
        dpkg-deb --extract "$package" .
    done
    touch unpacked
)

# write_compiler FILE NATIVE_PREFIX LIBDIR: the native gpushim-cc, building for the other processor.
write_compiler() {
    cat >"$1" <<END
#!/bin/sh
GPUSHIM_CC=$host-gcc exec $2/bin/gpushim-cc --gpu-arch=none -L$3 -Wl,-rpath,$3 "\$@"
END
    chmod +x "$1"
}

# cross_test TREE NATIVE_PREFIX
cross_test() {
    local check=$1/check/usr libc
    fetch_check "$1/check"
    PKG_CONFIG_LIBDIR=/nonexistent configure_tree "$1" --host="$host" --enable-werror \
        --without-nvcc CHECK_CFLAGS="-isystem $check/include" \
        CHECK_LIBS="-L$check/lib/$host -lcheck_pic -l:libsubunit.a -lm"
    cd "$1" || exit
    write_compiler gpushim-cc "$2" "$1/stage/lib"
    make_in . GPUSHIM_CC="$1/gpushim-cc" conformance_code=-DWITH_WARP_CODE \
        tests/conformance/conformance tests/compat/runtime/runtime examples/demo/demo

    libc=$("$host-gcc" -print-file-name=libc.so.6)
    export QEMU_LD_PREFIX=${libc%/*}/.. CK_TIMEOUT_MULTIPLIER=10
    qemu-aarch64 stage/bin/gpushim-info
    qemu-aarch64 tests/conformance/conformance emu-thread-native emu-warp-native
    qemu-aarch64 tests/compat/runtime/runtime
    { echo P2 40 25 999 && seq 0 999; } >ramp.pgm
    GPUSHIM_CHECK=all qemu-aarch64 examples/demo/demo ramp.pgm
}
