/* The fixed parts of the kernels that generate.c prints. */
#include "random.h"

GPUSHIM_FN unsigned word_at(const unsigned *in, unsigned index)
{
    return index < INPUTS ? in[index] : 1;
}

GPUSHIM_FN unsigned signed_at(const unsigned *in, int index)
{
    return index >= 0 && index < INPUTS ? in[index] : 2;
}

GPUSHIM_FN unsigned byte_at(const unsigned *in, unsigned index)
{
    return index < 4 * INPUTS ? ((const unsigned char *)in)[index] : 3;
}

GPUSHIM_FN unsigned long_at(const unsigned *in, size_t index)
{
    return index < INPUTS / 2 ? (unsigned)(((const unsigned long long *)in)[index] >> 9) : 4;
}

GPUSHIM_FN unsigned quotient(unsigned a, unsigned long long b)
{
    return b ? (unsigned)((a * 0x100000001ull) / b) : 5;
}

GPUSHIM_FN struct triple mix(unsigned a, unsigned b)
{
    struct triple triple;
    __builtin_memset(&triple, 0, sizeof triple);
    triple.a = a * 3 + b;
    triple.b = (unsigned short)b;
    triple.c = (unsigned char)(a >> 3);
    return triple;
}

#define BEGIN                                                                                      \
    const unsigned tx = gpushim_thread_idx().x, ty = gpushim_thread_idx().y;                       \
    const unsigned tz = gpushim_thread_idx().z, bx = gpushim_block_idx().x;                        \
    const unsigned dx = gpushim_block_dim().x, dy = gpushim_block_dim().y;                         \
    const unsigned threads = dx * dy * gpushim_block_dim().z;                                      \
    const unsigned rank = (tz * dy + ty) * dx + tx, lane = rank % 32;                              \
    const unsigned me = (gpushim_block_idx().y * gpushim_grid_dim().x + bx) * threads + rank;      \
    const int gx = (int)gpushim_global_idx().x;                                                    \
    size_t wide = gpushim_global_idx().x;                                                          \
    unsigned u0 = in[me], u1 = rank, u2 = given.seed, x = tx, k = bx + 1, m, s, v;                 \
    unsigned mine[6] = {1, 2, 3, tx, 5, 6};                                                        \
    unsigned long long w = in[rank] * 0x10001ull;                                                  \
    unsigned char c = 0;                                                                           \
    int i = gx;                                                                                    \
    float f = 1;                                                                                   \
    struct triple pair = mix(me, 1)

#define BEGIN_SHARING                                                                              \
    GPUSHIM_SHARED(unsigned, common, [MOST_THREADS]);                                              \
    common[rank] = me;                                                                             \
    gpushim_sync_threads()

/* Those that go on will see this after their next barrier. */
#define LEAVE(last_word)                                                                           \
    common[rank] = last_word;                                                                      \
    return

#define FINISH                                                                                     \
    out->words[me] = u0 + (unsigned)f;                                                             \
    out->words[PLANE + me] = u1 + (unsigned)i;                                                     \
    out->words[2 * PLANE + me] = u2 + x + c;                                                       \
    out->words[3 * PLANE + me] = (unsigned)(w >> 16) + mine[u0 % 6] + pair.a + (unsigned)wide

#define BEGIN_LAUNCHES                                                                             \
    gpushim_status launch_random(unsigned number, gpushim_stream *stream,                          \
                                 const gpushim_config *config, const unsigned *in,                 \
                                 const unsigned *zeros, struct results *out, struct given given)   \
    {
#define LAUNCH(n)                                                                                  \
    if (number == n)                                                                               \
        return gpushim_launch(seed##n, stream, config, in, zeros, out, given);
#define END_LAUNCHES                                                                               \
    return GPUSHIM_ERR_INVALID;                                                                    \
    }
