#!/bin/bash
# The programs, built by gcc with pkg-config's flags.
# shellcheck source=tests/programs/programs.sh
. "$SRCDIR/tests/programs/programs.sh"

need gcc
run_programs staged_cc gcc -O2
run_programs staged_cc gcc -O0 -std=c11
