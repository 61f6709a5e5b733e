/* Loads, stores, atomics, fences, and the hints for caches that a CPU can do without. */
#include "internal.h"

#define MEMORY_TYPES "[bsu]8 [bsuf]32 [bsuf]64 [bsu]16 b128"

enum { LONGEST_VECTOR = 8, WIDEST = 128 };

struct access {
    const struct ptx_type *type;
    unsigned count; /* of elements */
    enum ptx_space space;
    enum gpushim__scope scope;
    int order; /* or NOT_ATOMIC */
    bool is_volatile;
};

enum { NOT_ATOMIC = -1 };

static int take_order(struct ptx *ptx, const char *allowed)
{
    static const char *const names[] = {[0] = "relaxed",
                                        [GPUSHIM__ACQUIRE] = "acquire",
                                        [GPUSHIM__RELEASE] = "release",
                                        [GPUSHIM__ACQUIRE | GPUSHIM__RELEASE] = "acq_rel"};
    for (size_t order = 0; order < COUNT(names); order++)
        if (matches(names[order], allowed) && ptx_take(ptx, names[order]))
            return (int)order;
    return NOT_ATOMIC;
}

/* The policy is operand `index`. */
static void skip_cache_hints(struct ptx *ptx, unsigned index)
{
    while (ptx_take(ptx, "L[12]::evict_* L1::no_allocate L2::64B L2::128B L2::256B"))
        continue;
    if (ptx_take(ptx, "L2::cache_hint") && index < ptx_operand_count(ptx))
        ptx_read(ptx, index, ptx_type("b64"));
}

static LLVMValueRef atomic(LLVMBuilderRef builder, const struct access *access, LLVMValueRef word,
                           enum gpushim__atomic_op op, LLVMValueRef value, LLVMValueRef expected)
{
    enum ptx_kind kind = op == GPUSHIM__LOAD || op == GPUSHIM__EXCH || op == GPUSHIM__CAS
                             ? PTX_BITS
                             : access->type->kind;
    enum gpushim__number number = kind == PTX_FLOAT    ? GPUSHIM__REAL
                                  : kind == PTX_SIGNED ? GPUSHIM__SIGNED
                                                       : GPUSHIM__UNSIGNED;
    return call_op(builder, GPUSHIM__OP_atomic, LLVMTypeOf(value),
                   ARGUMENTS(word, i32(op), i32(number), value,
                             expected ? expected : number_like(value, 0), i32(access->scope),
                             i32(access->order)));
}

/* ---- Loads and stores ------------------------------------------------------------------------ */

/* A loop may poll by an access that bypasses the L1 cache, if the asm statement is volatile. */
static struct access take_access(struct ptx *ptx, const char *orders, const char *cached,
                                 const char *uncached)
{
    struct access access = {.type = ptx_take_type(ptx, NULL), .space = ptx_take_space(ptx)};
    access.count = 1u << (1 + ptx_choose(ptx, "v2 v4 v8"));
    if (access.count * access.type->bits > WIDEST)
        ptx_fail(ptx, "a vector can have at most %d bits", WIDEST);
    access.order = take_order(ptx, orders);
    if (access.order != NOT_ATOMIC) {
        access.scope = ptx_take_scope(ptx, GPUSHIM__SYSTEM_SCOPE);
        ptx_take(ptx, "mmio");
    } else if (ptx_take(ptx, "volatile")) {
        access.is_volatile = true;
    } else {
        ptx_take(ptx, "weak");
        access.is_volatile =
            !ptx_take(ptx, cached) && ptx_take(ptx, uncached) &&
            LLVMGetInlineAsmHasSideEffects(LLVMGetCalledValue(ptx->statement->call));
    }
    skip_cache_hints(ptx, 2);
    ptx_allow_wide_registers(ptx);
    return access;
}

/* A vector is one access, which must be aligned as a whole. An atomic one is one word: PTX promises
 * that only of each element, but GPUs give it, and CUB's scans rely on it. */
static LLVMTypeRef type_in_memory(const struct access *access)
{
    LLVMTypeRef element = ptx_ir_type(access->type);
    return access->order != NOT_ATOMIC ? LLVMIntType(access->count * access->type->bits)
           : access->count > 1         ? LLVMVectorType(element, access->count)
                                       : element;
}

static LLVMValueRef describe_access(LLVMValueRef instruction, const struct access *access)
{
    LLVMSetAlignment(instruction, access->count * access->type->bits / 8);
    LLVMSetVolatile(instruction, access->is_volatile);
    return instruction;
}

/* The widest word is loaded by a compare-and-swap that changes nothing, as on most CPUs. */
static LLVMValueRef load_atomically(LLVMBuilderRef builder, const struct access *access,
                                    LLVMValueRef address)
{
    LLVMValueRef zero = LLVMConstNull(type_in_memory(access));
    return atomic(builder, access, address, width_of(zero) == WIDEST ? GPUSHIM__CAS : GPUSHIM__LOAD,
                  zero, NULL);
}

static void lower_ld(struct ptx *ptx, LLVMBuilderRef builder, int is_uniform)
{
    bool is_read_only = ptx_take(ptx, "nc") || is_uniform;
    struct access access =
        take_access(ptx, is_read_only ? "" : "relaxed acquire", "ca cs lu", "cg cv");
    access.is_volatile &= !is_read_only;
    LLVMValueRef address = ptx_address(ptx, 1, access.space), values[LONGEST_VECTOR];
    LLVMValueRef whole =
        access.order != NOT_ATOMIC
            ? load_atomically(builder, &access, address)
            : describe_access(BUILD(Load2, type_in_memory(&access), address), &access);
    if (is_read_only)
        add_marks(whole, MARK_LDG);

    unsigned bits = access.type->bits;
    for (unsigned i = 0; i < access.count; i++)
        values[i] = access.count == 1 ? whole
                    : access.order == NOT_ATOMIC
                        ? BUILD(ExtractElement, whole, i32(i))
                        : field_of(builder, whole, i * bits, bits, bits, false);
    ptx_write_vector(ptx, 0, access.type, values, access.count);
}

static void lower_st(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)variant;
    struct access access = take_access(ptx, "relaxed release", "wb cs", "cg wt");
    if (access.space == PTX_CONST)
        ptx_fail(ptx, "constant memory cannot be written");
    LLVMValueRef address = ptx_address(ptx, 0, access.space), values[LONGEST_VECTOR];
    ptx_read_vector(ptx, 1, access.type, values, access.count);

    LLVMTypeRef type = type_in_memory(&access);
    LLVMValueRef whole = LLVMConstNull(type);
    for (unsigned i = 0; i < access.count; i++) {
        if (access.count > 1 && access.order == NOT_ATOMIC) {
            whole = BUILD(InsertElement, whole, values[i], i32(i));
            continue;
        }
        LLVMValueRef part = reinterpret(builder, values[i], type);
        whole =
            i ? BUILD(Or, whole, BUILD(Shl, part, number_like(part, i * access.type->bits))) : part;
    }
    if (access.order == NOT_ATOMIC)
        describe_access(LLVMBuildStore(builder, whole, address), &access);
    else
        atomic(builder, &access, address, GPUSHIM__EXCH, whole, NULL);
}

/* ---- Atomics --------------------------------------------------------------------------------- */

/* Of each pair of halves in two words. */
static LLVMValueRef add_halves(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef sums = number_like(a, 0);
    for (unsigned first = 0; first < width_of(a); first += 16) {
        LLVMValueRef x = BUILD(BitCast, field_of(builder, a, first, 16, 16, false), LLVMHalfType());
        LLVMValueRef y = BUILD(BitCast, field_of(builder, b, first, 16, 16, false), LLVMHalfType());
        LLVMValueRef sum = reinterpret(builder, BUILD(FAdd, x, y), LLVMTypeOf(a));
        sums = BUILD(Or, sums, BUILD(Shl, sum, number_like(sum, first)));
    }
    return sums;
}

static LLVMValueRef add_halves_atomically(struct ptx *ptx, const struct access *access,
                                          LLVMValueRef word, LLVMValueRef value)
{
    LLVMBuilderRef builder = ptx->builder;
    struct access relaxed = *access;
    relaxed.order = 0;
    LLVMValueRef first =
        atomic(builder, &relaxed, word, GPUSHIM__LOAD, number_like(value, 0), NULL);
    add_marks(first, MARK_EMULATES);
    LLVMBasicBlockRef start = LLVMGetInsertBlock(builder), loop = add_block(builder);
    LLVMBasicBlockRef done = add_block(builder);
    LLVMBuildBr(builder, loop);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef expected = BUILD(Phi, LLVMTypeOf(value));
    LLVMValueRef old =
        atomic(builder, access, word, GPUSHIM__CAS, add_halves(builder, expected, value), expected);
    LLVMAddIncoming(expected, (LLVMValueRef[]){first, old}, (LLVMBasicBlockRef[]){start, loop}, 2);
    LLVMBuildCondBr(builder, BUILD(ICmp, LLVMIntNE, old, expected), loop, done);
    LLVMPositionBuilderAtEnd(builder, done);
    return old;
}

/* atom and red, which is the same with no result. */
static void lower_atomic(struct ptx *ptx, LLVMBuilderRef builder, int has_result)
{
    static const struct {
        enum gpushim__atomic_op op;
        const char *types;
    } operations[] = {
        {GPUSHIM__ADD, "[suf]32 [suf]64 f16 f16x2"},
        {GPUSHIM__MIN, "[su]32 [su]64"},
        {GPUSHIM__MAX, "[su]32 [su]64"},
        {GPUSHIM__INC, "u32"},
        {GPUSHIM__DEC, "u32"},
        {GPUSHIM__AND, "[bsu]32 [bsu]64"},
        {GPUSHIM__OR, "[bsu]32 [bsu]64"},
        {GPUSHIM__XOR, "[bsu]32 [bsu]64"},
        {GPUSHIM__EXCH, "[bsu]32 [bsu]64"},
        {GPUSHIM__CAS, "b16 [bsu]32 [bsu]64"},
    };
    int which = ptx_require(ptx, has_result ? "add min max inc dec and or xor exch cas"
                                            : "add min max inc dec and or xor");
    enum gpushim__atomic_op op = operations[which].op;
    struct access access = {.type = ptx_take_type(ptx, operations[which].types),
                            .space = ptx_take_space(ptx),
                            .scope = ptx_take_scope(ptx, GPUSHIM__DEVICE_SCOPE)};
    if (access.space > PTX_SHARED)
        ptx_fail(ptx, "an atomic needs global or shared memory");
    access.order = take_order(ptx, has_result ? "*" : "relaxed release");
    access.order = access.order == NOT_ATOMIC ? 0 : access.order;

    unsigned next = (unsigned)has_result;
    LLVMValueRef word = ptx_address(ptx, next++, access.space);
    LLVMValueRef expected = op == GPUSHIM__CAS ? ptx_read(ptx, next++, access.type) : NULL;
    LLVMValueRef value =
        reinterpret(builder, ptx_read(ptx, next++, access.type), LLVMIntType(access.type->bits));
    skip_cache_hints(ptx, next);
    bool of_halves = starts_with(access.type->name, "f16");
    if (of_halves)
        ptx_require(ptx, "noftz");
    LLVMValueRef old = of_halves ? add_halves_atomically(ptx, &access, word, value)
                                 : atomic(builder, &access, word, op, value, expected);
    if (has_result)
        ptx_write(ptx, 0, access.type, old);
}

/* ---- Fences and hints ------------------------------------------------------------------------ */

static void lower_fence(struct ptx *ptx, LLVMBuilderRef builder, int is_membar)
{
    static const enum gpushim__scope scopes[] = {GPUSHIM__BLOCK_SCOPE, GPUSHIM__DEVICE_SCOPE,
                                                 GPUSHIM__SYSTEM_SCOPE};
    enum gpushim__scope scope = scopes[ptx_require(ptx, is_membar ? "cta gl sys" : "cta gpu sys")];
    int order = is_membar || ptx_take(ptx, "sc") ? GPUSHIM__SEQ_CST
                                                 : take_order(ptx, "acquire release acq_rel");
    call_op(builder, GPUSHIM__OP_fence, VOID,
            ARGUMENTS(i32(scope),
                      i32(order == NOT_ATOMIC ? GPUSHIM__ACQUIRE | GPUSHIM__RELEASE : order)));
}

/* Between two addresses of the same memory, which a CPU's caches keep coherent anyway. */
static void lower_alias_fence(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)ptx, (void)variant;
    call_op(builder, GPUSHIM__OP_pause, VOID, NULL, 0);
}

static void lower_cache_hint(struct ptx *ptx, LLVMBuilderRef builder, int has_size)
{
    (void)builder;
    if (!ptx_take(ptx, "L[12] L2::evict_*"))
        ptx_fail(ptx, "it needs a level of cache");
    ptx_address(ptx, 0, ptx_take_space(ptx));
    if (has_size)
        ptx_constant(ptx, 1);
}

/* A policy is opaque, and accesses ignore it. */
static void lower_createpolicy(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)builder, (void)variant;
    ptx_require(ptx, "range fractional cvt");
    while (ptx_take(ptx, "global L2 L2::evict_*"))
        continue;
    ptx->operands_used = ptx_operand_count(ptx);
    ptx_write(ptx, 0, ptx_take_type(ptx, NULL), i64(0));
}

const struct ptx_row ptx_memory[] = {
    {"ld", MEMORY_TYPES, lower_ld, false},
    {"ldu", MEMORY_TYPES, lower_ld, true},
    {"st", MEMORY_TYPES, lower_st, 0},
    {"atom", NULL, lower_atomic, true},
    {"red", NULL, lower_atomic, false},
    {"fence", NULL, lower_fence, false},
    {"membar", NULL, lower_fence, true},
    {"fence.proxy.alias", NULL, lower_alias_fence, 0},
    {"membar.proxy.alias", NULL, lower_alias_fence, 0},
    {"prefetch", NULL, lower_cache_hint, false},
    {"prefetchu", NULL, lower_cache_hint, false},
    {"applypriority", NULL, lower_cache_hint, true},
    {"discard", NULL, lower_cache_hint, true},
    {"createpolicy", "b64", lower_createpolicy, 0},
    {0},
};
