#!/bin/bash
# The conformance suite's cuda half, on the stand-in. Two topics are left to a real GPU: 'maths'
# holds results to CUDA's own error bounds, and 'streams' needs work to start with nobody waiting.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

suite=$BUILDDIR/tests/conformance/conformance
topics=(shapes parameters control shared barriers atomics warps progress memory refusals faults)

for topic in "${topics[@]}"; do
    CK_RUN_CASE=$topic "${on_standin[@]}" "$suite" cuda >said 2>&1 || fail "$topic: $(cat said)"
    expect_line said '^100%: Checks: [1-9]'
    ! grep '^stand-in:' said || fail "$topic broke a rule of the driver's"
done
