#!/bin/bash
# Installing works with spaces and the shell's operators in the prefix and in DESTDIR, uninstalling
# leaves nothing of ours, and configure refuses the prefixes that cannot work.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

need make
unset MAKEFLAGS
prefix="$PWD/R&D (new) é" destdir="$PWD/the root"

# run TARGET DESTDIR
run() {
    make -s -C "$BUILDDIR" "staged-$1" STAGE="$prefix" DESTDIR="$2" >log 2>&1 ||
        fail "make $1 failed: $(cat log)"
}

listing() {
    (cd "$1" && find . -printf '%P %y\n' | sort)
}

run install "$destdir"
[[ ! -e $prefix ]] || fail "DESTDIR was passed over for: $(find "$prefix")"
diff <(listing "$STAGE") <(listing "$destdir$prefix") || fail "other files were installed"
! grep -rlF "$destdir" "$destdir" || fail "those files name DESTDIR"

cp -a "$destdir$prefix" "$prefix"
run installcheck ''
! grep '^Skipped pkg-config' log || fail "gpushim.pc does not name the prefix"

run uninstall "$destdir"
left=$(find "$destdir$prefix" -mindepth 1 \( ! -type d -o -iname '*gpushim*' \) -printf '%P\n')
[[ -z $left ]] || fail "uninstalling left: $left"

mkdir unconfigured
cd unconfigured
bad=("'" '"' "\\" '$' '`' '#' ',' ':' ';' '|' $'\t' $'\nb')
for option in "${bad[@]/#/--prefix=/a}" --libdir=/a:b; do
    ! "$SRCDIR/configure" "$option" >log 2>&1 || fail "configure accepts $option"
    # It refuses a source tree that is configured before it looks at anything else.
    ! grep -q 'already configured' log || skip "configure needs a source tree that is not configured"
    expect_line log 'error: cannot install with (prefix|libdir) '
done
