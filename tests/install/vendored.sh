#!/bin/bash
# examples/consumer builds with a copy of our source inside it, and installs nothing of ours.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

need autoreconf
unset PKG_CONFIG_PATH MAKEFLAGS
cp -r --no-preserve=mode "$SRCDIR/examples/consumer" project
make -s -C "$BUILDDIR" distdir distdir="$scratch/project/libgpushim"
(cd project && autoreconf --install --no-recursive)

# Without LLVM and unoptimised, to be quick.
mkdir build
cd build
../project/configure --quiet --prefix="$scratch/prefix" --without-llvm --without-nvcc \
    --disable-dependency-tracking CC="$CC" CFLAGS=-O0
make -s install
[[ $(find "$scratch/prefix" ! -type d) == "$scratch/prefix/bin/sum" ]] || fail "more was installed"
[[ -z $(find libgpushim/{tests,bench,examples} -name '*.o' 2>/dev/null) ]] || fail "more was built"

cd ..
rm -r build
GPUSHIM_ENGINE=warp prefix/bin/sum >log 2>&1 || :
expect_line log 'the gpushim-cc that built it did not have LLVM'
[[ $(prefix/bin/sum) == 500500 ]] || fail "the program is wrong"
