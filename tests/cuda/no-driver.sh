#!/bin/bash
# Where no driver loads, cuda is refused with the loader's reason, and auto means emu. An empty file
# hides the machine's own driver, if it has one.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

touch libcuda.so.1
GPUSHIM_BACKEND=cuda LD_LIBRARY_PATH=$PWD "$BUILDDIR/tests/cuda/probe" >said
expect_line said '^GPUSHIM_ERR_UNAVAILABLE: there is no usable NVIDIA driver: .*libcuda\.so\.1'
GPUSHIM_LOG=info LD_LIBRARY_PATH=$PWD "$BUILDDIR/tests/cuda/probe" >said 2>&1
expect_line said 'back end emu, because there is no usable NVIDIA driver'
expect_line said '^emu$'
