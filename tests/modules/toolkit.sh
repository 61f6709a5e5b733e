#!/bin/bash
# Modules from the real nvcc and NVRTC, on the stand-in driver.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

export GPUSHIM_BACKEND=cuda XDG_CACHE_HOME=$PWD/cache
echo 'extern "C" __global__ void foreign(char c, double *p, float4 v, short s) {}' >foreign.cu
"$NVCC" -arch=sm_90 -ptx foreign.cu
"$NVCC" -arch=sm_90 -cubin foreign.ptx
"$NVCC" -arch=sm_90 -fatbin --no-compress foreign.ptx
CK_RUN_CASE=binaries "$BUILDDIR/tests/modules/cuda"

library=$(toolkit_library libnvrtc.so)
[[ -n $library ]] || skip "the toolkit has no libnvrtc"
export LD_LIBRARY_PATH=${library%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
CK_RUN_CASE=nvrtc "$BUILDDIR/tests/modules/cuda"
