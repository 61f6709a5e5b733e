#!/bin/bash
# Folders include each other's headers only as the table in docs/architecture.md allows,
# and docs/testing.md lists every folder of tests.
# shellcheck disable=SC2016 source=tests/common.sh
. "$SRCDIR/tests/common.sh"

declare -A may_use
while IFS='|' read -r _ folder _ uses _; do
    may_use[${folder//[\` ]/}]=$(grep -o '`[^`]*`' <<<"$uses" | tr -d '`' || true)
done < <(sed '/^## /q' "$SRCDIR/docs/architecture.md" | grep '^| `')
((${#may_use[@]} > 10)) || fail "cannot read the table"

# Sets `folder` to the innermost of the table's that holds the file.
find_folder() {
    folder=${1%/*}/
    while [[ ! -v may_use[$folder] && $folder == */*/ ]]; do
        folder=${folder%/*/}/
    done
}

is_allowed() {
    local own allowed
    find_folder "$1"
    [[ -v may_use[$folder] ]] || return
    own=$folder
    find_folder "$2"
    for allowed in "$own" include/ ${may_use[$own]}; do
        [[ $allowed != "$2" && $allowed != "$folder" ]] || return 0
    done
    return 1
}

cd "$SRCDIR"
is_allowed emu/pool.c lib/backend.h || fail "it refuses what the table allows"
! is_allowed emu/pool.c emu/check/frame.h || fail "it allows what the table does not"

count=0
while IFS=: read -r file header; do
    [[ ! -e ${file%/*}/$header ]] || header=$(realpath --relative-to=. "${file%/*}/$header")
    [[ -e $header ]] || continue # one that the build makes, or one of the system's
    is_allowed "$file" "$header" || fail "$file includes $header"
    count=$((count + 1))
done < <(grep -rE --include='*.[chS]' --include='*.cu' --include='*.cpp' '^# *include ["<].*/' \
    include lib cuda emu compat compiler info profile examples bench tests | sed -E 's/:[^"<]*.([^">]*).*/:\1/')
((count > 50)) || fail "only $count includes were found"

for folder in tests/*/; do
    grep -qF "| \`$folder\` |" docs/testing.md || fail "docs/testing.md does not say what $folder proves"
done
