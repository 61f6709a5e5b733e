#!/bin/bash
# Whole programs, built by gpushim-cc with nvcc, pick cuda on the stand-in and are right there.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

for source in "${programs[@]}"; do
    "$STAGE/bin/gpushim-cc" -O2 --gpu-arch=sm_90 -o program "$source"
    expect_ok "${on_standin[@]}" GPUSHIM_BACKEND=cuda ./program
    "${on_standin[@]}" GPUSHIM_LOG=info ./program >said 2>&1
    expect_line said 'back end cuda, because there is a driver and a GPU'
done
