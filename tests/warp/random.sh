#!/usr/bin/env bash
# Random kernels give the same results on the warp engine as on the thread engine, and as
# checked code, which makes no report.
# FIRST_SEED and KERNELS choose others than CI's.
# shellcheck source=tests/common.sh
source "$SRCDIR/tests/common.sh"
[[ $(engines) == *warp* ]] || skip "there is no warp engine"

here=$SRCDIR/tests/warp
first=${FIRST_SEED:-1}
end=$((first + ${KERNELS:-60})) batch=20
staged_cc "${cc[@]}" -D_GNU_SOURCE -O2 -c "$here/compare.c"

for ((seed = first; seed < end; seed += batch)); do
    # By default a CPU with AVX-512 runs twins. 128-bit vectors have no masked loads and stores.
    flags=(-O1 -w -fno-strict-aliasing --gpu-arch=none -I"$here")
    case $(uname -m):$((seed / batch % 3)) in
    x86_64:1) flags+=(-march=x86-64) ;;
    x86_64:2) flags+=(-march=x86-64-v3) ;;
    esac

    "$BUILDDIR/tests/warp/generate" "$seed" "$batch" >kernels.c
    "$STAGE/bin/gpushim-cc" "${flags[@]}" kernels.c compare.o -o compare
    timeout 120 ./compare || fail "status $? from the $batch kernels from seed $seed"
    timeout 120 ./compare checked || fail "status $? under the checker, from seed $seed"
done
