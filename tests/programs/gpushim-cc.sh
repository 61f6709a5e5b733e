#!/bin/bash
# The programs, built by gpushim-cc, on each engine and on the back end that they pick themselves.
# shellcheck source=tests/programs/programs.sh
. "$SRCDIR/tests/programs/programs.sh"

run_programs "$STAGE/bin/gpushim-cc" -O2 ${NVCC:+--gpu-arch=sm_75}

for source in "$SRCDIR"/tests/programs/*.c; do
    program=$(basename "$source" .c)
    expect_ok "./$program"
    if [[ -z $CLANG ]]; then
        echo "$program: not run on the warp engine, since this build has no LLVM"
    elif [[ $(uname -m) == x86_64 ]] && ! grep -qw avx2 /proc/cpuinfo; then
        echo "$program: not run on the warp engine, since this CPU has no AVX2"
    elif [[ $program == expression_tree ]]; then
        if GPUSHIM_BACKEND=emu GPUSHIM_ENGINE=warp "./$program" >refusal.log 2>&1; then
            fail "$program recurses, yet ran on the warp engine"
        fi
        expect_line refusal.log "'evaluate_all' has no warp code.*recurs"
    else
        run_on warp "$program"
    fi
done
