#!/bin/bash
# The programs, built by gpushim-cc, on each engine and on the back end that they pick themselves.
# shellcheck source=tests/programs/programs.sh
. "$SRCDIR/tests/programs/programs.sh"

run_programs "$STAGE/bin/gpushim-cc" -O2 ${NVCC:+--gpu-arch=sm_75}

engines=$(engines)
for source in "$SRCDIR"/tests/programs/*.c; do
    program=$(basename "$source" .c)
    expect_ok "./$program"
    [[ $engines == *warp* ]] || continue
    if [[ $program == expression_tree ]]; then
        if GPUSHIM_BACKEND=emu GPUSHIM_ENGINE=warp "./$program" >refusal.log 2>&1; then
            fail "$program recurses, yet ran on the warp engine"
        fi
        expect_line refusal.log "'evaluate_all' has no warp code.*recurs"
    else
        run_on warp "$program"
    fi
done
