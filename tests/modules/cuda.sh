#!/bin/bash
# Modules of PTX, on the stand-in driver.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

GPUSHIM_BACKEND=cuda CK_RUN_CASE=ptx "$BUILDDIR/tests/modules/cuda"
