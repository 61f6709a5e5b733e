#!/bin/bash
# The checker finds mistakes in the use of streams, devices, graphs and errors.
# shellcheck source=tests/check/forms.bash
. "$SRCDIR/tests/check/forms.bash"
export GPUSHIM_EMU_DEVICES=2
here=$SRCDIR/tests/host

# says CASE PATTERN...: the report on its faulty form has them all.
says() {
    GPUSHIM_CHECK=all ./program "$1" bug >/dev/null 2>report || true
    local pattern
    for pattern in "${@:2}"; do
        expect_line report "$pattern"
    done
}

build_checked -O1 -fno-optimize-sibling-calls "$here/runtime.c"
try_forms "$here/runtime.c"
says launch_outlives_buffer "is in the graph that was launched here"
says constant_first_set "of 'weights'" "'weigh' is on device 0's default stream" \
    "runtime.c:[0-9]+: note: the copy is on stream 1, which was created here"

[[ -x $STAGE/lib/libgpushim/cuda/bin/nvcc ]] || skip "this build cannot compile .cu files"
build_checked -O0 "$here/runtime.cu"
try_forms "$here/runtime.cu"
says never_asked "cudaErrorInvalidConfiguration: kernel 'produce'"
says peer_reset "for device 1, and the memory is device 0's" cudaDeviceEnablePeerAccess
says pool_read_only cudaMemPoolSetAccess
says atomics_of_two_devices "must be atomics with the system's scope"
says filled_before_allocated "it is allocated here" "the fill is on stream 2" "allocation is on stream 1"
says constant_uploaded "of 'weights'"
says constant_set_twice "of 'weights'" "is on stream 1" "is on stream 2"
says missing_edge "add an edge"
says two_graphs "record an event" "in a graph on stream 1" "in a graph on stream 2"

# Each of these says what it expects, and is faulty with -DBUG.
for source in "$here"/cases/bug-*.cu; do
    build_checked -O0 "$source"
    expect_ok env GPUSHIM_CHECK=all ./program
    build_checked -O0 -DBUG "$source"
    first_report_is "$(sed -n 's|^// expect: ||p' "$source")" "$source" '// BUG' ./program
done
