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

fussy=(-Wold-style-cast -Wzero-as-null-pointer-constant -Wextra-semi -Wmissing-declarations)

# check_cxx STANDARD COMPILER...
check_cxx() {
    staged_cc "${@:2}" -std="$1" "${strict[@]}" "${fussy[@]}" -o consumer \
        "$SRCDIR/tests/install/consumer.cpp" -lstdc++ || fail "consumer.cpp, with $*"
    expect_ok ./consumer
}

if command -v g++ >/dev/null; then
    check_cxx c++11 g++
    ! command -v "$clang" >/dev/null || check_cxx c++20 "$clang"

    # Every macro, in a file that has no casts of its own.
    sed -E 's/\((int|long|float)\)([a-z*])/\2/; s/\((\w+ \*)\)(gpushim.*);/static_cast<\1>(\2);/' \
        "$SRCDIR/tests/install/everything.c" >everything.cpp
    g++ "${fussy[@]}" -Werror -I"$STAGE/include" -fsyntax-only everything.cpp
fi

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
