#!/bin/bash
# The conformance suite's cuda half, on the stand-in. Two things are left to a real GPU: 'maths'
# holds results to CUDA's own error bounds, and one test of 'ranks' asks a kernel where it runs.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

suite=$BUILDDIR/tests/conformance/conformance
topics=$(sed -n 's/^ *{"\([a-z]*\)", add_[a-z_]*},$/\1/p' "$SRCDIR/tests/conformance/main.c")
[[ $topics == *faults* ]] || fail "cannot read the suite's topics"

for topic in $topics; do
    steering=(STANDIN_SMALL=1)
    case $topic in
    maths) continue ;;
    streams | fences) steering+=(STANDIN_EAGER=1) ;; # they need work to start with nobody waiting
    esac
    status=0
    CK_RUN_CASE=$topic "${on_standin[@]}" "${steering[@]}" "$suite" cuda >said 2>&1 || status=$?
    if [[ $topic == ranks ]]; then
        expect_line said 'Failures: 1, Errors: 0$'
        expect_line said ':F:ranks:a_function_knows_where_it_runs:'
    else
        ((status == 0)) || fail "$topic: $(cat said)"
        expect_line said '^100%: Checks: [1-9]'
    fi
    ! grep '^stand-in:' said || fail "$topic broke a rule of the driver's"
done
