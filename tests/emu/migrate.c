/* For aarch64.sh. Launches are run in turn by a worker and by the caller, so fibers move between
 * pthreads; on AArch64, code that kept a thread-local address across a switch then goes wrong. */
#include <gpushim/kernel.h>

enum { THREADS = 8 };

GPUSHIM_KERNEL(sign_in, (unsigned *, seen), (unsigned *, done))
{
    gpushim_sync_threads();
    seen[gpushim_thread_idx().x]++;
    gpushim_fence();
    gpushim_atomic_add(done, 1u);
}

#include "../programs/harness.h"

#include <sched.h>

int main(void)
{
    start();
    unsigned *seen = keep(gpushim_alloc_pinned(device, THREADS * sizeof *seen));
    unsigned *done = keep(gpushim_alloc_pinned(device, sizeof *done));
    gpushim_config config = {.grid = {1}, .block = {THREADS}};
    for (int launch = 0; launch < 100; launch++) {
        *done = 0;
        for (int i = 0; i < THREADS; i++)
            seen[i] = 0;
        TRY(gpushim_launch(sign_in, stream, &config, seen, done));
        while (launch % 2 == 0 && *(volatile unsigned *)done < THREADS)
            sched_yield();
        TRY(gpushim_sync(stream));
        for (int i = 0; i < THREADS; i++)
            EXPECT(seen[i] == 1, "launch %d: %u threads had the index %d", launch, seen[i], i);
    }
    return finish();
}
