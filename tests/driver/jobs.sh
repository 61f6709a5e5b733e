#!/bin/bash
# No more programs run at once than there are CPUs or than make allows, and make's tokens go back.
# shellcheck source=tests/driver/common.bash
. "$SRCDIR/tests/driver/common.bash"

if have "$STAGE/lib/libgpushim/cuda/bin/nvcc" ".cu files"; then
    # So many kernels are many more jobs than can run at once.
    silently gpushim-cc -DN=300 "$SRCDIR/tests/semantics/many-kernels.cu" -o many
    same "$(./many)" ok
fi

(($(nproc) > 1)) || skip "the rest needs two CPUs"

# The host's compiler and nvcc are two jobs that can run together. The first waits for the second
# to begin, for at most $PATIENCE tenths of a second, and `together` shows that it did.
script_named nvcc <<'END'
[ "$1" != --list-gpu-code ] || exec echo sm_90
touch nvcc-began
[ -z "${STUCK-}" ] || { echo $PPID >started && exec sleep 600; }
exit 1
END
script_named cc <<'END'
case "$*" in *host.o*)
    touch cc-runs
    for _ in $(seq "$PATIENCE"); do [ -e nvcc-began ] || sleep 0.1; done
    [ -z "${STUCK-}" ] || exec sleep 600
    [ ! -e nvcc-began ] || touch together
esac
exec cc "$@"
END
export GPUSHIM_CC=$PWD/cc GPUSHIM_NVCC=$PWD/nvcc
build=(gpushim-cc --no-warp --no-check -c fill.c)

# at_once COUNT COMMAND...
at_once() {
    rm -f together nvcc-began cc-runs
    ! PATIENCE=$(($1 == 1 ? 3 : 600)) "${@:2}" >log 2>&1 || fail "nvcc's failure was ignored"
    has log "nvcc' exited with status 1"
    same "$([[ -e together ]] && echo 2 || echo 1)" "$1"
}

at_once 2 "${build[@]}"
at_once 1 taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" "${build[@]}"

printf 'plain:\n\t%s\nrecursive:\n\t+%s\n' "${build[*]}" "${build[*]}" >Makefile
at_once 2 make plain
at_once 1 make -j1 recursive
at_once 2 make -j2 recursive
lacks log 'jobserver tokens'
at_once 1 make -j2 plain

# A jobserver of our own, whose tokens can be counted.
mkfifo tokens started
exec 7<>tokens
exec 8>tokens
tokens_left() {
    local left
    echo >&8
    read -r left <&7
    fold -w1 <<<"$left" | sort | tr -d '\n'
}
for auth in auth=7,8 fds=7,8 "auth=fifo:$PWD/tokens"; do
    MAKEFLAGS="-j8 --jobserver-$auth" at_once 1 "${build[@]}"
    same "$(tokens_left)" ''
    printf ab >&8
    MAKEFLAGS="-j8 --jobserver-auth=-2,-2 --jobserver-$auth -- X=a -j1" at_once 2 "${build[@]}"
    same "$(tokens_left)" ab
done

# Descriptors that are closed, or are something else, are left alone.
echo ab >file
printf ab >&8
for auth in 20,21 5,5 7,5 7 fifo:file fifo:missing; do
    MAKEFLAGS="-j8 --jobserver-auth=$auth" at_once 1 "${build[@]}" 5<>file
done
same "$(cat file) $(tokens_left)" 'ab ab'

# A token that comes late is used, and it is returned whichever of the driver's processes is killed.
for victim in TERM:driver KILL:driver KILL:worker; do
    rm -f nvcc-began cc-runs
    mkdir own-tmp
    exec 4< <(
        TMPDIR=$PWD/own-tmp STUCK=1 PATIENCE=0 MAKEFLAGS=--jobserver-auth=7,8 "${build[@]}" &
        echo $!
    )
    declare -A pid
    read -r 'pid[driver]' <&4
    until [[ -e cc-runs ]]; do sleep 0.05; done
    printf z >&8
    read -r 'pid[worker]' <started
    same "$(tokens_left)" ''
    kill -s "${victim%:*}" "${pid[${victim#*:}]}"
    cat <&4 # until both have gone
    same "$(tokens_left)" z
    rm -r own-tmp
done
