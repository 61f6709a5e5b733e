/* The part of the kernel API that is written once, on top of what each compiler's side supplies.
 * Include <gpushim/kernel.h>, which documents it. */
#ifndef GPUSHIM_DETAIL_PORTABLE_H
#define GPUSHIM_DETAIL_PORTABLE_H

/* ---- Indices --------------------------------------------------------------------------------- */

GPUSHIM_FN unsigned gpushim__rank_in_block(void)
{
    return (gpushim_thread_idx().z * gpushim_block_dim().y + gpushim_thread_idx().y) *
               gpushim_block_dim().x +
           gpushim_thread_idx().x;
}

GPUSHIM_FN uint64_t gpushim_thread_rank(void)
{
    return gpushim__rank_in_block();
}

GPUSHIM_FN uint64_t gpushim_block_rank(void)
{
    return ((uint64_t)gpushim_block_idx().z * gpushim_grid_dim().y + gpushim_block_idx().y) *
               gpushim_grid_dim().x +
           gpushim_block_idx().x;
}

GPUSHIM_FN uint64_t gpushim_global_rank(void)
{
    return (gpushim_global_idx().z * gpushim_global_dim().y + gpushim_global_idx().y) *
               gpushim_global_dim().x +
           gpushim_global_idx().x;
}

GPUSHIM_FN unsigned gpushim_lane(void)
{
    return gpushim__rank_in_block() % 32;
}

GPUSHIM_FN unsigned gpushim_warp(void)
{
    return gpushim__rank_in_block() / 32;
}

#define gpushim_is_on_gpu() GPUSHIM_CUDA

/* ---- Values as bits -------------------------------------------------------------------------- */

/* clang-format off */
#ifdef __cplusplus

template <class GpushimIndices>
GPUSHIM_FN auto gpushim_axis(GpushimIndices indices, int axis) -> decltype(+indices.x)
{
    return axis == 0 ? indices.x : axis == 1 ? indices.y : indices.z;
}

/* The type without const and volatile. */
template <class GpushimType> struct gpushim__unqualified;
template <class GpushimType> struct gpushim__unqualified<const volatile GpushimType> { typedef GpushimType type; };
template <class GpushimType> using gpushim__plain = typename gpushim__unqualified<const volatile GpushimType>::type;

/* As many of the first bytes as both have. */
template <class GpushimTo, class GpushimFrom> GPUSHIM_FN GpushimTo gpushim__cast(GpushimFrom from)
{
    GpushimTo to = {};
    GPUSHIM__MEMCPY(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class GpushimTo, class GpushimFrom> GPUSHIM_FN GpushimTo gpushim__bit_cast(GpushimFrom from)
{
    static_assert(sizeof(GpushimTo) == sizeof from, "gpushim_bit_cast needs types of one size");
    return gpushim__cast<GpushimTo>(from);
}

template <class GpushimValue> GPUSHIM_FN GpushimValue gpushim__from_bits(uint64_t bits, GpushimValue *)
{
    static_assert(sizeof(GpushimValue) <= sizeof bits, "the shared byte buffer takes scalars");
    return gpushim__cast<GpushimValue>(bits);
}

GPUSHIM_FN bool gpushim__from_bits(uint64_t bits, bool *)
{
    return bits != 0;
}

template <class GpushimValue> GPUSHIM_FN uint64_t gpushim__to_bits(GpushimValue value)
{
    static_assert(sizeof value <= sizeof(uint64_t), "the shared byte buffer takes scalars");
    return gpushim__cast<uint64_t>(value);
}

#define gpushim_bit_cast(type, ...) gpushim__bit_cast<gpushim__plain<type>>(__VA_ARGS__)
#define GPUSHIM__FROM_BITS(type, bits) gpushim__from_bits(bits, static_cast<gpushim__plain<type> *>(nullptr))
#define GPUSHIM__TO_BITS(type, value) gpushim__to_bits<gpushim__plain<type>>(value)
#define GPUSHIM__TYPE_OF(value) decltype(value)
#define GPUSHIM_PASS(first) (gpushim_pass{static_cast<unsigned>(first)})

#else

GPUSHIM_FN unsigned gpushim__axis(gpushim_dim3 indices, int axis)
{
    return axis == 0 ? indices.x : axis == 1 ? indices.y : indices.z;
}

GPUSHIM_FN size_t gpushim__wide_axis(gpushim_size3 indices, int axis)
{
    return axis == 0 ? indices.x : axis == 1 ? indices.y : indices.z;
}

#define gpushim_axis(indices, axis)                                                                \
    _Generic(indices, gpushim_dim3: gpushim__axis, gpushim_size3: gpushim__wide_axis)(indices, (int)(axis))

/* `value`, as a `from`, read as a `to` that is `relation` to it in size. */
#define GPUSHIM__PUN(to, relation, from, why, ...)                                                 \
    (((union {                                                                                     \
         __typeof__(from) gpushim__from;                                                           \
         __typeof__(to) gpushim__to;                                                               \
         _Static_assert(sizeof(to) relation sizeof(from), why);                                    \
     }){__VA_ARGS__}).gpushim__to)

#ifdef __clang__ /* inside a union it takes a compound literal, such as another cast, for a static one */
#define gpushim_bit_cast(type, ...) __builtin_bit_cast(type, (__VA_ARGS__))
#else
#define gpushim_bit_cast(type, ...)                                                                \
    GPUSHIM__PUN(type, ==, __typeof__(__VA_ARGS__), "gpushim_bit_cast needs types of one size", __VA_ARGS__)
#endif

/* Any byte but 0 is a true _Bool. */
GPUSHIM_FN uint64_t gpushim__truth_if(int is_bool, uint64_t bits)
{
    return is_bool ? bits != 0 : bits;
}

GPUSHIM_FN uint64_t gpushim__widen(const void *value, size_t size)
{
    uint64_t bits = 0;
    __builtin_memcpy(&bits, value, size);
    return bits;
}

#define GPUSHIM__FROM_BITS(type, bits)                                                             \
    GPUSHIM__PUN(type, <=, uint64_t, "the shared byte buffer takes scalars",                       \
                 gpushim__truth_if(__builtin_types_compatible_p(type, _Bool), bits))
#define GPUSHIM__TO_BITS(type, value)                                                              \
    gpushim__widen((GPUSHIM__PASSED(type)[1]){value}, ((void)GPUSHIM__FROM_BITS(type, 0), sizeof(type)))
#define GPUSHIM__TYPE_OF(value) __typeof__(value)
#define GPUSHIM_PASS(first) ((gpushim_pass){(unsigned)(first)})

#endif
/* clang-format on */

/* ---- The shared byte buffer. A copy of bytes is safe at any offset, on a GPU too. ------------ */

GPUSHIM_FN unsigned char *gpushim__shared_at(size_t offset, size_t size, const char *site)
{
#if GPUSHIM_CUDA
    (void)size, (void)site;
#else
    if (offset > gpushim_dynamic_shared_bytes() || size > gpushim_dynamic_shared_bytes() - offset)
        GPUSHIM__OVERRUN(site, offset, size);
#endif
    return (unsigned char *)gpushim_dynamic_shared() + offset;
}

GPUSHIM_FN uint64_t gpushim__shared_load(size_t offset, size_t size, const char *site)
{
    uint64_t bits = 0;
    GPUSHIM__MEMCPY(&bits, gpushim__shared_at(offset, size, site), size);
    return bits;
}

GPUSHIM_FN void gpushim__shared_store(size_t offset, size_t size, uint64_t bits, const char *site)
{
    GPUSHIM__MEMCPY(gpushim__shared_at(offset, size, site), &bits, size);
}

#define gpushim_shared_get(type, offset)                                                           \
    GPUSHIM__FROM_BITS(                                                                            \
        type, gpushim__shared_load(GPUSHIM__CAST(size_t, offset), sizeof(type), GPUSHIM__SITE))
#define gpushim_shared_set(type, offset, value)                                                    \
    gpushim__shared_store(GPUSHIM__CAST(size_t, offset), sizeof(type),                             \
                          GPUSHIM__TO_BITS(type, value), GPUSHIM__SITE)

/* ---- Reports --------------------------------------------------------------------------------- */

#ifdef NDEBUG
#define gpushim_assert(...) ((void)0)
#else
#define gpushim_assert(...) ((__VA_ARGS__) ? (void)0 : GPUSHIM__ASSERT_FAIL(#__VA_ARGS__))
#endif

#endif
