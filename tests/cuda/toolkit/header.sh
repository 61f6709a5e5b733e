#!/bin/bash
# Our prototypes and constants are those of the real cuda.h, and the check would notice otherwise.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

version=$("$NVCC" -x c -E -Xcompiler -dM -I"$SRCDIR" "$here/header.c" | sed -n 's/^#define CUDA_VERSION //p')
[[ -n $version ]] || skip "the toolkit has no cuda.h"
((version >= 13000)) || skip "cuda.h is of version $version, which lacks some of our names"

# Checks cuda/api.h after one edit by sed.
check() {
    mkdir -p cuda
    sed "$1" "$SRCDIR/cuda/api.h" >cuda/api.h
    "$NVCC" -x c -c -I. "$here/header.c" -o header.o 2>&1
}

expect_complaint() {
    local said
    ! said=$(check "$1") || fail "'$1' went unnoticed"
    [[ $said == *"$2"* ]] || fail "'$1' gave: $said"
}

check ''
expect_complaint 's/cuMemAlloc_v2/cuMemAlloc/' 'cuMemAlloc has a newer version'
expect_complaint 's/unsigned char byte/unsigned byte/' 'cuMemsetD8Async has another type'
expect_complaint 's/STUB_LIBRARY, 34/STUB_LIBRARY, 35/' 'STUB_LIBRARY has another value'
expect_complaint 's/size_t x_bytes, y/size_t y, x_bytes/' 'srcXInBytes has another place'
expect_complaint 's/cu_result result, void .user/void *user/' 'cuStreamAddCallback has another type'
