#!/bin/bash
# A mistake is reported once, at the user's line, and leaves no output.
# shellcheck source=tests/driver/common.bash
. "$SRCDIR/tests/driver/common.bash"

hint='note: kernel code is the common subset of C and CUDA C++'

# The source is on standard input, and starts at line 2.
source_named() {
    {
        echo '#include <gpushim/kernel.h>'
        cat
    } >"$1"
}

# one_error TEXT ARGUMENT...
one_error() {
    refused gpushim-cc -c -MD "${@:2}" -o bad.o
    once log error:
    has log "$1"
    lacks log "$TMPDIR"
    [[ ! -e bad.o && ! -e bad.d ]]
}

source_named typo.c <<'END'
GPUSHIM_KERNEL(k, (int *, p))
{
    *p = undeclared;
}
END
one_error typo.c:4: --gpu-arch=sm_90 typo.c
lacks log "$hint"

source_named missing.c <<<'#include "missing.h"'
one_error missing.c:2: missing.c

source_named warning.c <<'END'
#warning mind this
GPUSHIM_KERNEL(k) { int unused; }
END
gpushim-cc --gpu-arch=sm_90 -Wall -c warning.c 2>log
once log 'warning.c:2:'
once log 'unused variable'
same "$(grep -c warning: log)" 2

# Valid C that is not CUDA C++, before each device compiler alone and before both.
source_named unfenced.c <<'END'
#include <stdlib.h>
GPUSHIM_KERNEL(k) {}
int *host(void) { return malloc(4); }
END
source_named unmarked.c <<'END'
static int twice(int x) { return 2 * x; }
GPUSHIM_KERNEL(k, (int *, p))
{
    *p = twice(*p);
}
END
not_cuda() {
    one_error unfenced.c:4: "$@" unfenced.c
    once log "$hint"
    refused gpushim-cc -c "$@" unmarked.c
    has log unmarked.c:5:
    once log "$hint"
}
if have "$NVCC" nvcc; then
    not_cuda --no-warp

    source_named shared.c <<'END'
GPUSHIM_KERNEL(fine) {}
GPUSHIM_KERNEL(greedy, (int *, p))
{
    GPUSHIM_SHARED(int, tile, [20000]);
    tile[p[0]] = 1;
    p[1] = tile[p[2]];
}
END
    refused gpushim-cc --no-warp -c shared.c
    once log 'error:'
    has log 'shared.c:3: error: '
    has log 'too much shared data'

    one_error 'cannot build for sm_11, only for ' --gpu-arch=sm_11 fill.c
fi
if have_warp_code; then
    not_cuda --gpu-arch=none
    not_cuda --gpu-arch=sm_90
fi

# As with cc, the other objects are still built, and nothing is linked.
refused quick -c typo.c fill.c main.c
[[ -f fill.o && -f main.o && ! -e typo.o ]]
refused quick typo.c fill.c main.c -o app
[[ ! -e app ]]

if have script; then
    TERM=xterm script -qec 'gpushim-cc --gpu-arch=none --no-warp -c warning.c' /dev/null >log
    has log $'\e['
    TERM=xterm script -qec \
        'gpushim-cc --gpu-arch=none --no-warp -c warning.c -fdiagnostics-color=never' /dev/null >log
    has log 'mind this'
    lacks log $'\e['
fi

# Mistakes on the command line and in the environment.
one_error "not 'sm90'" --gpu-arch=sm_80,sm90 fill.c
one_error "not ''" --gpu-arch= fill.c
one_error "cannot specify '-o' with '-c'" fill.c main.c
echo @loop >loop
one_error "response file 'loop'" @loop
GPUSHIM_CC=/no/cc one_error "cannot run '/no/cc'" fill.c
GPUSHIM_NVCC=/no/nvcc one_error "cannot run '/no/nvcc'" fill.c
ln -s "$STAGE/bin/gpushim-cc" alias-cc
GPUSHIM_CC=$PWD/alias-cc one_error 'leads back to gpushim-cc' fill.c

refused quick -c absent.c
has log absent.c
refused quick -c fill.c -o
has log "missing argument to '-o'"
refused quick -c fill.c -o absent/fill.o
has log "cannot write 'absent/fill.o'"
refused quick -c fill.c -o ./fill.c
has log 'is the same as the output file'
cmp fill.c "$here/fill.c"

# The user's own words are not taken for a compiler's.
for words in 'File too large' 'No space left on device' 'error in backend' 'signal terminated program'; do
    source_named words.c <<<"#error $words"
    refused gpushim-cc -c words.c
    once log error:
    source_named words.c <<<"GPUSHIM_KERNEL(k) { _Static_assert(0, \"$words\"); }"
    one_error words.c:2: --gpu-arch=none words.c
done
if have "$STAGE/lib/libgpushim/cuda/bin/nvcc" ".cu files"; then
    printf '%s\n' '#include <stdio.h>' 'void f() { printf("error in backend %d"); }' >words.cu
    gpushim-cc -c words.cu 2>log
    has log words.cu:2:

    # No phase writes over an input or over another source's output.
    cp words.cu original
    for phase in -E -M -dlink; do
        refused gpushim-cc $phase words.cu -o words.cu
        has log 'is the same as the output file'
    done
    cmp words.cu original
    refused gpushim-cc -MM -x cu words.cu original -o deps
    has log "cannot specify '-o' with '-MM'"
    silently gpushim-cc -x cu -c /dev/null -o /dev/null
fi
