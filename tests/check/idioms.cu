/* Ways in which real kernels share memory across barriers, each with a faulty form that lacks a
 * barrier or a first value. */
#include "sharing_forms.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

/* ---- Barriers -------------------------------------------------------------------------------- */

CASE(two_tiles)
{
    __shared__ int a[8][8], b[8][8];
    int x = T % 8, y = T / 8, sum = 0;
    a[y][x] = at.in[T];     // BUG two_tiles
    b[y][x] = at.in[T + 1]; // BUG two_tiles
    if (!bug)
        __syncthreads();
    for (int k = 0; k < 8; k++)
        sum += a[y][k] * b[k][x]; // BUG two_tiles
    at.out[I] = sum;
}

CASE(double_buffer)
{
    __shared__ int tile[2][BLOCK];
    int sum = 0;
    for (int round = 0; round < 4; round++) {
        int *now = tile[bug ? 0 : round % 2];
        now[T] = at.in[round * BLOCK + T]; // BUG double_buffer
        __syncthreads();
        sum += now[BLOCK - 1 - T]; // BUG double_buffer
    }
    at.out[I] = sum;
}

/* What is read too early steers the thread past a barrier, or out of an array. */
CASE(early_count)
{
    __shared__ int count;
    if (T == BLOCK - 1)
        count = 2; // BUG early_count
    if (!bug)
        __syncthreads();
    at.out[I] = at.in[count - 2]; // BUG early_count
}

CASE(late_initialiser)
{
    __shared__ int total;
    if (T == BLOCK - 1)
        total = 0; // BUG late_initialiser
    if (!bug)
        __syncthreads();
    atomicAdd(&total, at.in[I]); // BUG late_initialiser
    __syncthreads();
    at.out[I] = total;
}

CASE(block_clears_for_all)
{
    if (I == N - 1 || !bug)
        at.fresh[bug ? 0 : I] = 0; // BUG block_clears_for_all
    __syncthreads();
    atomicAdd(&at.fresh[bug ? 0 : B * BLOCK], 1); // BUG block_clears_for_all
}

CASE(changed_flag)
{
    __shared__ int changed;
    int mine = at.in[I] % 4;
    do {
        if (!bug)
            __syncthreads();
        if (T == 0)
            changed = 0; // BUG changed_flag
        __syncthreads();
        if (mine-- > 0)
            changed = 1;
        __syncthreads();
    } while (changed); // BUG changed_flag
}

CASE(compaction)
{
    __shared__ int count, base, kept[BLOCK];
    if (T == 0)
        count = 0;
    __syncthreads();
    if (at.in[I] % 3)
        kept[atomicAdd(&count, 1)] = I; // BUG compaction
    if (!bug)
        __syncthreads();
    if (T == 0)
        base = atomicAdd(at.flags, count); // BUG compaction
    __syncthreads();
    if (T < count)
        at.fresh[base + T] = kept[T];
}

/* The thread that runs last is the one that does not wait. */
CASE(last_reads_count)
{
    __shared__ int count;
    if (T == 0)
        count = 0;
    __syncthreads();
    at.data[I] = atomicAdd(&count, 1); // BUG last_reads_count
    if (!bug)
        __syncthreads();
    if (T == BLOCK - 1)
        at.out[B] = count; // BUG last_reads_count
}

/* Its ticket is only a subscript, so it cannot know that it came last. */
CASE(last_resets_count)
{
    __shared__ int count;
    if (T == 0)
        count = 0;
    __syncthreads();
    at.data[B * BLOCK + atomicAdd(&count, 1)] = T; // BUG last_resets_count
    if (!bug)
        __syncthreads();
    if (T == BLOCK - 1)
        count = 0; // BUG last_resets_count
}

/* The second store changes nothing, but would undo a sum. */
CASE(cleared_again)
{
    __shared__ int bins[BLOCK];
    bins[T] = 0;
    __syncthreads();
    at.out[I] = bins[BLOCK - 1 - T]; // BUG cleared_again
    if (!bug)
        __syncthreads();
    bins[T] = 0; // BUG cleared_again
}

CASE(counting_barrier)
{
    __shared__ int tile[BLOCK];
    tile[T] = T; // BUG counting_barrier
    int odd = bug ? __popc(__ballot_sync(ALL, T % 2)) : __syncthreads_count(T % 2);
    at.out[I] = tile[T ^ 1] + odd; // BUG counting_barrier
}

/* ---- Warps and tiles ------------------------------------------------------------------------- */

CASE(warp_tail)
{
    __shared__ int sums[BLOCK];
    sums[T] = at.in[I];
    __syncthreads();
    for (int step = 32; T < 32 && step > 0; step /= 2) {
        int sum = sums[T] + sums[T + step]; // BUG warp_tail
        if (!bug)
            __syncwarp();
        sums[T] = sum; // BUG warp_tail
        __syncwarp();
    }
}

CASE(fence_for_a_barrier)
{
    __shared__ volatile int sums[BLOCK];
    sums[T] = at.in[I];
    __syncthreads();
    for (int step = 32; T < 32 && step > 0; step /= 2) {
        int sum = sums[T] + sums[T + step]; // BUG fence_for_a_barrier
        bug ? __threadfence_block() : __syncwarp();
        sums[T] = sum; // BUG fence_for_a_barrier
        bug ? __threadfence_block() : __syncwarp();
    }
}

CASE(tiles_of_eight)
{
    __shared__ int tile[BLOCK];
    auto eight = cg::tiled_partition<8>(cg::this_thread_block());
    tile[T] = T; // BUG tiles_of_eight
    eight.sync();
    int other = tile[T ^ (bug ? 8 : 7)]; // BUG tiles_of_eight
    at.out[I] = cg::reduce(eight, other, cg::plus<int>());
}

CASE(coalesced_leader)
{
    __shared__ int base[BLOCK];
    if (at.in[I] % 3 == 0)
        return;
    auto active = cg::coalesced_threads();
    int leader = active.shfl(T, 0);
    if (active.thread_rank() == 0)
        base[T] = atomicAdd(at.flags, (int)active.size());
    active.sync();
    at.fresh[base[leader] + active.thread_rank()] = I;
}

CASE(peers_of_a_bin)
{
    __shared__ int bins[2][8];
    if (T < 16)
        bins[T / 8][T % 8] = 0;
    __syncthreads();
    for (int round = 0; round < 3; round++) {
        int bin = (at.in[I] + round) % 8;
        unsigned peers = __match_any_sync(ALL, bin);
        if (T % 32 == __ffs((int)peers) - 1)
            bins[T / 32][bin] += __popc(peers); // BUG peers_of_a_bin
        if (!bug)
            __syncwarp();
    }
}

/* ---- Bytes, vectors and structs -------------------------------------------------------------- */

CASE(vector_of_scalars)
{
    __shared__ __align__(16) int tile[BLOCK];
    tile[T] = T; // BUG vector_of_scalars
    if (!bug)
        __syncthreads();
    int4 four = ((int4 *)tile)[T / 4]; // BUG vector_of_scalars
    at.out[I] = four.x + four.w;
}

CASE(vector_past_the_set)
{
    if (T < BLOCK - bug)
        at.fresh[I] = 1;
    __syncthreads();
    int4 four = ((int4 *)at.fresh)[I / 4]; // BUG vector_past_the_set
    at.out[I] = four.x + four.w;           // BUG vector_past_the_set
}

CASE(bits_of_a_word)
{
    struct bits {
        unsigned low : 4, high : 4;
    } *bits = (struct bits *)at.data;
    if (T % 2)
        bits[bug ? I / 2 : I].low = 1; // BUG bits_of_a_word
    else
        bits[bug ? I / 2 : I].high = 2; // BUG bits_of_a_word
}

struct padded {
    char tag;
    double value;
};

static __device__ __noinline__ int dirty_stack(int depth)
{
    volatile int litter[16];
    for (int i = 0; i < 16; i++)
        litter[i] = I;
    return depth ? dirty_stack(depth - 1) : litter[3];
}

static __device__ __noinline__ void store_padded(struct padded *to, double value)
{
    struct padded made;
    made.tag = 1;
    made.value = value;
    *to = made; // BUG same_struct
}

CASE(same_struct)
{
    at.out[I] = dirty_stack(2);
    store_padded((struct padded *)at.data, bug ? T : 1);
}

CASE(members_of_a_union)
{
    __shared__ union {
        int words[BLOCK];
        short halves[2 * BLOCK];
    } both;
    both.words[T] = T;
    __syncthreads();
    at.out[I] = both.words[BLOCK - 1 - T]; // BUG members_of_a_union
    if (!bug)
        __syncthreads();
    both.halves[T] = -1; // BUG members_of_a_union
}

CASE(halo_left_out)
{
    __shared__ int tile[BLOCK + 1];
    tile[T] = at.in[I];
    if (T == 0 && !bug)
        tile[BLOCK] = 0;
    __syncthreads();
    at.out[I] = tile[T] + tile[T + 1]; // BUG halo_left_out
}

CASE(ldg_in_place)
{
    int value = __ldg(&(bug ? at.out : at.in)[I]); // BUG ldg_in_place
    at.out[I] = value + 1;                         // BUG ldg_in_place
}

CASE(ldg_of_a_vector)
{
    int2 value = __ldg(&((int2 *)(bug ? at.out : at.in))[I / 2]); // BUG ldg_of_a_vector
    __syncthreads();
    at.out[I] = value.x; // BUG ldg_of_a_vector
}

static const struct form forms[] = {
    FORM(two_tiles, "shared-race"),
    FORM(double_buffer, "shared-race"),
    FORM(early_count, "shared-race"),
    FORM(late_initialiser, "shared-race"),
    FORM(block_clears_for_all, "global-race"),
    FORM(changed_flag, "shared-race"),
    FORM(compaction, "shared-race"),
    FORM(last_reads_count, "shared-race"),
    FORM(last_resets_count, "shared-race"),
    FORM(cleared_again, "shared-race"),
    FORM(counting_barrier, "shared-race"),
    FORM(warp_tail, "shared-race"),
    FORM(fence_for_a_barrier, "shared-race"),
    FORM(tiles_of_eight, "shared-race"),
    FORM(coalesced_leader, "clean"),
    FORM(peers_of_a_bin, "shared-race"),
    FORM(vector_of_scalars, "shared-race"),
    FORM(vector_past_the_set, "uninitialized"),
    FORM(bits_of_a_word, "global-race"),
    FORM(same_struct, "global-race"),
    FORM(members_of_a_union, "shared-race"),
    FORM(halo_left_out, "uninitialized"),
    FORM(ldg_in_place, "global-race"),
    FORM(ldg_of_a_vector, "global-race"),
};

int main(int argc, char **argv)
{
    return run_form(forms, argc, argv);
}
