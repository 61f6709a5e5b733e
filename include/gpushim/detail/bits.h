/* Operations on the bits of 32- and 64-bit integers. Include <gpushim/kernel.h>, which documents
 * them. Each function takes its operand's size, which is a constant once it is inlined. */
#ifndef GPUSHIM_DETAIL_BITS_H
#define GPUSHIM_DETAIL_BITS_H

#if GPUSHIM_CUDA

GPUSHIM_FN int gpushim__popc(uint64_t bits, size_t size)
{
    return size == 8 ? __popcll(bits) : __popc((unsigned)bits);
}

GPUSHIM_FN int gpushim__clz(uint64_t bits, size_t size)
{
    return size == 8 ? __clzll((long long)bits) : __clz((int)bits);
}

GPUSHIM_FN int gpushim__ffs(uint64_t bits, size_t size)
{
    return size == 8 ? __ffsll((long long)bits) : __ffs((int)bits);
}

GPUSHIM_FN uint64_t gpushim__brev(uint64_t bits, size_t size)
{
    return size == 8 ? __brevll(bits) : __brev((unsigned)bits);
}

GPUSHIM_FN uint64_t gpushim__mulhi(uint64_t left, uint64_t right, size_t size, int is_signed)
{
    if (size == 8)
        return is_signed ? (uint64_t)__mul64hi((long long)left, (long long)right)
                         : __umul64hi(left, right);
    return is_signed ? (unsigned)__mulhi((int)left, (int)right)
                     : __umulhi((unsigned)left, (unsigned)right);
}

#else

GPUSHIM_FN int gpushim__popc(uint64_t bits, size_t size)
{
    return size == 8 ? __builtin_popcountll(bits) : __builtin_popcount((unsigned)bits);
}

GPUSHIM_FN int gpushim__clz(uint64_t bits, size_t size)
{
    if (size == 8)
        return bits ? __builtin_clzll(bits) : 64;
    return (unsigned)bits ? __builtin_clz((unsigned)bits) : 32;
}

GPUSHIM_FN int gpushim__ffs(uint64_t bits, size_t size)
{
    return size == 8 ? __builtin_ffsll((long long)bits) : __builtin_ffs((int)bits);
}

GPUSHIM_FN uint64_t gpushim__brev(uint64_t bits, size_t size)
{
#ifdef __clang__
    return size == 8 ? __builtin_bitreverse64(bits) : __builtin_bitreverse32((unsigned)bits);
#else
    bits = (bits >> 1 & 0x5555555555555555) | (bits & 0x5555555555555555) << 1;
    bits = (bits >> 2 & 0x3333333333333333) | (bits & 0x3333333333333333) << 2;
    bits = (bits >> 4 & 0x0f0f0f0f0f0f0f0f) | (bits & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(bits) >> (64 - 8 * size);
#endif
}

GPUSHIM_FN uint64_t gpushim__mulhi(uint64_t left, uint64_t right, size_t size, int is_signed)
{
    if (size == 8)
        return __extension__(is_signed ? (uint64_t)((__int128)(int64_t)left * (int64_t)right >> 64)
                                       : (uint64_t)((unsigned __int128)left * right >> 64));
    return is_signed ? (uint64_t)((int64_t)(int)left * (int)right) >> 32
                     : (uint64_t)(unsigned)left * (unsigned)right >> 32;
}

#endif

/* Only an integer has a complement, and it is at least an int. */
#define GPUSHIM__ON_BITS(function, x) function(GPUSHIM__CAST(uint64_t, x), sizeof(~(x)))
#define gpushim_popc(x) GPUSHIM__ON_BITS(gpushim__popc, x)
#define gpushim_clz(x) GPUSHIM__ON_BITS(gpushim__clz, x)
#define gpushim_ffs(x) GPUSHIM__ON_BITS(gpushim__ffs, x)
#define gpushim_brev(x) GPUSHIM__CAST(GPUSHIM__TYPE_OF(~(x)), GPUSHIM__ON_BITS(gpushim__brev, x))
#define gpushim_mulhi(a, b) GPUSHIM__MULHI(GPUSHIM__TYPE_OF(1 ? ~(a) : ~(b)), a, b)
#define GPUSHIM__MULHI(type, a, b)                                                                 \
    GPUSHIM__CAST(type,                                                                            \
                  gpushim__mulhi(GPUSHIM__CAST(uint64_t, GPUSHIM__CAST(type, a)),                  \
                                 GPUSHIM__CAST(uint64_t, GPUSHIM__CAST(type, b)), sizeof(type),    \
                                 GPUSHIM__CAST(type, -1) < GPUSHIM__CAST(type, 1)))

#endif
