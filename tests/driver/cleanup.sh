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

# Nor does it matter who gets which signal: the driver, its process group, or the process that does
# its work, which stands for a crash. Only SIGKILL for the group leaves nobody to remove the files.
# All inherit descriptor 5, which closes with the last.
# killed SIGNAL:WHOM ARGUMENT...
killed() {
    local driver victim
    mkdir own-tmp
    exec 4< <(
        TMPDIR=$PWD/own-tmp setsid env --default-signal gpushim-cc "${@:2}" 5>&1 &
        echo $!
    )
    read -r driver <&4
    read -r <started
    case $1 in
    *:driver) victim=$driver ;;
    *:group) victim=-$driver ;;
    *:worker) victim=$(grep -ls "^PPid:.$driver$" /proc/[0-9]*/status | cut -d/ -f3 || true) ;;
    esac
    kill -s "${1%:*}" -- "$victim"
    timeout 60 cat <&4 || fail "a program has outlived $1"
    [[ $1 == KILL:group || (-z $(ls -A own-tmp) && ! -e app) ]] || fail "$1 has left files"
    rm -rf own-tmp app
}
for whom in KILL:{driver,group,worker} {USR1,ALRM,RTMAX}:group; do
    GPUSHIM_NVCC=$PWD/stuck-nvcc killed "$whom" --no-warp -c fill.c
done

# An error of the host's compiler does not wait for nvcc, nor leave its child. With a second CPU,
# the error comes only once that child is there.
script_named late-cc <<'END'
case "$*" in *host.o*) [ "$(nproc)" = 1 ] || read -r _ <started ;; esac
exec cc "$@"
END
exec 3<>started
exec 4< <(GPUSHIM_CC=$PWD/late-cc GPUSHIM_NVCC=$PWD/stuck-nvcc \
    gpushim-cc --no-warp -c fill.c -DVALUE=undeclared 5>&1 2>log || echo refused)
timeout 60 cat <&4 >verdict || fail "nvcc's child has outlived an error"
has verdict refused
once log 'error:'

script_named dying-nvcc <<'END'
[ "$1" != --list-gpu-code ] || exec echo sm_90
kill -KILL $$
END
GPUSHIM_NVCC=$PWD/dying-nvcc refused gpushim-cc --no-warp -c fill.c
has log "dying-nvcc' was killed"
has log '--gpu-arch=none builds without it'
same "$(cat fill.o)" old

# What the host's compiler does alone, such as linking, is no different. It passes no signal on.
rm started # it may still hold a line
mkfifo started
mkdir stuck
script_named stuck/ld <<'END'
echo half >app
sh -c 'mktemp >/dev/null; echo $$ >started; exec sleep 600'
END
quick -c main.c
for signal in INT TERM HUP; do
    env --default-signal gpushim-cc -Bstuck main.o -o app &
    driver=$!
    read -r grandchild <started
    kill -s "$signal" "$driver"
    ! wait "$driver" || fail "SIG$signal was ignored"
    ! kill "$grandchild" 2>/dev/null || fail "the linker's child has outlived SIG$signal"
    [[ ! -e app ]] || fail "SIG$signal has left half a program"
    same "$(ls -A "$TMPDIR")" ''
done
for whom in KILL:{driver,group,worker}; do
    killed "$whom" -Bstuck main.o -o app
done

# Where /proc is that of another namespace, its numbers mean other processes.
if unshare -rpf true 2>/dev/null; then
    # shellcheck disable=SC2016
    timeout 60 unshare -rpf --kill-child bash -c '
        env --default-signal gpushim-cc -Bstuck main.o -o app & driver=$!
        sleep 600 & bystander=$!
        read -r <started
        kill $driver
        wait $driver
        kill $bystander
        wait $bystander
        [[ $(kill -l $?) == TERM ]]' || fail "it hung, or has killed a bystander"
fi

# A failure that does not touch the output leaves it.
echo old >app
refused gpushim-cc no-such-file.c -o app
same "$(cat app)" old

# Nor are the host compiler's notes left, once another compiler has failed.
before=$(ls -A)
GPUSHIM_NVCC=$PWD/dying-nvcc refused gpushim-cc --no-warp --no-check --coverage -c fill.c
same "$(ls -A)" "$before"

# Nor when a later source succeeds.
printf '#include <gpushim/kernel.h>\nGPUSHIM_KERNEL(k, (int *restrict, p)) { *p = 1; }\n' >pitfall.c
refused quick --coverage -Werror -c pitfall.c fill.c
same "$(echo ./*.gcno)" ./fill.gcno

# Nobody reads its messages.
exec 4> >(:)
wait $!
before=$(ls -A)
status=0
env --default-signal gpushim-cc --no-warp --gpu-arch=none -c fill.c -DVALUE=no 2>&4 || status=$?
same "$(kill -l "$status")" PIPE
same "$(ls -A)" "$before"
