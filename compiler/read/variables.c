/* variables.c: give each __device__, __constant__ and __managed__ variable one definition.
 * Needs: the kernels. Gives: device code that is all private to its file, without what nothing can
 * reach. Whatever can change has a hidden symbol, which scalar code defines and the other back ends
 * import. Each keeps its own copy of what cannot. scalar/devices.c gives each device its own. */
#include "passes.h"

#include "compiler/scalar/passes.h"

#include <string.h>

/* LLVM's linker tells the statics of one name apart by a number. */
static const char *source_name(LLVMValueRef storage)
{
    const char *name = demangled(storage), *number = strstr(name, " (.");
    return number ? copy_text(name, (size_t)(number - name)) : name;
}

static struct variable *add_variable(struct program *program, LLVMValueRef storage)
{
    struct variable *variable = allocate(1, sizeof *variable);
    bool constant = LLVMGetPointerAddressSpace(LLVMTypeOf(storage)) == CONSTANT_SPACE;
    const char *symbol = note_on(storage, NOTE_MANAGED);
    *variable = (struct variable){
        .name = source_name(storage),
        .symbol = symbol,
        .storage = storage,
        .space = symbol     ? GPUSHIM__CUDA_MANAGED
                 : constant ? GPUSHIM__CUDA_CONSTANT
                            : GPUSHIM__CUDA_DEVICE,
        .next = program->variables,
    };
    return program->variables = variable;
}

/* The host's own definition of a __host__ __device__ or inline function is another function. */
void drop_unreachable(struct program *program)
{
    EACH_FUNCTION (function, program->device)
        if (!LLVMIsDeclaration(function))
            make_internal(function);
    EACH_GLOBAL (global, program->device)
        if (!LLVMIsDeclaration(global))
            make_internal(global);

    for (const struct kernel *kernel = program->kernels; kernel; kernel = kernel->next)
        LLVMSetLinkage(kernel->function, LLVMExternalLinkage);
    EACH_OF (LLVMValueRef, storage, program->named, program->named_count) {
        if (LLVMIsAFunction(*storage))
            continue;
        LLVMSetLinkage(*storage, LLVMExternalLinkage);
        add_variable(program, *storage)->handles = map_get(&program->handles, *storage);
    }
    run_passes(program->device, "globaldce");
}

/* CUDA's programming guide promises 256 bytes. A smaller variable needs only its size, rounded up
 * to a power of two, for its sectors not to depend on where the linker puts it. */
static unsigned alignment_of(LLVMValueRef variable)
{
    unsigned align = generous_alignment(variable);
    while (align < 256 && align < size_of(LLVMGlobalGetValueType(variable)))
        align *= 2;
    return align;
}

static LLVMValueRef move_to_cpu(LLVMValueRef old)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(old);
    const char *name = format("%s", name_of(old));

    LLVMValueRef moved = LLVMAddGlobal(LLVMGetGlobalParent(old), type, "");
    LLVMSetInitializer(moved, LLVMGetInitializer(old));
    LLVMSetGlobalConstant(moved, LLVMIsGlobalConstant(old));
    LLVMSetAlignment(moved, alignment_of(old));
    make_internal(moved);
    copy_description(old, moved);
    LLVMReplaceAllUsesWith(old, LLVMConstPointerCast(moved, LLVMTypeOf(old)));
    LLVMDeleteGlobal(old);
    rename_global(moved, name);
    return moved;
}

/* A variable's first value may point to a table or a function. So that a pointer to one is the
 * same wherever it comes from, checked code uses scalar code's. */
static void export_reached(LLVMValueRef storage)
{
    static unsigned count;
    for (struct reached *each = reached_from(storage); each; each = each->next)
        if (!each->user && LLVMGetLinkage(each->global) != LLVMExternalLinkage &&
            !note_on(each->global, NOTE_SYMBOL))
            add_note(each->global, NOTE_SYMBOL,
                     format("gpushim__exported__%u_%s", count++, options.tag));
}

/* For the copies of other devices, and for when a device is reset. */
static void keep_initial_value(LLVMModuleRef device, struct variable *variable)
{
    LLVMValueRef value = LLVMGetInitializer(variable->storage);
    variable->has_initial = !LLVMIsNull(value) && !LLVMIsUndef(value);
    if (!variable->has_initial)
        return;
    LLVMValueRef initial = add_record(device, "", value);
    LLVMSetGlobalConstant(initial, true);
    make_hidden(initial, format("gpushim__initial__%s", variable->id));
}

/* ---- What each device has of its own --------------------------------------------------------- */

static void make_per_device(const struct variable *variable)
{
    add_note(variable->storage, NOTE_DISPLACEMENTS,
             format("gpushim__displacements__%s", options.tag));
}

/* A table that points to a device's variable is that device's too, although it never changes. */
static void find_per_device(struct program *program)
{
    struct map known = {0};
    for (struct variable *each = program->variables; each; each = each->next) {
        map_put(&known, each->storage, each);
        if (each->space != GPUSHIM__CUDA_MANAGED)
            make_per_device(each);
    }
    for (size_t count = 0; count != known.count;) {
        count = known.count;
        EACH_GLOBAL (table, program->device) {
            if (map_get(&known, table) || LLVMIsDeclaration(table) ||
                !mentions(LLVMGetInitializer(table), is_per_device))
                continue;
            struct variable *variable = add_variable(program, table);
            variable->space = GPUSHIM__CUDA_CONSTANT;
            make_per_device(variable);
            map_put(&known, table, variable);
        }
    }
}

/* Adds the offset of each address of a device's variable in `value`, which lies at `offset`. The
 * difference of two addresses is the same on all devices. */
static void find_pointers(LLVMValueRef value, uint64_t offset, LLVMValueRef **found, size_t *count)
{
    if (!mentions(value, is_per_device))
        return;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!is_aggregate(type)) {
        if (opcode_of(value) != LLVMSub || !mentions(operand(value, 1), is_per_device))
            *APPEND(*found, *count) = i64((int64_t)offset);
        return;
    }
    for (unsigned i = 0; i < operand_count(value); i++) {
        LLVMValueRef part = operand(value, i);
        find_pointers(part,
                      offset + (is_kind(value, LLVMStructTypeKind)
                                    ? LLVMOffsetOfElement(data_layout, type, i)
                                    : i * size_of(LLVMTypeOf(part))),
                      found, count);
    }
}

/* The runtime library displaces them in each device's copy. */
static void list_pointers(LLVMModuleRef device, struct variable *variable)
{
    LLVMValueRef *offsets = NULL;
    find_pointers(LLVMGetInitializer(variable->storage), 0, &offsets, &variable->pointer_count);
    if (variable->pointer_count == 0)
        return;
    LLVMValueRef list =
        add_record(device, "", LLVMConstArray2(I64, offsets, variable->pointer_count));
    LLVMSetGlobalConstant(list, true);
    make_hidden(list, format("gpushim__pointers__%s", variable->id));
}

/* ---- The pass -------------------------------------------------------------------------------- */

void place_variables(struct program *program)
{
    struct map known = {0};
    for (struct variable *each = program->variables; each; each = each->next)
        map_put(&known, each->storage, each);

    /* Backwards, since each one that is moved goes to the end. */
    LLVMValueRef previous;
    for (LLVMValueRef old = LLVMGetLastGlobal(program->device); old; old = previous) {
        previous = LLVMGetPreviousGlobal(old);
        if (constant_name(old)) { /* the library has it, and its value is not known */
            LLVMSetInitializer(old, NULL);
            LLVMSetLinkage(old, LLVMExternalLinkage);
            LLVMSetGlobalConstant(old, true);
        }
        if (LLVMIsDeclaration(old) || is_shared_variable(old))
            continue;
        unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(old));
        struct variable *variable = map_get(&known, old);
        bool is_in_constants = space == CONSTANT_SPACE && !LLVMIsGlobalConstant(old);
        if (is_in_constants)
            LLVMSetGlobalConstant(old, !variable); /* only the host could have changed it */
        if (!variable && !LLVMIsGlobalConstant(old) && *name_of(old)) /* UBSan's have no name */
            variable = add_variable(program, old);
        bool is_in_bank = is_in_constants || note_on(old, NOTE_CONSTANT_BANK);
        LLVMValueRef moved = space ? move_to_cpu(old) : old;
        if (variable)
            variable->storage = moved;
        if (is_in_bank)
            add_note(moved, NOTE_CONSTANT_BANK, name_of(moved));
    }

    if (program->is_cuda)
        find_per_device(program);
    unsigned number = 0;
    for (struct variable *each = program->variables; each; each = each->next) {
        each->id = format("%u_%s", number++, options.tag);
        LLVMSetGlobalConstant(each->storage, false);
        each->symbol = each->symbol ? each->symbol : format("gpushim__variable__%s", each->id);
        make_hidden(each->storage, each->symbol);
        add_note(each->storage, NOTE_NAME, each->name);
        if (each->space == GPUSHIM__CUDA_CONSTANT)
            add_note(each->storage, NOTE_CONSTANT, each->name);
        keep_initial_value(program->device, each);
        list_pointers(program->device, each);
    }
    for (struct variable *each = program->variables; each; each = each->next)
        export_reached(each->storage);
}
