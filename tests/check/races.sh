#!/bin/bash
# Each program lists its cases: a name, the kind of report, and a pattern that the report must hold.
# "PROGRAM NAME 0" is correct, and must get no report. "PROGRAM NAME 1" is faulty, and the first
# report must be of that kind, with each of its parties at a line that is marked /* ! */.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

[[ -n $CLANG ]] || skip "this build has no LLVM, and so makes no checked code"
export GPUSHIM_CHECK=all

# try PROGRAM SOURCE NAME KIND PATTERN
try() {
    local status=0 line
    expect_ok "$1" "$3" 0
    timeout 300 "$1" "$3" 1 >/dev/null 2>log || status=$?
    [[ $status == 66 ]] || fail "$3 ended with status $status: $(cat log)"
    awk '/: error: / && seen++ { exit } 1' log >first
    expect_line first ": error: .* \[$4\]$"
    expect_line first "$5"
    while read -r line; do
        sed -n "${line}p" "$2" | grep -qF '/* ! */' || fail "$3 blames line $line: $(cat first)"
    done < <(grep -E ': error: |, and (no|only|pub|sig|a |an |ldg|vol)' first | cut -d: -f2)
    while read -r line; do
        sed -n "${line}p" "$2" | grep -q gpushim_launch || fail "$3 launches nothing at line $line"
    done < <(grep 'was launched here' first | cut -d: -f2)
}

for name in thread_races stream_races; do
    source=$SRCDIR/tests/check/$name.c
    "$STAGE/bin/gpushim-cc" --gpu-arch=none -O2 -o "$name" "$source"
    "./$name" >cases
    [[ -s cases ]] || fail "$name lists no cases"
    while read -r case kind pattern; do
        try "./$name" "$source" "$case" "$kind" "$pattern"
    done <cases
done
