#!/bin/bash
# The tarball has every file that git tracks, and none that only this build has.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

need git make
[[ -e $SRCDIR/.git ]] || skip "the source tree is not a git checkout"
git -C "$SRCDIR" ls-files -z >index 2>log || skip "git cannot read the checkout: $(head -n 1 log)"
tr '\0' '\n' <index | grep -Ev '(^|/)[.]git(ignore|keep|attributes)$' | sort >tracked
expect_line tracked '^configure\.ac$'

MAKEFLAGS='' make -s -C "$BUILDDIR" distdir distdir="$PWD/tarball" >log 2>&1 || fail "$(cat log)"
find tarball ! -type d -printf '%P\n' | sort >shipped

missing=$(comm -23 tracked shipped)
[[ -z $missing ]] || fail "add these to EXTRA_DIST or a list of sources:"$'\n'"$missing"

while IFS= read -r file; do
    [[ -e $SRCDIR/$file ]] || fail "$file is built, and must not be in the tarball"
done <shipped
