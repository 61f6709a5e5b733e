#!/bin/bash
# The file survives crashes and long runs, and says what it leaves out. Bad settings get a message.
# shellcheck source=tests/profile/common.bash
. "$SRCDIR/tests/profile/common.bash"

build runs.c
export GPUSHIM_PROFILE=profile.jsonl
launches() {
    holds "${2:-profile.jsonl}" "[map(select(.kind == \"launch\" and .kernel == \"add\").requests),
        map(select(.kind == \"global-store\").requests)] | map(add) == [$1, $1]"
}

# ---- Its life ----
expect_ok ./runs
[[ $(head -n 1 profile.jsonl) == '{"format":"gpushim-profile","version":1,"model":"sm_80"}' ]] ||
    fail "it starts with $(head -n 1 profile.jsonl)"
holds profile.jsonl 'all(has("kernel", "file", "line", "kind", "requests"))
    and (last | .kind == "launch" and .requests == 2 and .blocks == 2000 and .counted_blocks == 2000)'
GPUSHIM_LOG=info ./runs 2>log
expect_line log "the profiler's code for kernel 'add' comes from the cache"

! ./runs killed || fail "it was not killed"
launches 20000
(($(wc -c <profile.jsonl) < 1200000)) || fail "it has grown to $(wc -c <profile.jsonl) bytes"

./runs faults
launches 3
./runs reopens >/dev/null
launches 3
expect_ok ./runs leaves
launches 3

./runs forks 2>log
expect_line log "another process is writing 'profile.jsonl', so this one writes 'profile.jsonl.[0-9]+'"
launches 2
launches 5 profile.jsonl.*
expect_ok env GPUSHIM_PROFILE=each-%p ./runs forks
cat each-[0-9]* | jq -se 'map(select(.kind == "launch").requests) | sort == [2, 5]' >/dev/null ||
    fail "two processes wrote: $(ls each-*)"
GPUSHIM_PROFILE=/dev/stderr ./runs reopens 2>&1 >/dev/null | cat >piped
launches 3 piped

# The program's output and the profile do not harm each other.
(echo before && GPUSHIM_PROFILE=/dev/stdout ./runs reopens) >both
[[ $(sed -z 's/{"[^\n]*\n//g' both) == $'before\nhalf a line, and the rest\nok' ]] || fail "$(cat both)"
if [[ -x $STAGE/bin/gpushim-profile ]]; then
    "$STAGE/bin/gpushim-profile" both >report
    expect_line report '^ +3 .* add$'
fi

# A pipe whose reader has gone, or a limit on the size of files, does not end the program.
mkfifo pipe
head -c 1 pipe >/dev/null &
GPUSHIM_PROFILE=pipe env --default-signal ./runs many >out 2>log
expect_line out '^ok$'
expect_line log "'pipe' may lack launches from here on: Broken pipe"
(ulimit -f 200 && env --default-signal ./runs many >out 2>log)
expect_line log "may lack launches from here on: File too large"
launches 2000

# ---- What it leaves out ----
expect_ok env GPUSHIM_PROFILE_BLOCKS=7 ./runs
holds profile.jsonl '(last | .blocks == 2000 and .counted_blocks == 14 and .warps == 14)
    and map(select(.kind == "global-load").sectors) == [14 * 4]'
is_alike_everywhere profile.jsonl GPUSHIM_PROFILE_BLOCKS=7 ./runs

GPUSHIM_KERNELS='^add$' ./runs faults
launches 3
GPUSHIM_KERNELS=other ./runs 2>log
expect_line log "GPUSHIM_KERNELS matches no kernel that was launched"
holds profile.jsonl 'length == 0'

# ---- Modules ----
cat >answer.c <<'END'
#include <gpushim/kernel.h>
GPUSHIM_KERNEL(answer, (int *, out)) { *out = 42; }
END
PROBE_NAME=$'a "b"\xe9.c' "$BUILDDIR/tests/modules/probe" answer.c >out # clang warns of that name
expect_line out '^42$'
holds profile.jsonl 'any(.kind == "global-store" and .file == "a \"b\"\ufffd.c" and .line == 2)'
iconv -f UTF-8 -t UTF-8 profile.jsonl >/dev/null || fail "it is not UTF-8"

# ---- Trouble ----
refuses() {
    ! env "${@:2}" ./runs >log || fail "it ran with ${*:2}"
    expect_line log "$1"
}
refuses "GPUSHIM_PROFILE: cannot write 'no/such': No such file" GPUSHIM_PROFILE=no/such
refuses "GPUSHIM_CHECK and GPUSHIM_PROFILE are both set" GPUSHIM_CHECK=all
refuses "GPUSHIM_PROFILE_BLOCKS has the value '0'" GPUSHIM_PROFILE_BLOCKS=0

is_uncounted() {
    ./runs >out 2>log
    expect_line out '^ok$'
    expect_line log "kernel 'add' is not counted: .*$1"
    holds profile.jsonl "length == 1 and (.[0] | .counted_blocks == 0 and (.uncounted | test(\"$1\")))"
}
XDG_CACHE_HOME=$PWD/empty GPUSHIM_CC=false is_uncounted "gpushim-cc failed"
if [[ -e $STAGE/lib/libgpushim.a ]]; then
    export PATH=$STAGE/bin:$PATH
    build runs.c "$STAGE/lib/libgpushim.a"
    is_uncounted "needs a program that is linked with -rdynamic"
    build runs.c "$STAGE/lib/libgpushim.a" -rdynamic
    ./runs reopens >/dev/null
    launches 3
fi
build runs.c --no-profile
is_uncounted "it was built with --no-profile"
