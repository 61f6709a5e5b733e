/* describe.c: the object with the struct gpushim__observed. gpushim-cc's glue has its `code`. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static LLVMValueRef text_or_null(LLVMModuleRef module, const char *text)
{
    return text ? text_in(module, text) : LLVMConstNull(POINTER);
}

/* The struct is three texts and then numbers, which are the same bytes here and in the library. */
static LLVMValueRef site_value(LLVMModuleRef module, const struct gpushim__observed_site *site)
{
    size_t start = offsetof(struct gpushim__observed_site, line);
    size_t end = offsetof(struct gpushim__observed_site, flops) + sizeof site->flops;
    return LLVMConstStruct(
        ARGUMENTS(text_in(module, site->file), text_in(module, site->function),
                  text_or_null(module, site->array),
                  LLVMConstString((const char *)site + start, (unsigned)(end - start), true)),
        false);
}

/* The brackets that end its demangled name. A C kernel has none. */
static const char *parameters_of(LLVMValueRef kernel)
{
    const char *name = demangled(kernel), *end = strrchr(name, ')');
    int depth = 0;
    for (const char *at = end; at && at >= name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return copy_text(at, (size_t)(end + 1 - at));
    }
    return "";
}

void write_description(LLVMValueRef kernel, struct sites sites, bool is_ordered, const char *path)
{
    LLVMModuleRef module = LLVMModuleCreateWithName("description");
    retarget(module);
    LLVMValueRef *values = allocate(sites.count, sizeof(LLVMValueRef));
    for (size_t i = 0; i < sites.count; i++)
        values[i] = site_value(module, &sites.all[i]);
    LLVMTypeRef type = sites.count ? LLVMTypeOf(values[0]) : I8;

    LLVMValueRef code = LLVMAddGlobal(module, I8, ""),
                 imports = add_record(module, "", LLVMConstNull(POINTER));
    make_hidden(code, format("gpushim__code__%s", kernel_id(kernel)));
    make_hidden(imports, IMPORTS_SYMBOL);

    LLVMMetadataRef described = LLVMGetSubprogram(kernel);
    LLVMValueRef whole = LLVMConstStruct(
        ARGUMENTS(code, imports, add_record(module, "", LLVMConstArray2(type, values, sites.count)),
                  text_in(module, described ? path_of(LLVMDIScopeGetFile(described)) : ""),
                  text_in(module, folder_compiled_in(kernel)),
                  text_in(module, parameters_of(kernel)),
                  i32(described ? LLVMDISubprogramGetLine(described) : 0), i32(sites.count),
                  i32(sites.points), i32(is_ordered)),
        false);
    LLVMSetLinkage(add_record(module, GPUSHIM__OBSERVED_SYMBOL, whole), LLVMExternalLinkage);
    write_object(module, machine_for(target.cpu, LLVMCodeGenLevelNone), path);
}
