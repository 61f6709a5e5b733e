#!/usr/bin/env bash
# Warp code gets from libm, libmvec and libc what the thread engine does, with each width of vector.
# shellcheck source=tests/common.sh
source "$SRCDIR/tests/common.sh"
[[ $(engines) == *warp* ]] || skip "there is no warp engine"

targets=(-O1)
[[ $(uname -m) != x86_64 ]] || targets+=(-march=x86-64)
for target in "${targets[@]}"; do
    "$STAGE/bin/gpushim-cc" --gpu-arch=none "$target" "$SRCDIR/tests/warp/library.c" -o library
    GPUSHIM_ENGINE=thread ./library >want
    GPUSHIM_ENGINE=warp ./library >got
    expect_line got "^10 even 'b' 3 6.00\$"
    expect_line got '^exact 3: 3 3[.0-9]*, 1000 1000, 3 3, 8 3 9 15$'

    # A line of two fields is a function and its value, in which 8 ulp of difference are allowed.
    paste want got | awk -F '\t' '
        $1 == $2 { next }
        split($1, want, " ") == 2 && split($2, got, " ") == 2 && want[1] == got[1] {
            ulp = want[1] ~ /f$/ && want[1] != "erf" ? 2 ^ -23 : 2 ^ -52
            if ((want[2] - got[2]) ^ 2 <= (8 * ulp * want[2]) ^ 2) next
        }
        { print "thread, then warp: " $0; wrong = 1 }
        END { exit wrong }' || fail "the engines differ with $target"
done
