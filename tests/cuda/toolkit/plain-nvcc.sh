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

# The oldest card has no reductions of its own.
"$NVCC" -x cu -cubin -arch=sm_75 -I"$include" "$here/twins.c" -o code

# Each way to fail leaves a report, in the variable that the library looks for.
"$NVCC" -x cu -ptx -I"$include" "$here/corners.c" -o corners.ptx
reporter=$(sed -n 's/^#define GPUSHIM__REPORTER "\(.*\)"/\1/p' "$include/gpushim/detail/cuda_report.h")
expect_line corners.ptx "^\.global .* $reporter\[16\];"
sed -n '/\.entry gpushim_kernel_reports/,/^}/p' corners.ptx >reports.ptx
(($(grep -c gpushim__fail_on_gpu reports.ptx) == 3)) || fail "some failures go unreported"

# Up to 32 registers, a card holds as many threads as it can.
"$NVCC" -cubin -Xptxas -v corners.ptx -o code 2>said
registers=$(sed -n "/entry function 'gpushim_kernel_reports'/,/Used/s/.*Used \([0-9]*\) reg.*/\1/p" said)
((registers > 0 && registers <= 32)) || fail "a kernel that only reports takes $registers registers"

# In a file of CUDA C++, host code keeps its own assert.
cat >mixed.cu <<'END'
#include <gpushim/kernel.h>
#include <assert.h>
GPUSHIM_KERNEL(kernel, (int, value)) { assert(value); }
int main(int argc, char **) { assert(argc == 1); }
END
"$NVCC" -Werror all-warnings -I"$include" mixed.cu -o mixed
./mixed
! (ulimit -c 0 && ./mixed wrong) 2>said || fail "the host's assertion passed"
expect_line said 'Assertion .argc == 1. failed'
