#!/bin/bash
# A program that hands our stream and memory to cuBLAS builds, and is right if there is a GPU. The
# stand-in cannot run cuBLAS, which needs the driver's private interfaces.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

library=$(toolkit_library libcublas.so)
[[ -n $library ]] || skip "the toolkit has no libcublas"
folder=${library%/*}
"$STAGE/bin/gpushim-cc" -Wall -Werror --gpu-arch=sm_75 -isystem "$folder/../include" \
    "$here/cublas.c" -o program -L"$folder" -Wl,-rpath,"$folder" -lcublas

status=0
./program || status=$?
((status == 0 || status == 77)) || fail "the program exited with $status"
((status == 0)) || echo "Skipped running it: there is no GPU"
