#!/bin/bash
# The conformance suite's cuda half, on the stand-in. Two topics are left to a real GPU: 'maths'
# holds results to CUDA's own error bounds, and 'ranks' asks whether a kernel is on one.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

suite=$BUILDDIR/tests/conformance/conformance
topics=$(sed -n 's/^ *{"\([a-z]*\)", add_[a-z_]*},$/\1/p' "$SRCDIR/tests/conformance/main.c")
[[ $topics == *faults* ]] || fail "cannot read the suite's topics"

for topic in $topics; do
    steering=(STANDIN_SMALL=1)
    case $topic in
    maths | ranks) continue ;;
    streams | fences) steering+=(STANDIN_EAGER=1) ;; # they need work to start with nobody waiting
    esac
    CK_RUN_CASE=$topic "${on_standin[@]}" "${steering[@]}" "$suite" cuda >said 2>&1 ||
        fail "$topic: $(cat said)"
    expect_line said '^100%: Checks: [1-9]'
    ! grep '^stand-in:' said || fail "$topic broke a rule of the driver's"
done
