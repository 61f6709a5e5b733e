/* nvcuda::wmma, a warp's products of small matrices, in the shapes and types of compute capability
 * 8.0. gpushim_cuda/fragments.h has the layouts. */
#ifndef GPUSHIM_CUDA_MMA_H
#define GPUSHIM_CUDA_MMA_H

#pragma GCC system_header

#include "cuda_bf16.h"

#define __CUDA_MMA_H__

#if defined __cplusplus && defined __CUDA__
#include "gpushim_cuda/fragments.h"

namespace nvcuda
{
namespace wmma
{

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision
{
struct tf32;
}

namespace experimental
{
namespace precision
{
struct u4;
struct s4;
struct b1;
} // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
} // namespace experimental

/* To nearest, with ties away from zero. */
GPUSHIM__WRAP float __float_to_tf32(float __x)
{
    unsigned __bits = __x != __x ? 0x7fffffff : __builtin_bit_cast(unsigned, __x) + 0x1000;
    return __builtin_bit_cast(float, __bits >> 13 << 13);
}

/* ---- Elements and fragments ------------------------------------------------------------------ */

/* clang-format off */
template <class GpushimT> struct helper_traits {
    typedef GpushimT element_type, storage_element_type, fill_argument_type;
};
#define GPUSHIM__STORED_AS(type, storage)                                                          \
    template <> struct helper_traits<type> {                                                       \
        typedef type element_type;                                                                 \
        typedef storage storage_element_type, fill_argument_type;                                  \
    };
GPUSHIM__STORED_AS(precision::tf32, float)
GPUSHIM__STORED_AS(experimental::precision::u4, unsigned)
GPUSHIM__STORED_AS(experimental::precision::s4, int)
GPUSHIM__STORED_AS(experimental::precision::b1, unsigned)

/* An operand's element: its width, the k of its shapes, and what a pointer to a matrix is to. */
template <class GpushimT> struct __element;
#define GPUSHIM__ELEMENT(type, bits, k, in_memory, code)                                           \
    template <> struct __element<type> {                                                           \
        enum { __bits = bits, __k = k, __code = code };                                            \
        typedef in_memory __in_memory;                                                             \
    };
GPUSHIM__ELEMENT(__half,                      16,  16, __half,        GPUSHIM__F16)
GPUSHIM__ELEMENT(__nv_bfloat16,               16,  16, __nv_bfloat16, GPUSHIM__BF16)
GPUSHIM__ELEMENT(precision::tf32,             32,   8, float,         GPUSHIM__TF32)
GPUSHIM__ELEMENT(double,                      64,   4, double,        -1)
GPUSHIM__ELEMENT(signed char,                  8,  16, signed char,   GPUSHIM__S8)
GPUSHIM__ELEMENT(unsigned char,                8,  16, unsigned char, GPUSHIM__U8)
GPUSHIM__ELEMENT(experimental::precision::s4,  4,  32, void,          GPUSHIM__S4)
GPUSHIM__ELEMENT(experimental::precision::u4,  4,  32, void,          GPUSHIM__U4)
GPUSHIM__ELEMENT(experimental::precision::b1,  1, 128, void,          GPUSHIM__BITS_XOR)
/* clang-format on */

template <class GpushimT, int GpushimSize, int GpushimStored = GpushimSize>
struct __align__(8) __frag_base {
    enum { num_elements = GpushimSize };
    enum { num_storage_elements = GpushimStored };
    typedef GpushimT element_type;
    typedef typename helper_traits<GpushimT>::storage_element_type storage_element_type;
    storage_element_type x[num_storage_elements];
};

constexpr bool __is_shape(int __m, int __n, int __k)
{
    return __k == 16  ? __m * __n == 256 && __m >= 8 && __n >= 8
           : __k == 8 ? __m == 16 && __n == 16
                      : __m == 8 && __n == 8 && (__k == 4 || __k == 32 || __k == 128);
}

/* A lane has 16 halves whatever the shape, and so may have each several times. */
template <class GpushimUse, int GpushimM, int GpushimN, int GpushimK, class GpushimT,
          class GpushimLayout>
struct __layout {
    static constexpr bool __is_a = __is_same(GpushimUse, matrix_a);
    static constexpr bool __along_k = __is_a == __is_same(GpushimLayout, row_major);
    static constexpr int __bits = __element<GpushimT>::__bits,
                         __lines = __is_a ? GpushimM : GpushimN;
    static constexpr int __distinct = __lines * GpushimK / 32;
    static constexpr int __size = __is_same(GpushimT, __half) ? 16 : __distinct;
    typedef gpushim__operand<__lines, (__bits == 64 ? 1 : GpushimK * __bits / 128),
                             __is_a == (GpushimM >= GpushimN)>
        __operand;
    typedef __frag_base<GpushimT, __size, (__bits < 8 ? 1 : __size)> __base;

    static_assert((__is_a || __is_same(GpushimUse, matrix_b)) &&
                      __is_shape(GpushimM, GpushimN, GpushimK) &&
                      GpushimK == __element<GpushimT>::__k,
                  "wmma has no fragment of this shape and type");
    static_assert((__is_same(GpushimLayout, row_major) || __is_same(GpushimLayout, col_major)) &&
                      (__along_k || __bits >= 8),
                  "wmma has no fragment of this type with this layout");
};

template <int GpushimM, int GpushimN, int GpushimK, class GpushimT, class GpushimLayout>
struct __layout<accumulator, GpushimM, GpushimN, GpushimK, GpushimT, GpushimLayout> {
    typedef __frag_base<GpushimT, GpushimM * GpushimN / 32> __base;

    static_assert(__is_shape(GpushimM, GpushimN, GpushimK) && __is_same(GpushimLayout, void) &&
                      (__is_same(GpushimT, __half)  ? GpushimK == 16
                       : __is_same(GpushimT, float) ? GpushimK == 16 || GpushimK == 8
                       : __is_same(GpushimT, int)   ? GpushimK >= 16
                                                    : __is_same(GpushimT, double) && GpushimK == 4),
                  "wmma has no accumulator of this shape and type");
};

template <class GpushimUse, int GpushimM, int GpushimN, int GpushimK, class GpushimT,
          class GpushimLayout = void>
class fragment
    : public __layout<GpushimUse, GpushimM, GpushimN, GpushimK, GpushimT, GpushimLayout>::__base
{
};

#define GPUSHIM__MNK int GpushimM, int GpushimN, int GpushimK
#define GPUSHIM__FRAGMENT(use, ...) fragment<use, GpushimM, GpushimN, GpushimK, __VA_ARGS__>

/* ---- Filling, loading and storing ------------------------------------------------------------ */

template <class GpushimT, int GpushimSize>
GPUSHIM__WRAP void
fill_fragment(__frag_base<GpushimT, GpushimSize> &__fragment,
              const typename helper_traits<GpushimT>::fill_argument_type &__value)
{
    const auto __copy = __value;
    GPUSHIM__FOR_EACH(__i, GpushimSize)
    {
        __fragment.x[__i] = __copy;
    }
}

/* Elements of under a byte share one word. */
template <class GpushimT, int GpushimSize,
          typename std::enable_if<(GpushimSize > 1), int>::type = 0>
GPUSHIM__WRAP void
fill_fragment(__frag_base<GpushimT, GpushimSize, 1> &__fragment,
              const typename helper_traits<GpushimT>::fill_argument_type &__value)
{
    constexpr unsigned __one = (1u << 32 / GpushimSize) - 1;
    __fragment.x[0] = (__value & __one) * (~0u / __one);
}

template <class GpushimLayout, class GpushimValue>
GPUSHIM__WRAP void __load_operand(GpushimValue *__x, const void *__start, size_t __stride,
                                  std::true_type /* by rows */)
{
    typedef typename GpushimLayout::__operand __operand;
    unsigned __words[__operand::__tiles];
    __operand::template __load_rows<GpushimLayout::__along_k>(__words, __start,
                                                              __stride * GpushimLayout::__bits / 8);
    GPUSHIM__FOR_EACH(__copy, GpushimLayout::__size / GpushimLayout::__distinct)
    {
        __builtin_memcpy((char *)__x + __copy * sizeof __words, __words, sizeof __words);
    }
}

template <class GpushimLayout, class GpushimValue>
GPUSHIM__WRAP void __load_operand(GpushimValue *__x, const GpushimValue *__start, size_t __stride,
                                  std::false_type)
{
    GpushimLayout::__operand::template __load_each<(GpushimLayout::__bits + 31) /
                                                   GpushimLayout::__bits>(
        __x, __start, GpushimLayout::__along_k ? __stride : 1,
        GpushimLayout::__along_k ? 1 : __stride);
}

template <class GpushimUse, GPUSHIM__MNK, class GpushimT, class GpushimLayout>
GPUSHIM__WRAP void
load_matrix_sync(GPUSHIM__FRAGMENT(GpushimUse, GpushimT, GpushimLayout) & __fragment,
                 const typename __element<GpushimT>::__in_memory *__start, unsigned __stride)
{
    typedef __layout<GpushimUse, GpushimM, GpushimN, GpushimK, GpushimT, GpushimLayout> __is;
    constexpr bool __by_rows = __is::__bits == 16 || (__is::__along_k && __is::__bits < 64);
    __load_operand<__is>(__fragment.x, __start, __stride,
                         std::integral_constant<bool, __by_rows>());
}

template <GPUSHIM__MNK, class GpushimT>
GPUSHIM__WRAP void load_matrix_sync(GPUSHIM__FRAGMENT(accumulator, GpushimT) & __fragment,
                                    const typename helper_traits<GpushimT>::element_type *__start,
                                    unsigned __stride, layout_t __order)
{
    unsigned __lane = gpushim__meet();
    GPUSHIM__FOR_EACH(__i, GpushimM * GpushimN / 32)
    {
        __fragment.x[__i] = __start[gpushim__accumulator_offset<GpushimM, GpushimN>(
            __lane, __i, __stride, __order == mem_row_major)];
    }
    gpushim__meet();
}

template <GPUSHIM__MNK, class GpushimT>
GPUSHIM__WRAP void store_matrix_sync(typename helper_traits<GpushimT>::element_type *__start,
                                     const GPUSHIM__FRAGMENT(accumulator, GpushimT) & __fragment,
                                     unsigned __stride, layout_t __order)
{
    unsigned __lane = gpushim__meet();
    GPUSHIM__FOR_EACH(__i, GpushimM * GpushimN / 32)
    {
        __start[gpushim__accumulator_offset<GpushimM, GpushimN>(
            __lane, __i, __stride, __order == mem_row_major)] = __fragment.x[__i];
    }
    gpushim__meet();
}

/* ---- Products: D = A B + C ------------------------------------------------------------------- */

#define GPUSHIM__ORDERS class GpushimOrderA, class GpushimOrderB
#define GPUSHIM__OPERANDS(of_d, of_a_and_b, of_c)                                                  \
    GPUSHIM__FRAGMENT(accumulator, of_d) & __d,                                                    \
        const GPUSHIM__FRAGMENT(matrix_a, of_a_and_b, GpushimOrderA) & __a,                        \
        const GPUSHIM__FRAGMENT(matrix_b, of_a_and_b, GpushimOrderB) & __b,                        \
        const GPUSHIM__FRAGMENT(accumulator, of_c) & __c

template <GPUSHIM__MNK, class GpushimD, class GpushimT, class GpushimC, GPUSHIM__ORDERS>
GPUSHIM__WRAP void mma_sync(GPUSHIM__OPERANDS(GpushimD, GpushimT, GpushimC))
{
    static_assert(__is_same(GpushimT, __half)
                      ? !__is_same(GpushimD, int) && !__is_same(GpushimC, int)
                      : __element<GpushimT>::__bits >= 16 && __is_same(GpushimD, float) &&
                            __is_same(GpushimC, float),
                  "wmma has no product of these types");
    unsigned __sums[8];
    GPUSHIM__FOR_EACH(__i, 8)
    {
        __sums[__i] = gpushim__to_accumulator(__c.x[__i]);
    }
    gpushim__multiply<GpushimM, GpushimN, 2, __element<GpushimT>::__code>(__sums, __a.x, __b.x);
    GPUSHIM__FOR_EACH(__i, 8)
    {
        gpushim__from_accumulator(__d.x[__i], __sums[__i]);
    }
}

/* A product alone never overflows, so only its sum with C can. */
template <int GpushimElement, GPUSHIM__MNK, class GpushimT, GPUSHIM__ORDERS>
GPUSHIM__WRAP void __multiply_integers(GPUSHIM__OPERANDS(int, GpushimT, int), bool __saturates)
{
    unsigned __products[8] = {};
    gpushim__multiply<GpushimM, GpushimN, 1, GpushimElement>(__products, __a.x, __b.x);
    GPUSHIM__FOR_EACH(__i, GpushimM * GpushimN / 32)
    {
        int __product = (int)__products[__i], __old = __c.x[__i];
        __d.x[__i] = __saturates ? __builtin_elementwise_add_sat(__old, __product)
                                 : (int)(__products[__i] + __old);
    }
}

template <GPUSHIM__MNK, class GpushimT, GPUSHIM__ORDERS>
GPUSHIM__WRAP void mma_sync(GPUSHIM__OPERANDS(int, GpushimT, int), bool __saturates = false)
{
    static_assert(__element<GpushimT>::__bits == 8 || __element<GpushimT>::__bits == 4,
                  "wmma has no product of these types");
    __multiply_integers<__element<GpushimT>::__code>(__d, __a, __b, __c, __saturates);
}

template <GPUSHIM__MNK, GPUSHIM__ORDERS>
GPUSHIM__WRAP void bmma_sync(GPUSHIM__OPERANDS(int, experimental::precision::b1, int),
                             experimental::bmmaBitOp __op = experimental::bmmaBitOpXOR,
                             experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC)
{
    if (__op == experimental::bmmaBitOpXOR)
        __multiply_integers<GPUSHIM__BITS_XOR>(__d, __a, __b, __c, false);
    else
        __multiply_integers<GPUSHIM__BITS_AND>(__d, __a, __b, __c, false);
}

template <GPUSHIM__MNK, GPUSHIM__ORDERS>
GPUSHIM__WRAP void mma_sync(GPUSHIM__OPERANDS(double, double, double))
{
    auto __sums = GPUSHIM__DO(32, mma_f64)(~0u, __a.x[0], __b.x[0], __c.x[0], __c.x[1]);
    __d.x[0] = __sums.__0;
    __d.x[1] = __sums.__1;
}

#undef GPUSHIM__STORED_AS
#undef GPUSHIM__ELEMENT
#undef GPUSHIM__MNK
#undef GPUSHIM__FRAGMENT
#undef GPUSHIM__ORDERS
#undef GPUSHIM__OPERANDS

} // namespace wmma
} // namespace nvcuda

#endif
#endif
