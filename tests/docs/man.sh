#!/bin/bash
# Each installed command has --help, --version and a man page, and they name the same options and
# variables.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

need groff

for path in "$STAGE"/bin/*; do
    command=${path##*/} page=$STAGE/share/man/man1/${path##*/}.1
    "$path" --version >version
    expect_line version "^$command \\(libgpushim\\) $(pkg-config --modversion gpushim)\$"
    "$path" --help >help
    expect_line help "^Usage: $command "

    groff -man -ww -z "$page" 2>warnings
    [[ ! -s warnings ]] || fail "$(cat warnings)"
    diff <(grep -oE -- '--[a-z-]+|^  GPUSHIM_\w+' help | tr -d ' ' | sort -u) \
        <(sed -n '/^\.TP/{n;p}' "$page" | tr -d '\134' | grep -oE -- '--[a-z-]+|GPUSHIM_\w+' | sort) ||
        fail "$command --help and its man page differ"
done

# And gpushim-cc has no option of its own that they leave out.
"$STAGE/bin/gpushim-cc" --help >help
grep -oP '"\K--[a-z-]+(?=", ROLE_OURS)' "$SRCDIR/compiler/driver/options.c" |
    while read -r option; do expect_line help "^  ${option}[ =]"; done
