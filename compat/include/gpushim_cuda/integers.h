/* CUDA's intrinsics on integers and their bits. */
#ifndef GPUSHIM_CUDA_INTEGERS_H
#define GPUSHIM_CUDA_INTEGERS_H

/* The place of the set bit that has `below` others under it, which must exist. */
GPUSHIM__WRAP unsigned gpushim__nth_bit(unsigned __bits, unsigned __below)
{
    unsigned __place = 0;
#pragma unroll
    for (unsigned __step = 16; __step > 0; __step /= 2) {
        unsigned __under = __builtin_popcount(__bits & ((1u << (__place + __step)) - 1));
        __place += __under <= __below ? __step : 0;
    }
    return __place;
}

GPUSHIM__WRAP unsigned __fns(unsigned __mask, unsigned __base, int __offset)
{
    __base %= 32;
    if (__offset == 0)
        return __mask >> __base & 1 ? __base : ~0u;
    bool __up = __offset > 0;
    unsigned __ahead = __mask & (__up ? ~0u << __base : ~0u >> (31 - __base));
    unsigned __count = __builtin_popcount(__ahead);
    unsigned __below = __up ? __offset - 1u : __count + __offset;
    return __below < __count ? gpushim__nth_bit(__ahead, __below) : ~0u;
}

GPUSHIM__WRAP unsigned __byte_perm(unsigned __x, unsigned __y, unsigned __selectors)
{
    unsigned __result = 0;
#pragma unroll
    for (unsigned __byte = 0; __byte < 4; __byte++) {
        unsigned __from = __selectors >> 4 * __byte, __word = __from & 4 ? __y : __x;
        __result |= (__word >> 8 * (__from & 3) & 0xff) << 8 * __byte;
    }
    return __result;
}

/* clang-format off */
#define GPUSHIM__XY_OF(type) (type __x, type __y)
#define GPUSHIM__FUNNEL (unsigned __low, unsigned __high, unsigned __shift)

GPUSHIM__IS(int, __popc, (unsigned __x), __builtin_popcount(__x))
GPUSHIM__IS(int, __popcll, (unsigned long long __x), __builtin_popcountll(__x))
GPUSHIM__IS(int, __clz, (int __x), __x ? __builtin_clz(__x) : 32)
GPUSHIM__IS(int, __clzll, (long long __x), __x ? __builtin_clzll(__x) : 64)
GPUSHIM__IS(int, __ffs, (int __x), __builtin_ffs(__x))
GPUSHIM__IS(int, __ffsll, (long long __x), __builtin_ffsll(__x))
GPUSHIM__IS(unsigned, __brev, (unsigned __x), __builtin_bitreverse32(__x))
GPUSHIM__IS(unsigned long long, __brevll, (unsigned long long __x), __builtin_bitreverse64(__x))

/* The shift wraps at 32, or with a `c` is clamped to it. */
GPUSHIM__IS(unsigned, __funnelshift_l, GPUSHIM__FUNNEL,
            __high << __shift % 32 | __low >> 1 >> (31 - __shift % 32))
GPUSHIM__IS(unsigned, __funnelshift_r, GPUSHIM__FUNNEL,
            __low >> __shift % 32 | __high << 1 << (31 - __shift % 32))
GPUSHIM__IS(unsigned, __funnelshift_lc, GPUSHIM__FUNNEL,
            __shift < 32 ? __funnelshift_l(__low, __high, __shift) : __low)
GPUSHIM__IS(unsigned, __funnelshift_rc, GPUSHIM__FUNNEL,
            __shift < 32 ? __funnelshift_r(__low, __high, __shift) : __high)

GPUSHIM__IS(unsigned, __umul24, GPUSHIM__XY_OF(unsigned), (__x & 0xffffff) * (__y & 0xffffff))
GPUSHIM__IS(int, __mul24, GPUSHIM__XY_OF(int),
            (unsigned)((int)((unsigned)__x << 8) >> 8) * (unsigned)((int)((unsigned)__y << 8) >> 8))
GPUSHIM__IS(int, __mulhi, GPUSHIM__XY_OF(int), (long long)__x * __y >> 32)
GPUSHIM__IS(unsigned, __umulhi, GPUSHIM__XY_OF(unsigned), (unsigned long long)__x * __y >> 32)
GPUSHIM__IS(long long, __mul64hi, GPUSHIM__XY_OF(long long), (__int128)__x * __y >> 64)
GPUSHIM__IS(unsigned long long, __umul64hi, GPUSHIM__XY_OF(unsigned long long),
            (unsigned __int128)__x * __y >> 64)

/* Averages that cannot overflow, rounded down or with an `r` up. */
GPUSHIM__IS(int, __hadd, GPUSHIM__XY_OF(int), (__x & __y) + ((__x ^ __y) >> 1))
GPUSHIM__IS(int, __rhadd, GPUSHIM__XY_OF(int), (__x | __y) - ((__x ^ __y) >> 1))
GPUSHIM__IS(unsigned, __uhadd, GPUSHIM__XY_OF(unsigned), (__x & __y) + ((__x ^ __y) >> 1))
GPUSHIM__IS(unsigned, __urhadd, GPUSHIM__XY_OF(unsigned), (__x | __y) - ((__x ^ __y) >> 1))

GPUSHIM__IS(unsigned, __sad, (int __x, int __y, unsigned __sum),
            __sum + __builtin_elementwise_max(__x, __y) - __builtin_elementwise_min(__x, __y))
GPUSHIM__IS(unsigned, __usad, (unsigned __x, unsigned __y, unsigned __sum),
            __sum + __builtin_elementwise_max(__x, __y) - __builtin_elementwise_min(__x, __y))

/* Dot products, of vectors and of the same bits as words. */
#define GPUSHIM__DOT(name, word, left, right, terms)                                               \
    GPUSHIM__IS(word, name, (left __a, right __b, word __sum), (unsigned)__sum + (terms))          \
    GPUSHIM__IS(word, name, (word __a, word __b, word __sum),                                      \
                name(__builtin_bit_cast(left, __a), __builtin_bit_cast(right, __b), __sum))
#define GPUSHIM__DOTS(word, bytes, shorts)                                                         \
    GPUSHIM__DOT(__dp4a, word, bytes, bytes,                                                       \
                 __a.x * __b.x + __a.y * __b.y + __a.z * __b.z + __a.w * __b.w)                    \
    GPUSHIM__DOT(__dp2a_lo, word, shorts, bytes, __a.x * __b.x + __a.y * __b.y)                    \
    GPUSHIM__DOT(__dp2a_hi, word, shorts, bytes, __a.x * __b.z + __a.y * __b.w)
GPUSHIM__DOTS(int, char4, short2)
GPUSHIM__DOTS(unsigned, uchar4, ushort2)
/* clang-format on */

#undef GPUSHIM__XY_OF
#undef GPUSHIM__FUNNEL
#undef GPUSHIM__DOT
#undef GPUSHIM__DOTS

#endif
