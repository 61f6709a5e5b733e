# Sourced by the tests that need the CUDA toolkit. Gives them $here, $include and $programs.
# shellcheck shell=bash source=tests/common.sh
. "$SRCDIR/tests/common.sh"

[[ -n $NVCC ]] || skip "there is no nvcc"

# shellcheck disable=SC2034
{
    here=$SRCDIR/tests/cuda/toolkit
    include=$STAGE/include
    programs=("$SRCDIR"/tests/programs/*.c)
}

# nvcc may be a link or a wrapper, so it is asked where it lives.
toolkit=$("$NVCC" -dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p')

# The first of the toolkit's libraries with this name, or nothing.
toolkit_library() {
    local folder
    for folder in "$toolkit"/lib64 "$toolkit"/lib "$toolkit"/targets/*/lib; do
        if [[ -f $folder/$1 ]]; then
            echo "$folder/$1"
            return
        fi
    done
}

# The names of the kernels in a cubin.
kernels_in() {
    readelf -SW "$1" 2>/dev/null | sed -n 's/.* \.text\.gpushim_kernel_\([^ ]*\) .*/\1/p' | sort
}

# A prefix that runs a command on the stand-in driver. ASan would rather be loaded first.
# shellcheck disable=SC2034
on_standin=(env LD_PRELOAD="$BUILDDIR/tests/cuda/standin/.libs/libcuda.so.1"
    ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0")
