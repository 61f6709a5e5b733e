#!/bin/bash
# With the toolkit's stub for a driver, cuda is refused in words that say so, and auto means emu.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

stub=$(toolkit_library stubs/libcuda.so)
[[ -n $stub ]] || skip "the toolkit has no stub library"
ln -s "$stub" libcuda.so.1

GPUSHIM_BACKEND=cuda LD_LIBRARY_PATH=$PWD "$BUILDDIR/tests/cuda/probe" >said
expect_line said "^GPUSHIM_ERR_UNAVAILABLE: .*toolkit's stub.*CUDA_ERROR_STUB_LIBRARY"
LD_LIBRARY_PATH=$PWD "$BUILDDIR/tests/cuda/probe" >said
expect_line said '^emu$'
