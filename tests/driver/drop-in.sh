#!/bin/bash
# gpushim-cc takes cc's command lines, over gcc and over clang.
# shellcheck source=tests/driver/common.bash
. "$SRCDIR/tests/driver/common.bash"

cat >plain.c <<'END'
#include <gpushim/kernel.h>
const struct gpushim__code *tag;
const char quote = '"', *text = "\" gpushim__code__in_a_string"; /* gpushim__code__in_a_comment */
int not_gpushim__code__either;
#define UNUSED gpushim__code__in_a_macro
#if 0
GPUSHIM_KERNEL(disabled) {}
#endif
END
echo 'int main(void) { return 0; }' >empty.c
printf '#define FIVE 5\n.data\nfive: .long FIVE\n.section .note.GNU-stack,"",%%progbits\n' >data.S

with_host_compiler() {
    export GPUSHIM_CC=$1
    local strict=(-std=c11 -Wall -Wextra -Wpedantic -Werror)

    # A file without kernels is cc's alone, and so is a program that does not use the library.
    silently gpushim-cc -O2 -c plain.c
    $GPUSHIM_CC -O2 -c plain.c -I"$STAGE/include" -o reference.o
    cmp plain.o reference.o
    silently gpushim-cc "${strict[@]}" empty.c -o empty
    readelf -d empty >dynamic
    lacks dynamic libgpushim.so

    # Several inputs of several kinds, compiled and linked in one run or in two.
    silently quick "${strict[@]}" -O2 -g main.c fill.c data.S plain.c -L. -lm -Wl,-O1
    same "$(./a.out)" 7
    silently quick "${strict[@]}" -c -D VALUE=1 -UVALUE -DVALUE=2 main.c fill.c data.S
    silently quick "${strict[@]}" main.o fill.o data.o -oapp
    same "$(./app)" 2
    describe fill.o
    same "$(field fill.code)" yes

    # Link order: an archive serves only what comes before it.
    rm -f libfill.a
    ar rcs libfill.a fill.o
    silently quick main.c -L . -l fill -o app
    same "$(./app)" 2
    refused quick libfill.a main.c -o app
    has log gpushim__launch__fill

    # -x applies to what follows it, up to the next one; a source may be standard input.
    cp fill.c fill.txt
    cp main.c main.txt
    silently quick -x c fill.txt main.txt -x none data.o -o app
    same "$(./app)" 7
    silently quick -DVALUE=3 main.o -xc - -o app <fill.c
    same "$(./app)" 3
    silently quick fill.o -xc - -o app <main.c
    same "$(./app)" 2

    silently quick -O2 -flto main.c fill.c -o app
    same "$(./app)" 7
}

with_host_compiler "$CC"
if have "$CLANG" clang; then with_host_compiler "$CLANG"; fi
unset GPUSHIM_CC

# $CC is gpushim-cc itself under make, and a makefile may name it GPUSHIM_CC too.
CC=gpushim-cc GPUSHIM_CC=$STAGE/bin/gpushim-cc silently quick -c fill.c
GPUSHIM_CC=" env $CC -DVALUE=4 " silently quick main.o fill.c -o app
same "$(./app)" 4

silently quick -c fill.c -o /dev/null
[[ -c /dev/null ]]
(umask 027 && quick -c fill.c)
same "$(stat -c %a fill.o)" 640

if [[ -f $STAGE/lib/libgpushim.a ]]; then
    quick -static main.o fill.o -o app
    same "$(./app)" 7
    readelf -d app >dynamic
    lacks dynamic NEEDED
fi

# Response files nest, and may hold more than a command line can.
printf '\xef\xbb\xbf"-DVALUE=(4 + 1)"\r\n@inner\r\n' >outer
echo "fill.c -o 'an app' --no-warp --gpu-arch none" >inner
silently gpushim-cc main.o @outer
same "$('./an app')" 5
seq -f '-Wl,--defsym=symbol_%g=1' 4000 >many
silently quick main.o fill.o @many -o app
nm app >symbols
has symbols symbol_4000

# What yields no object goes to cc, with our headers in reach.
gpushim-cc -E fill.c >preprocessed
has preprocessed gpushim__launch__fill
silently gpushim-cc -S fill.c
has fill.s gpushim__launch__fill
silently gpushim-cc -fsyntax-only fill.c main.c
echo '#include <gpushim.h>' >all.h
silently gpushim-cc all.h -o all.h.gch
same "$(gpushim-cc -dumpmachine)" "$($CC -dumpmachine)"
same "$(gpushim-cc -print-file-name=libc.so)" "$($CC -print-file-name=libc.so)"
same "$(gpushim-cc -v 2>&1)" "$($CC -v 2>&1)"
gpushim-cc --help >text
has text --gpu-arch=LIST
gpushim-cc --version >text
has text 'gpushim-cc (libgpushim) '
has text "$($CC --version | sed -n 1p)"

# Files that cc names after its output.
if have gcc; then
    mkdir objects
    GPUSHIM_CC=gcc silently quick -c --coverage fill.c -o objects/k.o
    GPUSHIM_CC=gcc silently quick --coverage main.c objects/k.o -o app
    ./app
    same "$(echo objects/*)" 'objects/k.gcda objects/k.gcno objects/k.o'
    GPUSHIM_CC=gcc silently quick --coverage main.o fill.c -o covered
    ./covered
    same "$(echo covered-*)" 'covered-fill.gcda covered-fill.gcno'
fi
silently quick -c -fstack-usage fill.c -o usage.o
has usage.su gpushim__entry__fill

# A reader that leaves early is no error to tell of.
cat >leaver <<'END'
#!/bin/sh
exec env --default-signal=PIPE sh -c 'kill -PIPE $$'
END
chmod +x leaver
status=0
GPUSHIM_CC=./leaver gpushim-cc -E empty.c 2>said || status=$?
same "$status $(cat said)" '141 '
