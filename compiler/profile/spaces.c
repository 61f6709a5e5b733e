/* spaces.c: which memory an access is to, and where a GPU would put the shared arrays.
 *
 * LLVM learns no alignment through a cast between address spaces. So while it optimises, a plain
 * external variable stands in for each shared one. */
#include "passes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char note_shared[] = "gpushim.shared"; /* the name of what a variable stands in for */
static const char note_start[] = "gpushim.start";   /* and its place in the block's memory */

/* ptxas knows where it has put each array, and merges accesses to it on that ground. */
enum { WIDEST_ACCESS = 16 };

/* ---- Shared variables ------------------------------------------------------------------------ */

static bool is_stand_in(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) && note_on(value, note_shared);
}

static void replace_global(LLVMValueRef old, LLVMValueRef address)
{
    LLVMReplaceAllUsesWith(old, LLVMConstPointerCast(address, LLVMTypeOf(old)));
    LLVMDeleteGlobal(old);
}

static uint64_t start_of(LLVMValueRef stand_in)
{
    return strtoull(note_on(stand_in, note_start), NULL, 10);
}

static LLVMValueRef add_stand_in(LLVMValueRef old, unsigned align, uint64_t start)
{
    LLVMValueRef stand_in =
        LLVMAddGlobal(LLVMGetGlobalParent(old), LLVMGlobalGetValueType(old), "");
    LLVMSetAlignment(stand_in, align);
    add_note(stand_in, note_shared, demangled(old));
    add_note(stand_in, note_start, format("%" PRIu64, start));
    return stand_in;
}

/* All extern arrays are the same memory, so one variable stands in for them, with a user's name. */
void stand_in_for_shared(LLVMModuleRef module)
{
    LLVMValueRef dynamic = NULL, next;
    uint64_t end = 0;
    for (LLVMValueRef old = LLVMGetFirstGlobal(module); old; old = next) {
        next = LLVMGetNextGlobal(old);
        if (!is_shared_variable(old))
            continue;
        uint64_t size = size_of(LLVMGlobalGetValueType(old));
        if (size > 0) {
            unsigned align = generous_alignment(old);
            uint64_t start = (end + align - 1) / align * align;
            replace_global(old, add_stand_in(old, align, start));
            end = start + size;
            continue;
        }
        if (!dynamic)
            dynamic = add_stand_in(old, WIDEST_ACCESS, GPUSHIM__STATIC_SHARED_ROOM);
        else if (!starts_with(name_of(old), "gpushim__"))
            add_note(dynamic, note_shared, demangled(old));
        replace_global(old, dynamic);
    }
}

static LLVMValueRef add_shared_bytes(LLVMModuleRef module, uint64_t bytes)
{
    LLVMTypeRef type = LLVMArrayType2(I8, bytes);
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(module, type, "shared", SHARED_SPACE);
    LLVMSetAlignment(variable, GPUSHIM__STATIC_SHARED_ALIGN);
    if (bytes > 0) {
        LLVMSetInitializer(variable, LLVMGetUndef(type));
        make_internal(variable);
    }
    return LLVMConstPointerCast(variable, POINTER);
}

/* The engines lay arrays out differently, and a request may reach into two. As parts of one
 * variable they have the same banks on both. */
void lay_out_shared(LLVMModuleRef module)
{
    uint64_t end = 0;
    EACH_GLOBAL (each, module)
        if (is_stand_in(each) && size_of(LLVMGlobalGetValueType(each)) > 0)
            end = start_of(each) + size_of(LLVMGlobalGetValueType(each));
    LLVMValueRef dynamic = add_shared_bytes(module, 0), all = add_shared_bytes(module, end), next;
    for (LLVMValueRef each = LLVMGetFirstGlobal(module); each; each = next) {
        next = LLVMGetNextGlobal(each);
        if (is_stand_in(each))
            replace_global(each, size_of(LLVMGlobalGetValueType(each)) > 0
                                     ? LLVMConstGEP2(I8, all, ARGUMENTS(i64(start_of(each))))
                                     : dynamic);
    }
}

/* ---- Bases ----------------------------------------------------------------------------------- */

/* A null pointer is not followed, so it counts for nothing. */
static LLVMValueRef usable_base(LLVMValueRef pointer)
{
    LLVMValueRef object = underlying_object(pointer);
    if (LLVMIsAFreezeInst(object))
        return usable_base(operand(object, 0));
    return LLVMIsNull(object) || LLVMIsUndef(object) ? NULL : object;
}

LLVMValueRef sole_base_of(LLVMValueRef pointer)
{
    return common_base(pointer, usable_base);
}

static bool is_kernel_parameter(LLVMValueRef base)
{
    return LLVMIsAArgument(base) && kernel_id(LLVMGetParamParent(base));
}

bool is_kernel_argument(LLVMValueRef base)
{
    return is_kernel_parameter(base) && is_struct_argument(base);
}

bool is_emulators_own(LLVMValueRef base)
{
    return is_stand_in(base) &&
           matches(note_on(base, note_shared), "gpushim__named_barriers gpushim__exited_threads");
}

enum gpushim__site_space space_of(LLVMValueRef base)
{
    if (is_stand_in(base))
        return GPUSHIM__SHARED_SPACE;
    if (is_kernel_argument(base) || constant_name(base) ||
        (LLVMIsAGlobalVariable(base) && note_on(base, NOTE_CONSTANT_BANK)))
        return GPUSHIM__CONSTANT_SPACE;
    if (LLVMIsAAllocaInst(base) || is_struct_argument(base))
        return GPUSHIM__LOCAL_SPACE;
    bool is_from_host =
        is_kernel_parameter(base) ||
        (LLVMIsALoadInst(base) && is_kernel_argument(underlying_object(accessed_address(base))));
    return is_from_host || LLVMIsAGlobalVariable(base) ? GPUSHIM__GLOBAL_SPACE
                                                       : GPUSHIM__BY_ADDRESS;
}

/* ---- Aliasing -------------------------------------------------------------------------------- */

/* No two spaces alias, and nothing does a `restrict` parameter. As type-based alias tags, those
 * facts hold only between accesses, so a barrier still makes each load again, as under nvcc. */
void tag_spaces(LLVMValueRef function)
{
    LLVMValueRef root = LLVMMDNode(ARGUMENTS(LLVMMDString("spaces", strlen("spaces"))));
    EACH_INSTRUCTION_OF (access, function) {
        LLVMValueRef base = is_access(access) ? sole_base_of(accessed_address(access)) : NULL;
        if (space_of(base) == GPUSHIM__BY_ADDRESS)
            continue;
        const char *name = is_restricted(base) ? format("restrict %s", name_of(base))
                                               : format("space %u", (unsigned)space_of(base));
        LLVMValueRef type =
            LLVMMDNode(ARGUMENTS(LLVMMDString(name, (unsigned)strlen(name)), root, i64(0)));
        LLVMSetMetadata(access, metadata_kind("tbaa"), LLVMMDNode(ARGUMENTS(type, type, i64(0))));
    }
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* Without its scope, the kernel header's prefix, or what LLVM has added to tell it from others. */
static const char *plain_name(const char *name)
{
    static const char array_prefix[] = "gpushim__array__";
    for (const char *scope; (scope = strstr(name, "::"));)
        name = scope + strlen("::");
    name += starts_with(name, array_prefix) ? strlen(array_prefix) : 0;
    size_t length = strcspn(name, ". ");
    return length && !starts_with(name, "gpushim__") ? copy_text(name, length) : NULL;
}

void describe_array(LLVMValueRef base, struct gpushim__observed_site *site)
{
    if (is_kernel_parameter(base) || LLVMIsAAllocaInst(base))
        site->array = plain_name(name_of(base));
    if (!LLVMIsAGlobalVariable(base))
        return;
    site->array = plain_name(is_stand_in(base)          ? note_on(base, note_shared)
                             : constant_name(base)      ? constant_name(base)
                             : note_on(base, NOTE_NAME) ? note_on(base, NOTE_NAME)
                                                        : demangled(base));
    site->shared_start = is_stand_in(base) ? (uint32_t)start_of(base) : 0;
    LLVMTypeRef type = LLVMGlobalGetValueType(base);
    for (; LLVMGetTypeKind(type) == LLVMArrayTypeKind; type = LLVMGetElementType(type)) {
        site->row_bytes = site->element_bytes;
        site->element_bytes = (uint32_t)size_of(LLVMGetElementType(type));
    }
}
