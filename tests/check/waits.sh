#!/bin/bash
# Barriers, masks and spins, with checked code and without.
# shellcheck source=tests/check/common.bash
. "$SRCDIR/tests/check/common.bash"

source=$SRCDIR/tests/check/waits.c
staged_cc "${cc[@]}" -pthread -o plain "$source"
for scene in two_barriers own_lane late_lanes returned_lanes part_of_grid; do
    expect_scene "$source" ./plain "$scene"
done
[[ $(grep -c 'has no checked code.*gpushim-cc' own_lane.err) == 1 ]] ||
    fail "no one line says which checks are off: $(cat own_lane.err)"

need_checked_code
gpushim-cc --no-warp --gpu-arch=none -pthread -o waits "$source"
expect_scenes "$source" ./waits
expect_line two_barriers.err 'thread \(0,0,0\) waits at this barrier, with 4 others'
expect_line two_barriers.err 'thread \(5,0,0\) waits at this barrier, with 58 others'
expect_line two_barriers.out '^GPUSHIM_OK 1 2$'
expect_line own_lane.err 'is lane 16, and calls with the mask 0x0000ffff'
expect_line late_lanes.err 'lanes 0xffff0000 are named'
expect_line late_lanes.out '^GPUSHIM_OK 1 0$'
expect_line setter_waits.err 'waits at this barrier, with 62 others'
expect_line too_few.out '^GPUSHIM_ERR_FAULT'
expect_line counted_tries.out '^GPUSHIM_OK 0 0$'

for scene in late_lanes too_few later_blocks; do
    GPUSHIM_SEED=1 expect_scene "$source" ./waits "$scene"
done

# Work that nobody waits for is checked at exit, unless it may never end.
GPUSHIM_CHECK=race play 66 ./waits left_racing
GPUSHIM_CHECK=race play 0 ./waits left_spinning
expect_line err "kernel 'await' has not ended at exit"

# However long a thread of the host takes, it may yet end the wait. Here a millisecond seems a second.
if [[ $CC != *-fsanitize* && -r /proc/self/syscall ]]; then
    "${cc[@]}" -shared -fPIC -o clock.so -x c - <<'END'
#include <sys/time.h>
#include <time.h>
int clock_gettime(clockid_t clock, struct timespec *now)
{
    struct timeval real;
    gettimeofday(&real, 0);
    *now = (struct timespec){real.tv_sec % 1000000 * 1000 + real.tv_usec / 1000, real.tv_usec % 1000 * 1000000};
    return 0;
}
END
    for scene in slow_thread asking_host; do
        LD_PRELOAD=./clock.so ./waits "$scene" >out 2>err || fail "$(cat err)"
        expect_line out '^GPUSHIM_OK'
    done
fi

# Without its check, a stuck barrier is the fault that it always is.
GPUSHIM_CHECK=memory play 0 ./waits two_barriers
expect_line out '^GPUSHIM_ERR_FAULT'
