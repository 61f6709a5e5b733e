# Sourced by the tests of modules. A test has a cache and a TMPDIR of its own, and answer.c.
# shellcheck shell=bash source=tests/common.sh
. "$SRCDIR/tests/common.sh"

export XDG_CACHE_HOME="$scratch/my cache" TMPDIR="$scratch/my tmp"
mkdir "$TMPDIR"
probe=$BUILDDIR/tests/modules/probe

cat >answer.c <<'END'
#include <gpushim/kernel.h>
#ifndef VALUE
#define VALUE 42
#endif
GPUSHIM_KERNEL(answer, (int *, out)) { *out = VALUE; }
END

# answers VALUE HOW ARGUMENT...: the probe gets that value, and its module is "compiled" or "cached".
# What it printed is left in `out`, and its messages in `log`.
answers() {
    GPUSHIM_LOG=info "$probe" "${@:3}" >out 2>log || fail "line ${BASH_LINENO[0]}: $(cat out log)"
    local how=compiled
    ! grep -q 'comes from the cache' log || how=cached
    [[ "$(head -n 1 out) $how" == "$1 $2" ]] ||
        fail "line ${BASH_LINENO[0]}: wanted $1, $2: $(cat out log)"
    [[ -z $(ls -A "$TMPDIR") ]] || fail "temporary files were left: $(ls -A "$TMPDIR")"
}

# refuses REGEX ARGUMENT...
refuses() {
    local status=0
    "$probe" "${@:2}" >out 2>log || status=$?
    [[ $status == 1 ]] || fail "line ${BASH_LINENO[0]}: status $status: $(cat out log)"
    expect_line out "$1"
    [[ -z $(ls -A "$TMPDIR") ]] || fail "temporary files were left: $(ls -A "$TMPDIR")"
}
