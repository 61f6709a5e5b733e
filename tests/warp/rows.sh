#!/usr/bin/env bash
# Runs rows.c on the warp engine with each width of vector, and checks that its loops are cached.
# shellcheck source=tests/common.sh
source "$SRCDIR/tests/common.sh"
[[ $(engines) == *warp* ]] || skip "there is no warp engine"

source=$SRCDIR/tests/warp/rows.c
targets=(-O1)
[[ $(uname -m) != x86_64 ]] || targets+=(-march=x86-64)
! grep -qw avx2 /proc/cpuinfo || targets+=(-march=x86-64-v3)
for target in "${targets[@]}"; do
    "$STAGE/bin/gpushim-cc" --gpu-arch=none --no-check --report -D_GNU_SOURCE -O2 "$target" "$source" -o rows 2>report ||
        fail "$(cat report)"
    GPUSHIM_ENGINE=warp ./rows >log || fail "status $? with $target: $(cat log)"
    expect_line log '^ok$'
done

# notes WORD TEXT: each line whose comment has the word has such a note.
notes() {
    grep -n "/\* [a-z, ]*$1[a-z, ]* \*/$" "$source" >marked || fail "no line is marked '$1'"
    while IFS=: read -r line _; do
        expect_line report "rows.c:$line: note: .*$2"
    done <marked
}

notes runs 'moved in runs'
notes register 'kept in a register'
