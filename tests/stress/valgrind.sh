#!/bin/bash
# Valgrind finds no error and no leak in the libraries.
# shellcheck source=tests/stress/common.bash
. "$SRCDIR/tests/stress/common.bash"

need valgrind
tool=(valgrind -q --error-exitcode=1 --leak-check=full --fair-sched=yes
    '--show-leak-kinds=definite,indirect' '--errors-for-leak-kinds=definite,indirect')
export CK_FORK=no

for mode in $(modes) seed trace; do
    run "$BUILDDIR/tests/stress/stress" "$mode" tours
done
