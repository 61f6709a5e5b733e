#!/bin/bash
# Files as people save and name them, and an installation that has been moved.
# shellcheck source=tests/driver/common.bash
. "$SRCDIR/tests/driver/common.bash"

odd=$'it\'s "odd", $HOME `id` \\ (1); \xc3\xa9'
mkdir "$odd" "$odd/include" "$odd/tmp"
cp -a "$STAGE" "$odd/moved"
ln -s "$PWD/$odd/moved/bin/gpushim-cc" linked-cc

as_on_windows() {
    printf '\xef\xbb\xbf'
    sed 's/$/\r/'
}

as_on_windows >"$odd/include/searched.h" <<<'enum { SEARCHED = 10 };'
as_on_windows >"$odd/beside.h" <<<'enum { BESIDE = 20 };'
as_on_windows >"$odd/k, 1.c" <<'END'
#include "beside.h" /* naïve */
#include <gpushim/kernel.h>
#include <searched.h>
#define SUM SEARCHED + \
    BESIDE
_Static_assert(sizeof __FILE__ == PATH_BYTES + 1, "__FILE__ is the user's path");
GPUSHIM_KERNEL(fill, (int *, out))
{
    out[gpushim_thread_idx().x] = SUM;
}
#ifdef UNFENCED
int *from(void *p) { return p; }
#endif
END
source="$odd/k, 1.c"
options=(--gpu-arch=sm_90 -g -I "$odd/include" "-DPATH_BYTES=${#source}")

TMPDIR=$PWD/$odd/tmp silently ./linked-cc "${options[@]}" -c "$source" -o "$odd/k, 1.o"
same "$(ls -A "$odd/tmp")" ''
TMPDIR=/no/such/folder silently quick -c fill.c
silently ./linked-cc main.c "$odd/k, 1.o" -o "$odd/app"
same "$("$odd/app")" 30
readelf -d "$odd/app" >dynamic
has dynamic '/moved/lib]'
./linked-cc -M main.c >deps
has deps /moved/include/gpushim.h

if have_warp_code; then
    same "$(GPUSHIM_ENGINE=warp "$odd/app")" 30
fi
if have "$NVCC" nvcc; then
    has "$odd/app" '.entry gpushim_kernel_fill('
    refused gpushim-cc "${options[@]}" --no-warp -DUNFENCED -c "$source"
    same "$(sed -n '1s/ error: .*//p' log)" "$source:12:"
fi

# Every compiler can read a source that comes down a pipe.
echo '#define VALUE 11' >value.h
silently gpushim-cc --gpu-arch=sm_90 main.c -x c <(echo '#include "value.h"' | cat - fill.c) -o app
same "$(./app)" 11

# nvcc's lists may hold quotes, which a backslash makes plain.
if have "$STAGE/lib/libgpushim/cuda/bin/nvcc" ".cu files"; then
    mkdir 'a, b'
    echo 'ONE TWO THREE' >'a, b/listed.h'
    gpushim-cc -time times -E -P -x c '-I"a, b",elsewhere' '-DONE=\"1\",TWO="\",2"' \
        -Xcompiler '\"-DTHREE=3\"' - <<<'#include <listed.h>' -arch sm_80 >text
    same "$(cat text)" '"1" "\",2" 3'
fi

mkdir alone
cp "$STAGE/bin/gpushim-cc" alone
refused alone/gpushim-cc -c fill.c
has log 'move an installation only as a whole'
