/* Atomics and fences. `combine` says what each operation means. Under GPUSHIM_ATOMICS=mutex that
 * runs under a lock. Otherwise a word in shared memory needs none, since its block has one pthread,
 * and any other word gets the CPU's own instruction, or a compare-and-swap around `combine`. */
#include "combining.h"
#include "lib/fork.h"

#include <math.h>
#include <string.h>

/* All that takes an update is inlined into the entry points, where its size is a constant. */
#define INLINE static inline __attribute__((always_inline))

struct update {
    enum gpushim__atomic_op op;
    enum gpushim__number number;
    unsigned bytes; /* 1, 2, 4 or 8 */
    bool shared;
    uint64_t value, expected;
};

union single {
    uint32_t bits;
    float value;
};

union wide {
    uint64_t bits;
    double value;
};

static float as_float(uint64_t bits)
{
    return (union single){(uint32_t)bits}.value;
}

static double as_double(uint64_t bits)
{
    return (union wide){bits}.value;
}

static float flushed(float value)
{
    return fpclassify(value) == FP_SUBNORMAL ? copysignf(0, value) : value;
}

/* A GPU adds floats in global memory with denormals flushed, and in shared memory without. */
INLINE uint64_t real_sum(struct update update, uint64_t old)
{
    if (update.bytes == 8) {
        double value = as_double(update.value);
        double sum = as_double(old) + (update.op == GPUSHIM__SUB ? -value : value);
        return (union wide){.value = sum}.bits;
    }
    float a = as_float(old),
          b = update.op == GPUSHIM__SUB ? -as_float(update.value) : as_float(update.value);
    float sum = update.shared ? a + b : flushed(flushed(a) + flushed(b));
    return (union single){.value = sum}.bits;
}

/* A number that sorts, as unsigned, the way the word does. It puts -0 below +0, as a GPU does. */
INLINE uint64_t sort_key(struct update update, uint64_t bits)
{
    uint64_t sign = UINT64_C(1) << (8 * update.bytes - 1);
    if (update.number == GPUSHIM__UNSIGNED)
        return bits;
    return update.number == GPUSHIM__REAL && bits & sign ? bits ^ (2 * sign - 1) : bits ^ sign;
}

INLINE bool is_nan(struct update update, uint64_t bits)
{
    return update.number == GPUSHIM__REAL &&
           (update.bytes == 8 ? isnan(as_double(bits)) : isnan(as_float(bits)));
}

/* As with fmin and fmax, a NaN loses to any number. */
INLINE uint64_t extreme(struct update update, uint64_t old)
{
    if (is_nan(update, update.value) || is_nan(update, old))
        return is_nan(update, update.value) ? old : update.value;
    bool lower = sort_key(update, update.value) < sort_key(update, old);
    return lower == (update.op == GPUSHIM__MIN) ? update.value : old;
}

INLINE uint64_t combine(struct update update, uint64_t old)
{
    bool real = update.number == GPUSHIM__REAL;
    switch (update.op) {
    case GPUSHIM__ADD:
        return real ? real_sum(update, old) : old + update.value;
    case GPUSHIM__SUB:
        return real ? real_sum(update, old) : old - update.value;
    case GPUSHIM__EXCH:
        return update.value;
    case GPUSHIM__MIN:
    case GPUSHIM__MAX:
        return extreme(update, old);
    case GPUSHIM__CAS:
        return old == update.expected ? update.value : old;
    case GPUSHIM__AND:
        return old & update.value;
    case GPUSHIM__OR:
        return old | update.value;
    case GPUSHIM__XOR:
        return old ^ update.value;
    case GPUSHIM__INC:
        return old >= update.value ? 0 : old + 1;
    case GPUSHIM__LOAD:
        return old;
    case GPUSHIM__DEC:
        return old == 0 || old > update.value ? update.value : old - 1;
    }
    return old;
}

/* One of the next three, on a word of the update's size. CUDA's atomics are relaxed. */
#define AT_WIDTH(macro, ...)                                                                       \
    (update.bytes == 8   ? macro(uint64_t, __VA_ARGS__)                                            \
     : update.bytes == 4 ? macro(uint32_t, __VA_ARGS__)                                            \
     : update.bytes == 2 ? macro(uint16_t, __VA_ARGS__)                                            \
                         : macro(uint8_t, __VA_ARGS__))
#define LOAD(type, word) __atomic_load_n((volatile type *)(word), __ATOMIC_RELAXED)
#define APPLY(type, builtin, word, value)                                                          \
    builtin((volatile type *)(word), (type)(value), __ATOMIC_RELAXED)
#define SWAP(type, word, old, next)                                                                \
    __sync_val_compare_and_swap((volatile type *)(word), (type)(old), (type)(next))

INLINE uint64_t update_alone(volatile void *word, struct update update)
{
    uint64_t old = AT_WIDTH(LOAD, word);
    if (update.op != GPUSHIM__LOAD)
        AT_WIDTH(APPLY, __atomic_store_n, word, combine(update, old));
    return old;
}

INLINE uint64_t update_natively(volatile void *word, struct update update)
{
    if (update.op == GPUSHIM__EXCH)
        return AT_WIDTH(APPLY, __atomic_exchange_n, word, update.value);
    if (update.op == GPUSHIM__ADD && update.number != GPUSHIM__REAL)
        return AT_WIDTH(APPLY, __atomic_fetch_add, word, update.value);

    /* An update that would change nothing is done once it has read, and leaves the line shared. */
    uint64_t old = AT_WIDTH(LOAD, word);
    for (uint64_t next; (next = combine(update, old)) != old;) {
        uint64_t seen = AT_WIDTH(SWAP, word, old, next);
        if (seen == old)
            break;
        old = seen;
    }
    return old;
}

void gpushim__update_word(void *word, enum gpushim__atomic_op op, enum gpushim__number number,
                          unsigned bytes, uint64_t value)
{
    if (bytes == 8)
        update_natively(word, (struct update){op, number, 8, .value = value});
    else
        update_natively(word, (struct update){op, number, 4, .value = value});
}

/* Floats that are zero or at least 2^-100 have no sum that a GPU would flush. */
static bool is_tiny(uint32_t bits)
{
    return (bits << 1) - 1 < ((127 - 100) << 24) - 1;
}

static uint32_t sum_of_floats(uint32_t old, const char *terms, const char *end)
{
    bool may_flush = is_tiny(old);
    float sum = as_float(old);
    uint32_t bits;
    for (const char *term = terms; term < end; term += sizeof bits) {
        memcpy(&bits, term, sizeof bits);
        may_flush |= is_tiny(bits);
        sum = may_flush ? flushed(flushed(sum) + flushed(as_float(bits))) : sum + as_float(bits);
    }
    memcpy(&bits, &sum, sizeof bits);
    return bits;
}

static uint64_t sum_of_doubles(uint64_t old, const char *terms, const char *end)
{
    double sum = as_double(old);
    uint64_t bits;
    for (const char *term = terms; term < end; term += sizeof bits) {
        memcpy(&bits, term, sizeof bits);
        sum += as_double(bits);
    }
    memcpy(&bits, &sum, sizeof bits);
    return bits;
}

void gpushim__add_in_order(void *word, unsigned bytes, const char *terms, const char *end)
{
    struct update update = {.bytes = bytes};
    uint64_t old, sum;
    do {
        old = AT_WIDTH(LOAD, word);
        sum =
            bytes == 8 ? sum_of_doubles(old, terms, end) : sum_of_floats((uint32_t)old, terms, end);
    } while (AT_WIDTH(SWAP, word, old, sum) != old);
}

enum { STRIPES = 64 };

__extension__ static struct {
    _Alignas(64) pthread_mutex_t mutex;
} stripes[STRIPES] = {[0 ... STRIPES - 1] = {PTHREAD_MUTEX_INITIALIZER}};

static void renew_stripes(void)
{
    for (size_t i = 0; i < STRIPES; i++)
        pthread_mutex_init(&stripes[i].mutex, NULL);
}

GPUSHIM__AFTER_FORK(renew_stripes)

static pthread_mutex_t *stripe_of(const volatile void *word)
{
    /* By 8 bytes, so that words of different sizes that overlap share a stripe. */
    return &stripes[(uintptr_t)word / 8 % STRIPES].mutex;
}

INLINE bool is_shared(const struct gpushim__block_context *context, const volatile void *word)
{
    return context && (uintptr_t)word - (uintptr_t)context->shared < GPUSHIM__SHARED_ROOM;
}

/* Under GPUSHIM_ATOMICS=mutex, on the host, or under TSan. TSan is told that an atomic publishes
 * what came before a fence, as in CUDA, and nothing else: a lock would seem to order more, and hide
 * races. The host is taken to have made a fence. The update comes as separate arguments, so that
 * the usual path need not put it in memory. */
__attribute__((cold, noinline)) static uint64_t
careful_atomic(volatile void *word, enum gpushim__atomic_op op, enum gpushim__number number,
               unsigned bytes, uint64_t value, uint64_t expected)
{
    struct gpushim__block_context *context = gpushim__running()->context;
    struct update update = {op, number, bytes, is_shared(context, word), value, expected};
    uint64_t old;
    if (context && !gpushim__has_tsan()) {
        pthread_mutex_lock(stripe_of(word));
        old = update_alone(word, update);
        pthread_mutex_unlock(stripe_of(word));
    } else {
        if (op != GPUSHIM__LOAD && (!context || context->fenced))
            gpushim__publish(word);
        old = update_natively(word, update);
        gpushim__observe(word);
    }
    gpushim__poll(context, combine(update, old) != old);
    return old;
}

INLINE uint64_t atomic(volatile void *word, struct update update)
{
    struct gpushim__block_context *context = gpushim__running()->context;
    if (!context || context->block.__mutex_atomics)
        return careful_atomic(word, update.op, update.number, update.bytes, update.value,
                              update.expected);

    update.shared = is_shared(context, word);
    uint64_t old = update.shared ? update_alone(word, update) : update_natively(word, update);
    gpushim__poll(context, combine(update, old) != old);
    return old;
}

uint32_t gpushim__atomic8(volatile void *word, enum gpushim__atomic_op op,
                          enum gpushim__number number, uint32_t value, uint32_t expected)
{
    return (uint32_t)atomic(word, (struct update){op, number, 1, .value = (uint8_t)value,
                                                  .expected = (uint8_t)expected});
}

uint32_t gpushim__atomic16(volatile void *word, enum gpushim__atomic_op op,
                           enum gpushim__number number, uint32_t value, uint32_t expected)
{
    return (uint32_t)atomic(word, (struct update){op, number, 2, .value = (uint16_t)value,
                                                  .expected = (uint16_t)expected});
}

uint32_t gpushim__atomic32(volatile void *word, enum gpushim__atomic_op op,
                           enum gpushim__number number, uint32_t value, uint32_t expected)
{
    return (uint32_t)atomic(word,
                            (struct update){op, number, 4, .value = value, .expected = expected});
}

uint64_t gpushim__atomic64(volatile void *word, enum gpushim__atomic_op op,
                           enum gpushim__number number, uint64_t value, uint64_t expected)
{
    return atomic(word, (struct update){op, number, 8, .value = value, .expected = expected});
}

void gpushim__fence(void)
{
    struct gpushim__block_context *context = gpushim__running()->context;
    atomic_thread_fence(memory_order_seq_cst);
    if (context)
        context->fenced = true;
    gpushim__poll(context, false);
}
