# Sourced by the tests of the headers.
# shellcheck shell=bash source=tests/common.sh
. "$SRCDIR/tests/common.sh"

# with_each_compiler FUNCTION: call it with the start of a command line, for C and for C++.
with_each_compiler() {
    local compiler count=0
    for compiler in gcc "$clang"; do
        if ! command -v "$compiler" >/dev/null; then
            echo "not tried with $compiler, which is not installed"
            continue
        fi
        "$1" "$compiler" -x c -std=c11
        if "$compiler" -x c++ -fsyntax-only - <<<'#include <cmath>' 2>/dev/null; then
            "$1" "$compiler" -x c++ -std=c++11 -fno-exceptions
        else
            echo "not tried as C++ with $compiler, which cannot compile it"
        fi
        count=$((count + 1))
    done
    ((count > 0)) || skip "there is neither gcc nor clang"
}
