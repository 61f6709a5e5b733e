#!/bin/bash
# The headers stand alone and give no warnings, under gcc and clang, as C and as C++.
# NDEBUG reaches both kinds of assertion.
# shellcheck source=tests/install/compilers.sh
. "$SRCDIR/tests/install/compilers.sh"

strict=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Wcast-qual -Werror)

check_headers() {
    local header
    for header in gpushim.h gpushim/kernel.h; do
        printf '#include <%s>\n' "$header" "$header" |
            "$@" "${strict[@]}" -I"$STAGE/include" -fsyntax-only - || fail "$header, with $*"
    done
    staged_cc "$@" "${strict[@]}" -O2 -o everything "$SRCDIR/tests/install/everything.c" ||
        fail "everything.c, with $*"
    expect_ok ./everything
}

with_each_compiler check_headers

cat >unchecked.c <<'END'
#include <gpushim/kernel.h>

#include <assert.h>

int main(void)
{
    int evaluations = 0;
    gpushim_assert(evaluations++);
    assert(evaluations++);
    return evaluations;
}
END
staged_cc "${cc[@]}" -DNDEBUG -o unchecked unchecked.c
./unchecked || fail "NDEBUG leaves an assertion on"
