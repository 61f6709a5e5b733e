/* The faults and the correct idioms of tests/compat/cases, in the C API's spelling. */
#include <gpushim/kernel.h>

enum { BLOCK = 64, BLOCKS = 4, N = BLOCK * BLOCKS };
#define ALL_LANES 0xffffffffu
#define T ((int)gpushim_thread_idx().x)
#define I ((int)gpushim_global_idx().x)

/* Most take N numbers, and room for N more that nothing has written. */
#define CASE(name) GPUSHIM_KERNEL(name, (const int *, in), (int *, out), (int, bug))

/* ---- Memory ---------------------------------------------------------------------------------- */

CASE(tail_guard)
{
    int i = I + 24;
    if (i < N || bug)
        out[i] = 2 * in[i]; /* BUG tail_guard */
}

GPUSHIM_KERNEL(mirror, (double *, data))
{
    double *tile = (double *)gpushim_dynamic_shared();
    tile[T] = data[I]; /* BUG dynamic_shared_size */
    gpushim_sync_threads();
    data[I] = tile[BLOCK - 1 - T];
}

CASE(float4_offset)
{
    if (I >= N / 4 - 2)
        return;
    gpushim_float4 q = ((const gpushim_float4 *)(in + (bug ? 6 : 8)))[I]; /* BUG float4_offset */
    out[I] = q.x + q.y + q.z + q.w > 0;
}

struct view {
    const int *data;
    int count;
};

GPUSHIM_KERNEL(square, (struct view, view), (int *, out))
{
    if (I < view.count)
        out[I] = view.data[I] * view.data[I]; /* BUG stale_view host_pointer */
}

GPUSHIM_CONSTANT(int, weights, [8]);
GPUSHIM_TABLE(int, primes, [4]) = {2, 3, 5, 7};

CASE(constant_bounds)
{
    out[I] = in[I] * gpushim_constant(weights)[T % 8 + bug]; /* BUG constant_bounds */
}

CASE(table_bounds)
{
    out[I] = in[I] * primes[T % 4 - bug]; /* BUG table_bounds */
}

CASE(uncleared_accumulator)
{
    if (!bug)
        out[I] = 0;
    out[I] += in[I]; /* BUG uncleared_accumulator */
}

GPUSHIM_KERNEL(through_bytes, (const int *, in), (int *, out), (int, bug))
{
    if (T < BLOCK - bug)
        gpushim_shared_set(short, 1 + 2 * T, (short)in[I]);
    gpushim_sync_threads();
    out[I] = gpushim_shared_get(short, 1 + 2 * (BLOCK - 1 - T)); /* BUG unset_bytes */
}

/* ---- Races ----------------------------------------------------------------------------------- */

GPUSHIM_KERNEL(add_row, (const int *, matrix), (int *, totals), (int, bug))
{
    if (bug)
        totals[T] += matrix[I]; /* BUG column_sum */
    else
        gpushim_atomic_add(&totals[T], matrix[I]);
}

GPUSHIM_KERNEL(count_all, (const int *, in), (int *, total), (int, bug))
{
    if (bug)
        gpushim_atomic_add_block(total, in[I]); /* BUG narrow_scope */
    else
        gpushim_atomic_add(total, in[I]);
}

GPUSHIM_KERNEL(shift_down, (const int *, in), (int *, data), (int, bug))
{
    int next = bug ? gpushim_ldg(&data[I ^ 1]) : data[I ^ 1]; /* BUG ldg_of_written */
    gpushim_sync_threads();
    data[I] = next + in[I]; /* BUG ldg_of_written */
}

GPUSHIM_KERNEL(note_any, (const int *, in), (int *, some), (int, bug))
{
    if (bug)
        some[0] = in[I]; /* BUG known_race */
    some[1] = in[I];     /* gpushim: known-race */
    /* gpushim: known-race */
    some[2] += in[I];
}

GPUSHIM_FN int block_sum(int *scratch, int value)
{
    scratch[T] = value; /* BUG scratch_reuse */
    gpushim_sync_threads();
    for (int d = BLOCK / 2; d > 0; d /= 2) {
        if (T < d)
            scratch[T] += scratch[T + d];
        gpushim_sync_threads();
    }
    return scratch[0]; /* BUG scratch_reuse */
}

CASE(scratch_reuse)
{
    GPUSHIM_SHARED(int, scratch, [BLOCK]);
    int sum = block_sum(scratch, in[I]);
    if (!bug)
        gpushim_sync_threads();
    out[I] = block_sum(scratch, sum - in[I]);
}

CASE(warp_lockstep)
{
    GPUSHIM_SHARED(int, cells, [BLOCK]);
    volatile int *fold = cells;
    int sum = cells[T] = in[I];
    gpushim_sync_threads();
    if (T >= 32)
        return;
    for (int d = 32; d > 0; d /= 2) {
        sum += fold[T + d]; /* BUG warp_lockstep */
        if (!bug)
            gpushim_sync_warp(ALL_LANES);
        fold[T] = sum; /* BUG warp_lockstep */
        if (!bug)
            gpushim_sync_warp(ALL_LANES);
    }
    out[I] = sum;
}

/* cells[0] counts tickets, cells[1] is the total, and each block's sum follows. */
GPUSHIM_KERNEL(last_block_sum, (const int *, in), (int *, cells), (int, bug))
{
    GPUSHIM_SHARED(int, scratch, [BLOCK]);
    int sum = block_sum(scratch, in[I]), is_last = 0;
    if (T == 0) {
        cells[2 + gpushim_block_idx().x] = sum; /* BUG last_block_sum */
        if (!bug)
            gpushim_fence();
        is_last = gpushim_atomic_add(&cells[0], 1) == BLOCKS - 1;
        gpushim_fence();
    }
    if (gpushim_sync_threads_or(is_last) && T < BLOCKS)
        gpushim_atomic_add(&cells[1], cells[2 + T]); /* BUG last_block_sum */
}

/* Each block waits for the one before it: cells[0] says whose turn it is. */
GPUSHIM_KERNEL(relay, (const int *, in), (int *, cells), (int, bug))
{
    int turn = (int)gpushim_block_idx().x;
    if (T != 0)
        return;
    while (gpushim_atomic_load(&cells[0]) != turn)
        gpushim_yield();
    if (!bug)
        gpushim_fence();
    cells[1] += in[I]; /* BUG readers_fence */
    gpushim_fence();
    gpushim_atomic_store(&cells[0], turn + 1);
}

GPUSHIM_KERNEL(any_above, (const int *, in), (int *, flag), (int, bug))
{
    if (in[I] > 10)
        *(volatile int *)flag = bug ? in[I] : 1; /* BUG same_value_flag */
}

GPUSHIM_KERNEL(produce, (int *, mid))
{
    mid[I] = 7 * I + 1; /* BUG missing_event_wait */
}

GPUSHIM_KERNEL(consume, (const int *, mid), (int *, out))
{
    out[I] = mid[N - 1 - I]; /* BUG missing_event_wait */
}

/* ---- Waiting --------------------------------------------------------------------------------- */

CASE(branch_barriers)
{
    GPUSHIM_SHARED(int, table, [32]);
    if (T < 32) {
        table[T] = in[I];
        if (bug)
            gpushim_sync_threads(); /* BUG branch_barriers */
    } else if (bug) {
        gpushim_sync_threads(); /* BUG branch_barriers */
    }
    if (!bug)
        gpushim_sync_threads();
    out[I] = table[T * 5 % 32];
}

CASE(early_return)
{
    GPUSHIM_SHARED(int, tile, [BLOCK]);
    if (T >= 21)
        return;
    tile[T] = in[I];
    gpushim_sync_threads();
    out[I] = tile[20 + bug - T]; /* BUG early_return */
}

CASE(half_warp_mask)
{
    unsigned mask = 0xffffu << (bug ? 0 : T % 32 / 16 * 16);
    int sum = in[I];
    for (int d = 8; d > 0; d /= 2)
        sum += gpushim_shfl_xor(mask, sum, d, 16); /* BUG half_warp_mask */
    out[I] = sum;
}

CASE(partial_warp)
{
    if (T >= 13)
        return;
    int sum = in[I];
    for (int d = 16; d > 0; d /= 2) {
        int other = gpushim_shfl_down(ALL_LANES, sum, d); /* BUG partial_warp */
        if (T + d < 13 || bug)
            sum += other;
    }
    if (T == 0)
        out[I] = sum; /* BUG partial_warp */
}

GPUSHIM_KERNEL(insert, (const int *, in), (int *, cells), (int, bug))
{
    if (T != 0)
        return;
    while (gpushim_atomic_cas(&cells[0], 0, 1) != 0) /* BUG lock_not_released */
        continue;
    gpushim_fence();
    if (cells[1] && bug)
        return;
    cells[1] += in[I] + 1;
    gpushim_fence();
    gpushim_atomic_exch(&cells[0], 0);
}

#if GPUSHIM_HOST
#include "../programs/harness.h"
#include "forms.h"

static const gpushim_config config = {.grid = {BLOCKS}, .block = {BLOCK}};
static int numbers[N];
static int *in, *out;

#define RUN(name, kernel, target)                                                                  \
    static void run_##name(int bug)                                                                \
    {                                                                                              \
        TRY(gpushim_launch(kernel, stream, &config, in, target, bug));                             \
    }
#define ON_FRESH(name) RUN(name, name, out)
#define ON_ZEROS(name, kernel) RUN(name, kernel, zeroed(sizeof numbers))

ON_FRESH(tail_guard)
ON_FRESH(float4_offset)
ON_FRESH(constant_bounds)
ON_FRESH(table_bounds)
ON_FRESH(uncleared_accumulator)
ON_FRESH(scratch_reuse)
ON_FRESH(warp_lockstep)
ON_FRESH(branch_barriers)
ON_FRESH(early_return)
ON_FRESH(half_warp_mask)
ON_FRESH(partial_warp)
ON_ZEROS(column_sum, add_row)
ON_ZEROS(narrow_scope, count_all)
ON_ZEROS(ldg_of_written, shift_down)
ON_ZEROS(known_race, note_any)
ON_ZEROS(last_block_sum, last_block_sum)
ON_ZEROS(readers_fence, relay)
ON_ZEROS(same_value_flag, any_above)
ON_ZEROS(lock_not_released, insert)

static void run_dynamic_shared_size(int bug)
{
    gpushim_config sized = config;
    sized.shared_bytes = BLOCK * (bug ? sizeof(float) : sizeof(double));
    TRY(gpushim_launch(mirror, stream, &sized, zeroed(N * sizeof(double))));
}

static void run_unset_bytes(int bug)
{
    gpushim_config sized = config;
    sized.shared_bytes = 1 + BLOCK * sizeof(short);
    TRY(gpushim_launch(through_bytes, stream, &sized, in, out, bug));
}

static void run_host_pointer(int bug)
{
    TRY(gpushim_launch(square, stream, &config, (struct view){bug ? numbers : in, N}, out));
}

static void run_stale_view(int bug)
{
    int *old = gpushim_alloc(device, sizeof numbers);
    TRY(gpushim_copy(stream, old, numbers, sizeof numbers));
    TRY(gpushim_free(device, old));
    TRY(gpushim_launch(square, stream, &config, (struct view){bug ? old : in, N}, out));
}

static void run_early_exit_leak(int bug)
{
    int *count = gpushim_alloc(device, sizeof *count); /* BUG early_exit_leak */
    if (!bug)
        TRY(gpushim_free(device, count));
}

static void run_missing_event_wait(int bug)
{
    gpushim_stream *second = gpushim_stream_create(device);
    gpushim_event *produced = gpushim_event_create(device);
    TRY(gpushim_launch(produce, stream, &config, in)); /* BUG missing_event_wait */
    TRY(gpushim_event_record(produced, stream));
    if (!bug)
        TRY(gpushim_stream_wait(second, produced));
    TRY(gpushim_launch(consume, second, &config, in, out)); /* BUG missing_event_wait */
    TRY(gpushim_sync(second));
    TRY(gpushim_event_destroy(produced));
    TRY(gpushim_stream_destroy(second));
}

static const struct form forms[] = {
    FORM(tail_guard, "out-of-bounds"),
    FORM(dynamic_shared_size, "out-of-bounds"),
    FORM(constant_bounds, "out-of-bounds"),
    FORM(table_bounds, "out-of-bounds"),
    FORM(float4_offset, "misaligned"),
    FORM(stale_view, "use-after-free"),
    FORM(host_pointer, "invalid-pointer"),
    FORM(early_exit_leak, "leak"),
    FORM(uncleared_accumulator, "uninitialized"),
    FORM(early_return, "uninitialized"),
    FORM(unset_bytes, "uninitialized"),
    FORM(column_sum, "global-race"),
    FORM(narrow_scope, "global-race"),
    FORM(ldg_of_written, "global-race"),
    FORM(known_race, "global-race"),
    FORM(last_block_sum, "global-race"),
    FORM(readers_fence, "global-race"),
    FORM(same_value_flag, "global-race"),
    FORM(scratch_reuse, "shared-race"),
    FORM(warp_lockstep, "shared-race"),
    FORM(missing_event_wait, "stream-race"),
    FORM(branch_barriers, "barrier-divergence"),
    FORM(half_warp_mask, "warp-mask"),
    FORM(partial_warp, "warp-mask"),
    FORM(lock_not_released, "deadlock"),
};

int main(int argc, char **argv)
{
    const struct form *form = choose_form(forms, sizeof forms / sizeof *forms, argc, argv);
    if (!form)
        return argc > 1;
    for (int i = 0; i < N; i++)
        numbers[i] = i * 37 % 211;
    start();
    in = upload(numbers, sizeof numbers);
    out = keep(gpushim_alloc(device, sizeof numbers));
    form->run(argc > 2);
    return finish();
}
#endif
