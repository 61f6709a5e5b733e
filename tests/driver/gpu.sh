#!/bin/bash
# The fat binary: its cards, and that nvcc reads the source as the host's compiler does.
# shellcheck source=tests/driver/common.bash
. "$SRCDIR/tests/driver/common.bash"

GPUSHIM_NVCC=$'\xef\xbb\xbf None \r' silently gpushim-cc --no-warp -c fill.c
describe fill.o
same "$(field fill.image)" none

# The default cards, of those that an older toolkit knows.
script_named old-nvcc <<'END'
echo "$@" >>calls
[ "$1" != --list-gpu-code ] || exec printf 'sm_%s\n' 50 60 70 75 80 86 89 90
for output; do :; done
echo >"$output"
END
cp fill.c second.c
GPUSHIM_NVCC=$PWD/old-nvcc silently gpushim-cc --no-warp -c fill.c second.c
once calls --list-gpu-code
same "$(sed -n 2p calls | grep -o 'compute_[0-9]*,code=[a-z_0-9]*' | xargs)" "$(echo \
    compute_70,code={compute_70,sm_70,sm_75,sm_80,sm_86} compute_90,code={compute_90,sm_90})"

[[ -n $NVCC ]] || skip "there is no nvcc"

# ptxas notes its options in the machine code.
machine_code() {
    strings "$1" | grep -o -- '-arch sm_[0-9]*' | cut -d' ' -f2 | sort -uV | xargs
}

silently gpushim-cc --no-warp -c fill.c
describe fill.o
same "$(field fill.image)" 'magic ba55ed50, offset 0'
has fill.o '.entry gpushim_kernel_fill('
has fill.o '.target sm_90'
[[ $(machine_code fill.o) == *'sm_75 sm_80 sm_86 sm_90'* ]] || fail "$(machine_code fill.o)"

silently gpushim-cc --no-warp --gpu-arch=SM_80,sm_90 -c fill.c
same "$(machine_code fill.o)" 'sm_80 sm_90'

# Every compiler must agree with these assertions.
mkdir include
echo 'enum { FROM_PATH = N };' >include/searched.h
echo 'enum { FORCED = N + 1 };' >forced.h
cat >meaning.c <<'END'
#include <assert.h>
#include <gpushim/kernel.h>
#include <limits.h>
#include <searched.h>
#include <stdbool.h>
#ifdef GONE
#error -U is lost
#endif
enum small { SMALL };
struct packed { char c; int i; };
_Static_assert(sizeof(T) == 4 && FROM_PATH == 4 && FORCED == 5 && TWICE(FLAG) == 2, "macros");
_Static_assert(sizeof TEXT == sizeof "a, 'b' $c", "quoting");
_Static_assert((char)-1 > 0 && CHAR_MIN == 0, "-funsigned-char");
_Static_assert(sizeof(enum small) == 1, "-fshort-enums");
_Static_assert(sizeof(struct packed) == 5, "-fpack-struct");

typedef T *restrict alias_t;

GPUSHIM_KERNEL(meaning, (T *, out), (T, a), (T, b))
{
    static const _Alignas(32) char by_number[2] = {1, 2};
    _Alignas(double) char by_type = by_number[0];
    _Static_assert(__alignof__(by_number) == 32 && __alignof__(by_type) == _Alignof(double), "");
    alias_t alias = out;
    _Bool yes = by_type;
    assert(!"NDEBUG is lost");
    *alias = a * b + (yes ? alias[1] : 0);
}

#if GPUSHIM_HOST
GPUSHIM_KERNEL(mean) {}
#endif
END
silently gpushim-cc --gpu-arch=sm_90 -c meaning.c -DT=float -DN=4 -DFLAG '-DTWICE(x)=(2 * x)' \
    -DGONE -UGONE "-DTEXT=\"a, 'b' \$c\"" -Wp,-DNDEBUG -Iinclude -include forced.h \
    -funsigned-char -fshort-enums -fpack-struct -ffp-contract=off
has meaning.o mul.rn.f32
lacks meaning.o fma.rn.f32
lacks meaning.o 'NDEBUG is lost'

describe meaning.o
same "$(field meaning.image)" 'magic ba55ed50, offset 0'
same "$(field mean.image)" none

# One source gives one object, whatever the temporary files were called.
cat >again.c <<'END'
#include <gpushim/kernel.h>
GPUSHIM_FN int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
GPUSHIM_KERNEL(again, (int *, p)) { GPUSHIM_SHARED(int, s, [9]); s[*p] = fib(*p); *p = s[1]; }
GPUSHIM_KERNEL(other, (int *, p)) { *p = 1; }
END
silently gpushim-cc --gpu-arch=sm_90 -g -O2 -c again.c -o first.o
silently gpushim-cc --gpu-arch=sm_90 -g -O2 -c again.c -o second.o
cmp first.o second.o
