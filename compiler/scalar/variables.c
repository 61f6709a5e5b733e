/* variables.c: where a thread finds its variables.
 * Needs: shared variables that only instructions refer to. Gives: none, and no GPUSHIM_CONSTANT.
 * Each function that uses one asks the library for it on entry, so it does not matter who calls it.
 * All extern arrays are the block's dynamic memory. */
#include "passes.h"

#include <string.h>

void import_variables(LLVMModuleRef module)
{
    EACH_GLOBAL (global, module) {
        const char *name = note_on(global, NOTE_NAME);
        if (!name) {
            if (!LLVMIsDeclaration(global))
                make_internal(global);
            continue;
        }
        LLVMSetGlobalConstant(global, note_on(global, NOTE_CONSTANT) != NULL);
        LLVMSetInitializer(global, NULL);
        import_description(global);
    }
}

static LLVMValueRef array_for(LLVMValueRef variable, LLVMValueRef user)
{
    static struct map arrays;
    LLVMModuleRef module = LLVMGetGlobalParent(variable);
    LLVMValueRef array = map_get(&arrays, variable);
    if (array)
        return array;
    LLVMValueRef fields[] = {i64(size_of(LLVMGlobalGetValueType(variable))),
                             i64(generous_alignment(variable)), text_in(module, site_of(user))};
    _Static_assert(sizeof fields == sizeof(struct gpushim__shared_array), "a field is missing");
    array = add_record(module, "shared_array", LLVMConstStruct(fields, COUNT(fields), false));
    map_put(&arrays, variable, array);
    return array;
}

/* All calls for one variable agree, so after inlining one will do, outside any loop. */
static LLVMValueRef ask(LLVMBuilderRef builder, const char *function, LLVMValueRef which)
{
    LLVMValueRef address = CALL(function, POINTER, which);
    make_pure(LLVMGetCalledValue(address));
    return address;
}

LLVMValueRef address_of_variable(LLVMBuilderRef builder, LLVMValueRef variable, LLVMValueRef array,
                                 bool describe)
{
    if (constant_name(variable))
        return ask(builder, "gpushim__find_constant", text_at(builder, constant_name(variable)));

    bool is_extern = LLVMIsDeclaration(variable);
    LLVMValueRef address =
        is_extern
            ? load_from_block(builder, POINTER, offsetof(struct gpushim__block, __dynamic_shared))
            : ask(builder, "gpushim__shared", array);
    if (describe && !strstr(name_of(variable), "gpushim__")) /* else the user has a pointer to it */
        (is_extern ? describe_extern_array : describe_variable)(builder, variable, address);
    return address;
}

static bool is_the_librarys(LLVMValueRef value)
{
    return is_shared_variable(value) || constant_name(value);
}

static LLVMValueRef locate(LLVMBuilderRef start, LLVMValueRef variable, LLVMValueRef user)
{
    LLVMValueRef array = LLVMIsDeclaration(variable) ? NULL : array_for(variable, user);
    return address_of_variable(start, variable, array, target.debug == FULL_DEBUG_INFO);
}

void locate_variables(LLVMModuleRef module)
{
    replace_variables(module, is_the_librarys, locate);
    forget_shared_variables(module);
}
