#!/bin/bash
# Build systems, shared libraries and plug-ins.
# shellcheck source=tests/driver/common.bash
. "$SRCDIR/tests/driver/common.bash"

flags='--gpu-arch=none -O1'

mkdir make
for i in 1 2 3; do
    sed "s/(fill,/(fill$i,/" fill.c >"make/fill$i.c"
done
cp fill.c main.c make
echo '#define VALUE 1' >make/value.h
cat >make/Makefile <<'END'
CPPFLAGS = -MMD -MP -include value.h
main: main.o fill.o fill1.o fill2.o fill3.o
-include *.d
END
make -C make -j4 CC=gpushim-cc CFLAGS="$flags"
same "$(make/main)" 1
make -C make -q
touch -d yesterday make/*
echo '#define VALUE 2' >make/value.h
make -C make -j4 CC=gpushim-cc CFLAGS="$flags --no-warp"
same "$(make/main)" 2

if have autoconf; then
    mkdir autoconf
    cat >autoconf/configure.ac <<'END'
AC_INIT([probe], [1])
AC_PROG_CC
AC_CHECK_HEADER([gpushim.h], [], [AC_MSG_ERROR([no header])], [/**/])
AC_CHECK_FUNC([gpushim_sync], [], [AC_MSG_ERROR([no library])])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([a link that must fail did not])])
END
    (cd autoconf && autoconf && ./configure CC=gpushim-cc) >log
    has log 'whether we are cross compiling... no'
fi

if have cmake; then
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(probe C)
add_library(fill STATIC fill.c)
target_compile_definitions(fill PRIVATE VALUE=3)
add_executable(app main.c)
target_link_libraries(app fill)
END
    CC=gpushim-cc CFLAGS=$flags cmake -S . -B cmake >log
    has log 'Detecting C compiler ABI info - done'
    cmake --build cmake
    same "$(cmake/app)" 3
fi

# Two libraries each have a kernel named `fill`, and each launches its own.
library=(--gpu-arch=none -shared -fPIC main.c fill.c '-Wl,-z,defs')
silently gpushim-cc "${library[@]}" -DENTRY=first -DVALUE=1 -o libfirst.so
silently gpushim-cc "${library[@]}" -DENTRY=second -DVALUE=2 -o libsecond.so
nm -D --defined-only libfirst.so >symbols
same "$(cut -d' ' -f3 symbols | grep -v '^_' | xargs)" 'first gpushim__handle__fill gpushim__launch__fill'
readelf -lW libfirst.so >segments
lacks segments RWE

echo 'int first(void), second(void); int main(void) { return first() || second(); }' >both.c
silently gpushim-cc both.c -L. -lfirst -lsecond "-Wl,-rpath,$PWD" -o both
same "$(./both | xargs)" '1 2'

# They are also plug-ins, for a program that knows nothing of libgpushim.
$CC "$SRCDIR/examples/consumer/loader.c" -ldl -o loader
same "$(./loader ./libfirst.so first ./libsecond.so second ./libfirst.so first | xargs)" '1 2 1'
