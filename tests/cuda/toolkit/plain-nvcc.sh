#!/bin/bash
# Kernels compile under nvcc given only the include path, and each entry is named for its kernel.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

for file in "$here/corners.c" "${programs[@]}"; do
    said=$("$NVCC" -x cu -cubin -I"$include" "$file" -o code 2>&1) || fail "$said"
    [[ -z $said ]] || fail "$said"
    diff <(sed -n 's/^GPUSHIM_KERNEL(\([A-Za-z0-9_]*\).*/\1/p' "$file" | sort) \
        <(kernels_in code) || fail "$file has other entries than kernels"
done
