/* points.c: put an observation before each access and branch, and list the sites.
 * Needs: optimised code in canonical flow. Gives: at least one point in each block that does any
 * work. What needs only a count of its warps and lanes shares that one. */
#include "passes.h"

#include <string.h>

enum { WIDEST = 16, ROWS_IN_TILE = 8, NO_POINT = -1 };

/* A texture fetch is device code of ours, where a GPU has hardware. */
static const char texture_headers[] = "*/gpushim_cuda/textures.h";

static bool needs_lockstep; /* at atomics and volatile accesses */

static struct gpushim__observed_site site_at(LLVMValueRef instruction, enum gpushim__site_kind kind)
{
    struct location at = location_of(instruction);
    return (struct gpushim__observed_site){.file = at.file,
                                           .function = at.function,
                                           .line = at.line,
                                           .column = at.column,
                                           .point = (uint32_t)NO_POINT,
                                           .kind = kind,
                                           .instructions = 1};
}

static unsigned add_point(struct sites *sites, LLVMValueRef instruction, enum gpushim__op op,
                          LLVMValueRef value)
{
    LLVMValueRef call =
        call_op(before(instruction), op, VOID, ARGUMENTS(i32(sites->points), value));
    if (needs_lockstep && (is_any_atomic(instruction) || is_volatile_access(instruction)))
        add_marks(call, MARK_IN_LOCKSTEP);
    return sites->points++;
}

/* ---- Accesses -------------------------------------------------------------------------------- */

struct access {
    LLVMValueRef instruction, address;
    enum gpushim__site_kind kind;
    uint64_t size;
    unsigned align;
    enum gpushim__site_form form;
    unsigned rows;
};

static uint32_t first_copy_of(const struct gpushim__observed_site *site, LLVMValueRef base)
{
    static struct map by_base; /* the sites that are first copies */
    struct sites *firsts = map_get(&by_base, base);
    if (!firsts)
        map_put(&by_base, base, firsts = allocate(1, sizeof *firsts));
    EACH_OF (struct gpushim__observed_site, each, firsts->all, firsts->count)
        if (each->line == site->line && each->column == site->column && each->kind == site->kind &&
            each->width == site->width && strcmp(each->file, site->file) == 0)
            return each->point;
    *APPEND(firsts->all, firsts->count) = *site;
    return site->point;
}

/* Where the linker puts a variable says nothing of a GPU, so each is taken to start a cache line.
 */
static LLVMValueRef address_to_count(struct access access, LLVMValueRef base)
{
    enum { ALIGNED_AND_NOT_NULL = 1 << 30 };
    LLVMBuilderRef builder = before(access.instruction);
    LLVMValueRef address = BUILD(PointerCast, access.address, POINTER);
    if (!LLVMIsAGlobalVariable(base) || space_of(base) == GPUSHIM__SHARED_SPACE)
        return address;
    LLVMValueRef offset = BUILD(Sub, BUILD(PtrToInt, address, I64), BUILD(PtrToInt, base, I64));
    return BUILD(Select, BUILD(IsNull, address), address,
                 BUILD(IntToPtr, BUILD(Add, offset, i64(ALIGNED_AND_NOT_NULL)), POINTER));
}

/* A GPU moves a power of two of bytes that is aligned, so it may take several requests. */
static void observe_access(struct sites *sites, struct access access)
{
    LLVMValueRef base = sole_base_of(access.address);
    if (is_kernel_argument(base) || is_emulators_own(base) ||
        comes_from_header(access.instruction, texture_headers))
        return;
    struct gpushim__observed_site site = site_at(access.instruction, access.kind);
    site.space = space_of(base);
    site.form = access.form;
    site.rows = access.rows;
    site.width = least(access.align, WIDEST);
    describe_array(base, &site);
    for (uint64_t offset = 0; offset < access.size; offset += site.width) {
        while (site.width > access.size - offset)
            site.width /= 2;
        if (site.space != GPUSHIM__LOCAL_SPACE) {
            LLVMValueRef address = address_to_count(access, base);
            if (offset > 0)
                address = at_offset(before(access.instruction), address, offset);
            site.point = add_point(sites, access.instruction, GPUSHIM__OP_observe_access, address);
            site.first_copy = base ? first_copy_of(&site, base) : site.point;
        }
        *APPEND(sites->all, sites->count) = site;
    }
}

static void observe_async_copy(struct sites *sites, LLVMValueRef call)
{
    LLVMBuilderRef builder = before(call);
    LLVMValueRef from = operand(call, ASYNC_FROM), bytes = operand(call, ASYNC_BYTES);
    if (!LLVMIsAConstant(bytes) || LLVMIsNull(bytes))
        from = BUILD(Select, BUILD(IsNull, bytes), LLVMConstNull(POINTER), from);
    unsigned size = constant_operand(call, ASYNC_SIZE);
    observe_access(sites, (struct access){call, from, GPUSHIM__LOAD_SITE, size, size,
                                          .form = GPUSHIM__CP_ASYNC});
    observe_access(sites, (struct access){call, operand(call, ASYNC_TO), GPUSHIM__STORE_SITE, size,
                                          size, .form = GPUSHIM__CP_ASYNC});
}

static uint64_t stored_size(LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(data_layout, type);
}

/* Returns false if it is no access. */
static bool observe_memory(struct sites *sites, LLVMValueRef each)
{
    if (is_access(each)) {
        observe_access(
            sites,
            (struct access){each, accessed_address(each),
                            LLVMIsALoadInst(each) ? GPUSHIM__LOAD_SITE : GPUSHIM__STORE_SITE,
                            stored_size(accessed_type(each)), .align = LLVMGetAlignment(each)});
    } else if (is_any_atomic(each)) {
        LLVMValueRef word = op_of(each) ? each : operand(each, 1);
        bool only_loads = is_atomic_of(each, GPUSHIM__LOAD) && !starts_emulated_atomic(each);
        observe_access(sites,
                       (struct access){each, operand(each, ATOMIC_WORD),
                                       only_loads ? GPUSHIM__LOAD_SITE : GPUSHIM__ATOMIC_SITE,
                                       stored_size(LLVMTypeOf(word)), .align = WIDEST});
    } else if (IS_OP(each, spread_rows)) {
        unsigned tiles = constant_operand(each, WARP_VALUE + GPUSHIM__ROW_TILES);
        observe_access(sites, (struct access){each, operand(each, WARP_VALUE + GPUSHIM__ROW),
                                              GPUSHIM__LOAD_SITE, WIDEST, WIDEST, GPUSHIM__LDMATRIX,
                                              ROWS_IN_TILE * tiles});
    } else if (is_async_copy(each)) {
        observe_async_copy(sites, each);
    } else {
        return false;
    }
    return true;
}

/* ---- The rest -------------------------------------------------------------------------------- */

static void observe_branch(struct sites *sites, const struct node *node, LLVMValueRef branch)
{
    struct gpushim__observed_site site = site_at(branch, GPUSHIM__BRANCH_SITE);
    for (unsigned way = 0; way < 2 && node->loop; way++)
        if (!may_repeat_in(node->successors[way], node->loop))
            site.form = GPUSHIM__LOOP_BRANCH;
    LLVMValueRef taken = LLVMBuildZExt(before(branch), node->condition, I32, "");
    site.point = add_point(sites, branch, GPUSHIM__OP_observe_branch, taken);
    *APPEND(sites->all, sites->count) = site;
}

/* The block's sites are those from `first` on. */
static void count_instruction(struct sites *sites, size_t first, LLVMValueRef instruction)
{
    struct gpushim__observed_site fresh = site_at(instruction, GPUSHIM__COMPUTE_SITE);
    size_t found = sites->count;
    for (size_t i = sites->count; i > first && found == sites->count; i--) {
        const struct gpushim__observed_site *each = &sites->all[i - 1];
        if (each->kind == fresh.kind && each->line == fresh.line &&
            strcmp(each->file, fresh.file) == 0 && strcmp(each->function, fresh.function) == 0)
            found = i - 1;
    }
    fresh.column = fresh.instructions = 0;
    if (found == sites->count)
        *APPEND(sites->all, sites->count) = fresh;
    sites->all[found].instructions++;
    if (!comes_from_header(instruction, texture_headers))
        add_flops(instruction, sites->all[found].flops);
}

static void observe_block(struct sites *sites, const struct node *node)
{
    size_t first = sites->count;
    unsigned first_point = sites->points;
    LLVMValueRef last = LLVMGetBasicBlockTerminator(node->block);
    EACH_INSTRUCTION (each, node->block) {
        if (each == last && node->condition && !is_in_our_header(each))
            observe_branch(sites, node, each);
        else if (op_has(each, BLOCK_BARRIER))
            *APPEND(sites->all, sites->count) = site_at(each, GPUSHIM__BARRIER_SITE);
        else if (!observe_memory(sites, each) && !is_free(each))
            count_instruction(sites, first, each);
    }

    if (sites->count > first && sites->points == first_point && !LLVMIsAUnreachableInst(last))
        add_point(sites, last, GPUSHIM__OP_observe_branch, i32(0));
    if (sites->points == first_point) /* it ends in a fault, and so its launch is not counted */
        sites->count = first;
    for (size_t i = first; i < sites->count; i++)
        if (sites->all[i].point == (uint32_t)NO_POINT)
            sites->all[i].point = first_point;
}

static void observe_polls(struct sites *sites, const struct node *node)
{
    size_t first = sites->count, kept = first;
    EACH_INSTRUCTION (each, node->block)
        observe_memory(sites, each);
    for (size_t i = first; i < sites->count; i++) {
        sites->all[i].form = GPUSHIM__POLL;
        if (sites->all[i].space != GPUSHIM__LOCAL_SPACE)
            sites->all[kept++] = sites->all[i];
    }
    sites->count = kept;
}

static void observe_function(struct sites *sites, LLVMValueRef function)
{
    const struct cfg *cfg = build_cfg(function);
    const struct loop **spins = find_spins(cfg);
    EACH_NODE (node, cfg) {
        if (!node->block || emulates_atomic(node->loop))
            continue;
        if (spins[node->number])
            observe_polls(sites, node);
        else
            observe_block(sites, node);
    }
    EACH_NODE (node, cfg)
        EACH_INSTRUCTION (each, spins[node->number] ? node->block : NULL)
            if (IS_OP(each, observe_access))
                observe_first_try(cfg, spins, each);
}

struct sites add_observations(LLVMModuleRef module)
{
    struct sites sites = {0};
    needs_lockstep = shows_order_of_lanes(module);
    EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function))
            observe_function(&sites, function);
    return sites;
}
