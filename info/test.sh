#!/bin/bash
# gpushim-info without a driver, on the stand-in for one, and with good and bad settings.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

# info STATUS [VARIABLE=VALUE...] [-- ARGUMENT...]: it ends with STATUS, and its output is in `said`.
# An empty file hides the machine's own driver, if it has one.
touch libcuda.so.1
info() {
    local wanted=$1 status=0 settings=("LD_LIBRARY_PATH=$PWD")
    shift
    while (($# > 0)) && [[ $1 != -- ]]; do
        settings+=("$1")
        shift
    done
    env "${settings[@]}" "$STAGE/bin/gpushim-info" "${@:2}" >said 2>&1 || status=$?
    ((status == wanted)) || fail "the status is $status, not $wanted: $(cat said)"
}

info 0
expect_line said '^Back end cuda is not available: there is no usable NVIDIA driver: .*libcuda\.so\.1'
expect_line said '^Back end emu has 1 device:$'
expect_line said 'largest block +1024 threads, within 1024 x 1024 x 64$'
expect_line said 'shared memory +49152 bytes a block, or 232448 with shared_limit$'
expect_line said '=auto, a program gets emu$'

# Every variable that the library reads is shown.
while read -r name; do
    expect_line said "^  $name +not set: "
done < <(grep -o '"GPUSHIM_[A-Z_]*"' "$SRCDIR/lib/settings.c" | tr -d '"')

info 0 GPUSHIM_EMU_DEVICES=$' 3\r' GPUSHIM_THREADS=5 GPUSHIM_ENGINE=
expect_line said '^Back end emu has 3 devices:$'
expect_line said '^  emu 2: '
expect_line said '^    workers +5$'
expect_line said '^  GPUSHIM_EMU_DEVICES +3$'
expect_line said '^  GPUSHIM_ENGINE +not set: auto$'

info 1 GPUSHIM_BACKEND=cuda
expect_line said '=auto, a program gets emu$'
expect_line said 'these settings, a program gets nothing: there is no usable NVIDIA driver'

info 1 GPUSHIM_EMU_DEVICES=65
expect_line said "emu is not available: GPUSHIM_EMU_DEVICES has the value '65', .* 1 to 64$"

# The stand-in runs kernels on the emulator, and so needs the shared library.
info 0 "LD_LIBRARY_PATH=$BUILDDIR/tests/cuda/standin/.libs" "LD_PRELOAD=$STAGE/lib/libgpushim.so" \
    GPUSHIM_BACKEND=emu
expect_line said '^  cuda 0: .'
expect_line said '^    compute capability +[1-9][0-9]*\.[0-9]$'
expect_line said '=auto, a program gets cuda, or emu if '
expect_line said 'these settings, a program gets emu$'

# It neither empties nor makes a file, but fails where a program could not write one.
echo kept >saved
for name in GPUSHIM_TRACE GPUSHIM_PROFILE; do
    info 0 "$name="$'\xef\xbb\xbf'" $PWD/saved"$'\r'
    expect_line saved '^kept$'
    info 0 "$name=new"
    [[ ! -e new ]] || fail "it made the file of $name"
    info 1 "$name=no/file"
    expect_line said "these settings, a program gets nothing: .*$name: .*'no/file'"
done
info 0 'GPUSHIM_PROFILE= ' GPUSHIM_CHECK=all

info 0 -- --version
expect_line said "^gpushim-info \\(.*\\) $(pkg-config --modversion gpushim)\$"
info 0 -- --help
expect_line said '^Usage: gpushim-info'
info 2 -- --verbose
expect_line said "unexpected argument '--verbose'"
info 2 -- --help me
expect_line said "unexpected argument 'me'"

if LD_LIBRARY_PATH=$PWD "$STAGE/bin/gpushim-info" >/dev/full 2>said; then
    fail "a failed write went unnoticed"
fi
expect_line said 'cannot write: No space left'
