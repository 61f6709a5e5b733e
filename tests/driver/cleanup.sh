#!/bin/bash
# A signal ends gpushim-cc and all that it started, and leaves no file behind.
# shellcheck source=tests/driver/common.bash
. "$SRCDIR/tests/driver/common.bash"

# An nvcc that starts a child, half writes its output and a temporary file, and never finishes.
mkfifo started
script_named stuck-nvcc <<'END'
[ "$1" != --list-gpu-code ] || exec echo sm_90
for output; do :; done
echo half >"$output"
mktemp >/dev/null
sleep 600 &
echo $! >started
wait
END

for signal in INT TERM HUP; do
    echo old >fill.o
    before=$(ls -A)
    GPUSHIM_NVCC=$PWD/stuck-nvcc env --default-signal gpushim-cc --no-warp -MD -c fill.c &
    driver=$!
    read -r grandchild <started
    kill -s "$signal" "$driver"

    status=0
    wait "$driver" || status=$?
    same "$(kill -l "$status")" "$signal"
    [[ ! -e /proc/$grandchild ]] || fail "nvcc's child has outlived SIG$signal"
    same "$(ls -A "$TMPDIR")" ''
    same "$(ls -A)" "$before"
    same "$(cat fill.o)" old
done

# An error of the host's compiler does not wait for nvcc.
exec 3<>started
GPUSHIM_NVCC=$PWD/stuck-nvcc refused gpushim-cc --no-warp -c fill.c -DVALUE=undeclared
once log 'error:'

script_named dying-nvcc <<'END'
[ "$1" != --list-gpu-code ] || exec echo sm_90
kill -KILL $$
END
GPUSHIM_NVCC=$PWD/dying-nvcc refused gpushim-cc --no-warp -c fill.c
has log "dying-nvcc' was killed"
has log '--gpu-arch=none builds without it'
same "$(cat fill.o)" old
