#!/bin/bash
# The programs, built by clang with pkg-config's flags.
# shellcheck source=tests/programs/programs.sh
. "$SRCDIR/tests/programs/programs.sh"

need "$clang"
run_programs staged_cc "$clang" -O2
