/* The kernel API as the host's compiler sees it: code for the thread engine, and each kernel's
 * descriptor and launcher. Include <gpushim/kernel.h>, which documents it. */
#ifndef GPUSHIM_DETAIL_CPU_H
#define GPUSHIM_DETAIL_CPU_H

#include "abi.h"
#include "params.h"

#define GPUSHIM_FN static inline __attribute__((unused))
#define GPUSHIM__SITE __FILE__ ":" GPUSHIM__TEXT(__LINE__)

#ifdef __cplusplus
#define GPUSHIM__EXTERN extern "C"
#else
#define GPUSHIM__EXTERN extern
#endif

/* ---- Kernels --------------------------------------------------------------------------------- */

#define GPUSHIM__LAUNCHER(...)                                                                     \
    gpushim_status GPUSHIM__NAME(gpushim__launch_, __VA_ARGS__)(                                   \
        size_t gpushim__config_size, gpushim_stream *gpushim__stream,                              \
        const gpushim_config *gpushim__config GPUSHIM__COMMA(__VA_ARGS__)                          \
            GPUSHIM__EACH(GPUSHIM__PARAM, , __VA_ARGS__))

#define GPUSHIM__ARG_ADDRESS(n, type, name) (const void *)(uintptr_t)&name
#define GPUSHIM__ARG_VALUE(n, type, name) *(__typeof__(type) *)gpushim__end[-n]
#define GPUSHIM__ARG_LAYOUT(n, type, name) {sizeof(type), __alignof__(type), #type, #name}

/* gpushim-cc finds a file's kernels by these names in its preprocessed text, and defines them. */
#ifdef GPUSHIM__CC
#define GPUSHIM__DECLARE_CODE(name)                                                                \
    GPUSHIM__EXTERN const struct gpushim__code gpushim__code_##name                                \
        __attribute__((visibility("hidden")));
#define GPUSHIM__CODE(name) &gpushim__code_##name
#else
#define GPUSHIM__DECLARE_CODE(name)
#define GPUSHIM__CODE(name) NULL
#endif

#define GPUSHIM_KERNEL_DECLARE(...) GPUSHIM__EXTERN GPUSHIM__LAUNCHER(__VA_ARGS__)
#define GPUSHIM_KERNEL(...) GPUSHIM__KERNEL(GPUSHIM__FIRST(__VA_ARGS__, ~), __VA_ARGS__)
#define GPUSHIM__KERNEL(name, ...) GPUSHIM__KERNEL_(name, __VA_ARGS__)

/* The launcher is protected: other modules can call it, but none can stand in for it, so two
 * libraries that each have a kernel of one name each launch their own. */
/* clang-format off */
#define GPUSHIM__KERNEL_(name, ...)                                                                \
    static GPUSHIM__BODY(__VA_ARGS__);                                                             \
    static void gpushim__entry_##name(void *const *gpushim__args,                                  \
                                      const struct gpushim__thread *gpushim__first)                \
    {                                                                                              \
        void *const *gpushim__end = gpushim__args + GPUSHIM__COUNT(__VA_ARGS__);                   \
        (void)gpushim__end;                                                                        \
        (void)gpushim__first;                                                                      \
        gpushim_kernel_##name(GPUSHIM__EACH(GPUSHIM__ARG_VALUE, , __VA_ARGS__));                   \
    }                                                                                              \
    static const struct gpushim__param gpushim__params_##name[] = {                                \
        GPUSHIM__EACH(GPUSHIM__ARG_LAYOUT, , __VA_ARGS__) GPUSHIM__COMMA(__VA_ARGS__) {0, 0, 0, 0}};     \
    GPUSHIM__DECLARE_CODE(name)                                                                    \
    static struct gpushim__kernel gpushim__kernel_##name = {                                       \
        GPUSHIM__ABI, GPUSHIM__COUNT(__VA_ARGS__), #name, gpushim__params_##name,                  \
        gpushim__entry_##name, GPUSHIM__CODE(name), NULL, NULL, NULL, 0};                                         \
    __attribute__((constructor(101))) static void gpushim__load_##name(void)                       \
    {                                                                                              \
        gpushim__register(&gpushim__kernel_##name);                                                \
    }                                                                                              \
    __attribute__((destructor(101))) static void gpushim__unload_##name(void)                      \
    {                                                                                              \
        gpushim__unregister(&gpushim__kernel_##name);                                              \
    }                                                                                              \
    GPUSHIM__EXTERN __attribute__((visibility("protected"))) GPUSHIM__LAUNCHER(__VA_ARGS__);       \
    GPUSHIM__LAUNCHER(__VA_ARGS__)                                                                 \
    {                                                                                              \
        const void *gpushim__args[] = {GPUSHIM__EACH(GPUSHIM__ARG_ADDRESS, NULL, __VA_ARGS__)};    \
        return gpushim__enqueue(&gpushim__kernel_##name, gpushim__stream, gpushim__config,         \
                                gpushim__config_size, gpushim__args);                              \
    }                                                                                              \
    static GPUSHIM__BODY(__VA_ARGS__)
/* clang-format on */

/* ---- Indices and memory ---------------------------------------------------------------------- */

GPUSHIM_FN gpushim_dim3 gpushim_thread_idx(void)
{
    return gpushim__self->idx;
}

GPUSHIM_FN gpushim_dim3 gpushim_block_idx(void)
{
    return gpushim__self->block->idx;
}

GPUSHIM_FN gpushim_dim3 gpushim_block_dim(void)
{
    return gpushim__self->block->dim;
}

GPUSHIM_FN gpushim_dim3 gpushim_grid_dim(void)
{
    return gpushim__self->block->grid;
}

GPUSHIM_FN void *gpushim_dynamic_shared(void)
{
    return gpushim__self->block->dynamic_shared;
}

#define GPUSHIM_SHARED(type, name, dims)                                                           \
    typedef __typeof__(type) gpushim__type_##name dims;                                            \
    static const struct gpushim__shared_array gpushim__array_##name = {                            \
        sizeof(gpushim__type_##name), __alignof__(gpushim__type_##name), GPUSHIM__SITE};           \
    __typeof__(&(*(gpushim__type_##name *)0)[0]) const name =                                      \
        (__typeof__(&(*(gpushim__type_##name *)0)[0]))gpushim__shared(&gpushim__array_##name)

#define gpushim_ldg(...) ((void)0, *(__VA_ARGS__))

GPUSHIM_FN float gpushim_rsqrtf(float value)
{
    return 1.0f / sqrtf(value);
}

/* ---- Waiting and faults ---------------------------------------------------------------------- */

#define gpushim_sync_threads() gpushim__barrier(GPUSHIM__SITE)
#define gpushim_sync_warp(mask) ((void)GPUSHIM__VOTE(GPUSHIM__SYNC_WARP, mask, 0))
#define gpushim_fence() gpushim__fence()
#define gpushim_yield() gpushim__yield()
#define gpushim_trap() (gpushim__trap_here(__FILE__, __LINE__, NULL), __builtin_trap())

GPUSHIM_FN void gpushim__trap_here(const char *file, unsigned line, const char *assertion)
{
    gpushim_dim3 idx = gpushim_thread_idx(), dim = gpushim_block_dim();
    gpushim__trap(file, line, assertion, (idx.z * dim.y + idx.y) * dim.x + idx.x);
}

/* glibc's assert() calls __assert_fail. Renaming that makes a failure in a kernel a fault, as on a
 * GPU, whether <assert.h> comes before this header or after. On the host it does what it did. */
GPUSHIM__EXTERN __attribute__((noreturn)) void
gpushim__host_assert_fail(const char *, const char *, unsigned,
                          const char *) __asm__("__assert_fail");

#ifdef __cplusplus
extern "C" {
#endif
GPUSHIM_FN __attribute__((noreturn, nothrow)) void
gpushim__assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
#ifdef __cplusplus
    noexcept
#endif
{
    gpushim__trap_here(file, line, assertion);
    gpushim__host_assert_fail(assertion, file, line, function);
}
#ifdef __cplusplus
}
#endif
#define __assert_fail gpushim__assert_fail

/* ---- Atomics and warps ----------------------------------------------------------------------- */

/* One function per type, picked by _Generic in C and by overloading in C++. */
/* clang-format off */
#ifdef __cplusplus
#define GPUSHIM__TYPED(name, tag) name
#define GPUSHIM__FOR_NUMBER(name, value) name
#else
#define GPUSHIM__TYPED(name, tag) name##_##tag
/* Picked through a pointer, so that `const` is kept and refused, as it is in C++. */
#define GPUSHIM__FOR_NUMBER(name, value)                                                           \
    _Generic((volatile __typeof__(value) *)0,                                                      \
        volatile int *: name##_i, volatile unsigned *: name##_u,                                   \
        volatile long *: name##_l, volatile unsigned long *: name##_ul,                            \
        volatile long long *: name##_ll, volatile unsigned long long *: name##_ull,                \
        volatile float *: name##_f, volatile double *: name##_d)
#endif

#define GPUSHIM__OPS(type, tag, width, number)                                                     \
    typedef union { type value; uint##width##_t bits; } gpushim__pun_##tag;                        \
    GPUSHIM_FN type GPUSHIM__TYPED(gpushim__update, tag)(                                          \
        enum gpushim__atomic_op op, volatile type *word, type expected, type value)                \
    {                                                                                              \
        gpushim__pun_##tag given = {value}, old = {expected};                                      \
        old.bits = gpushim__atomic##width(word, op, number, given.bits, old.bits);                 \
        return old.value;                                                                          \
    }                                                                                              \
    GPUSHIM_FN type GPUSHIM__TYPED(gpushim__shuffle, tag)(                                         \
        enum gpushim__warp_op op, uint32_t mask, type value, uint32_t operand, const char *site)   \
    {                                                                                              \
        gpushim__pun_##tag pun = {value};                                                          \
        pun.bits = (uint##width##_t)gpushim__warp(op, mask, pun.bits, operand, 32, site);          \
        return pun.value;                                                                          \
    }
GPUSHIM__OPS(int, i, 32, GPUSHIM__SIGNED)
GPUSHIM__OPS(unsigned, u, 32, GPUSHIM__UNSIGNED)
GPUSHIM__OPS(long, l, 64, GPUSHIM__SIGNED)
GPUSHIM__OPS(unsigned long, ul, 64, GPUSHIM__UNSIGNED)
GPUSHIM__OPS(long long, ll, 64, GPUSHIM__SIGNED)
GPUSHIM__OPS(unsigned long long, ull, 64, GPUSHIM__UNSIGNED)
GPUSHIM__OPS(float, f, 32, GPUSHIM__REAL)
GPUSHIM__OPS(double, d, 64, GPUSHIM__REAL)

#define GPUSHIM__ON_NUMBER(op, p, v) GPUSHIM__FOR_NUMBER(gpushim__update, *(p))(op, p, 0, v)
/* Only an integer has a complement. */
#define GPUSHIM__ON_INTEGER(op, p, v)                                                              \
    ((void)(__typeof__(~*(p)))0, GPUSHIM__ON_NUMBER(op, p, v))
#define GPUSHIM__SHUFFLE(op, mask, v, operand)                                                     \
    GPUSHIM__FOR_NUMBER(gpushim__shuffle, (v) + 0)(op, mask, v, (uint32_t)(operand), GPUSHIM__SITE)
#define GPUSHIM__VOTE(op, mask, p) gpushim__vote(op, mask, p, GPUSHIM__SITE)
/* clang-format on */

/* The predicate is an int, as CUDA's is. */
GPUSHIM_FN unsigned gpushim__vote(enum gpushim__warp_op op, uint32_t mask, int predicate,
                                  const char *site)
{
    return (unsigned)gpushim__warp(op, mask, predicate != 0, 0, 32, site);
}

#define gpushim_atomic_add(p, v) GPUSHIM__ON_NUMBER(GPUSHIM__ADD, p, v)
#define gpushim_atomic_sub(p, v) GPUSHIM__ON_NUMBER(GPUSHIM__SUB, p, v)
#define gpushim_atomic_exch(p, v) GPUSHIM__ON_NUMBER(GPUSHIM__EXCH, p, v)
#define gpushim_atomic_min(p, v) GPUSHIM__ON_NUMBER(GPUSHIM__MIN, p, v)
#define gpushim_atomic_max(p, v) GPUSHIM__ON_NUMBER(GPUSHIM__MAX, p, v)
#define gpushim_atomic_and(p, v) GPUSHIM__ON_INTEGER(GPUSHIM__AND, p, v)
#define gpushim_atomic_or(p, v) GPUSHIM__ON_INTEGER(GPUSHIM__OR, p, v)
#define gpushim_atomic_xor(p, v) GPUSHIM__ON_INTEGER(GPUSHIM__XOR, p, v)
#define gpushim_atomic_inc(p, v) GPUSHIM__ON_INTEGER(GPUSHIM__INC, p, v)
#define gpushim_atomic_dec(p, v) GPUSHIM__ON_INTEGER(GPUSHIM__DEC, p, v)
#define gpushim_atomic_cas(p, expected, v)                                                         \
    GPUSHIM__FOR_NUMBER(gpushim__update, *(p))(GPUSHIM__CAS, p, expected, v)

#define gpushim_shfl(mask, v, lane) GPUSHIM__SHUFFLE(GPUSHIM__SHFL, mask, v, lane)
#define gpushim_shfl_up(mask, v, delta) GPUSHIM__SHUFFLE(GPUSHIM__SHFL_UP, mask, v, delta)
#define gpushim_shfl_down(mask, v, delta) GPUSHIM__SHUFFLE(GPUSHIM__SHFL_DOWN, mask, v, delta)
#define gpushim_shfl_xor(mask, v, bits) GPUSHIM__SHUFFLE(GPUSHIM__SHFL_XOR, mask, v, bits)

#define gpushim_ballot(mask, p) GPUSHIM__VOTE(GPUSHIM__BALLOT, mask, p)
#define gpushim_any(mask, p) (GPUSHIM__VOTE(GPUSHIM__ANY, mask, p) != 0)
#define gpushim_all(mask, p) (GPUSHIM__VOTE(GPUSHIM__ALL, mask, p) != 0)

#endif
