#!/bin/bash
# The cache never gives wrong code, and trouble with it costs only time.
# shellcheck source=tests/modules/common.bash
. "$SRCDIR/tests/modules/common.bash"

need sha256sum truncate
cache=$XDG_CACHE_HOME/gpushim/v1

# Writers race to make the folder and one entry.
racers=()
for i in 1 2 3; do
    "$probe" answer.c >"racer$i" 2>&1 &
    racers+=($!)
done
for i in 1 2 3; do
    wait "${racers[i - 1]}" || fail "a racer failed: $(cat "racer$i")"
    expect_line "racer$i" '^42$'
done
entries=("$cache"/*)
[[ ${#entries[@]} == 1 ]] || fail "the racers left ${entries[*]}"
entry=${entries[0]}
[[ $(stat -c %a "${cache%/*}" "$cache" "$entry" | xargs) == '700 700 600' ]] || fail "wrong modes"
answers 42 cached answer.c

seal=$({ printf %s "${entry##*/}" && tail -c +65 "$entry"; } | sha256sum)
[[ ${seal:0:64} == $(head -c 64 "$entry") ]] || fail "the seal is not SHA-256"

# All of the source is in the key, and the log is in the entry.
answers 7 compiled answer.c VALUE=7
for other in "$cache"/*; do
    [[ $other == "$entry" ]] || cp "$other" seven
done
PROBE_NAME=other.c answers 42 compiled answer.c
{ cat answer.c && echo '#warning mind this'; } >warning.c
answers 42 compiled warning.c
answers 42 cached warning.c
expect_line out '^source.c:6:.*mind this'

# Damage: cut short, one byte changed, empty, and another key's entry.
damages=(
    'truncate -s -100'
    flip_a_byte
    'truncate -s 0'
    'cp seven'
)
flip_a_byte() {
    printf X | dd of="$1" bs=1 seek=66 conv=notrunc status=none
}
for damage in "${damages[@]}"; do
    $damage "$entry"
    answers 42 compiled answer.c
    expect_line log 'is damaged'
done
answers 42 cached answer.c

# A header of the user's is read afresh, however the directive is spelled.
for directive in '#include "value.h"' $'/**/ # inc\\\nlude "value.h"'; do
    { echo "$directive" && cat answer.c; } >includes.c
    for value in 1 2; do
        echo "#define VALUE $value" >value.h
        answers $value compiled includes.c
    done
done

# What was used longest ago goes first, by size and by count, and an interrupted writer's file too.
truncate -s 200M "$cache/old" "$entry.1.2.tmp"
touch -d '3 days ago' "$entry"
touch -d '2 days ago' "$entry.1.2.tmp"
touch -d '1 day ago' "$cache/old"
answers 42 cached answer.c
answers 8 compiled answer.c VALUE=8
[[ -f $entry && -f $cache/old && ! -e $entry.1.2.tmp ]] || fail "wrong victims: $(ls -l "$cache")"
(cd "$cache" && seq 4100 | xargs touch -d '1 hour ago')
answers 9 compiled answer.c VALUE=9
entries=("$cache"/*)
[[ ${#entries[@]} == 4096 && -f $entry ]] || fail "${#entries[@]} files are left"

# Folders that must not or cannot be used.
chmod go+w "${cache%/*}"
answers 42 compiled answer.c
expect_line log 'not used: other users can write to it'
chmod go-w "${cache%/*}"

if [[ $EUID == 0 ]]; then
    chown 1 "$cache"
else
    rm -r "$cache" && ln -s / "$cache"
fi
answers 42 compiled answer.c
expect_line log 'not used: another user owns it'

XDG_CACHE_HOME=$PWD/answer.c answers 42 compiled answer.c
expect_line log 'not used: Not a directory'

mkdir home
XDG_CACHE_HOME=relative HOME=$PWD/home answers 42 compiled answer.c
[[ -n $(ls home/.cache/gpushim/v1) && ! -e relative ]] || fail "the cache is not in ~/.cache"
