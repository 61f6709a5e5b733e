/* kernels.c: which kernels are there, what do they take, and what do they reach?
 * Needs: the host's handles. Gives: the kernels that host code can launch, each with an id. */
#include "passes.h"
#include "write.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

const char *kernel_name(const struct cu_kernel *kernel)
{
    const char *name = name_of_scope(LLVMGetSubprogram(kernel->function));
    return name ? name : demangled(kernel->function);
}

const char *site_of_function(LLVMValueRef function)
{
    LLVMMetadataRef described = LLVMGetSubprogram(function);
    LLVMMetadataRef file = described ? LLVMDIScopeGetFile(described) : NULL;
    return file ? format("%s:%u", path_of(file), LLVMGetDebugLocLine(function)) : "?:0";
}

struct layout param_layout(LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef byval = find_attribute(function, index + 1, "byval");
    LLVMAttributeRef align = byval ? find_attribute(function, index + 1, "align") : NULL;
    LLVMTypeRef type =
        byval ? LLVMGetTypeAttributeValue(byval) : LLVMTypeOf(LLVMGetParam(function, index));
    return (struct layout){size_of(type), align ? LLVMGetEnumAttributeValue(align)
                                                : LLVMABIAlignmentOfType(data_layout, type)};
}

/* Annotations are triples of a function, a key and a number. */
static void read_launch_bounds(LLVMModuleRef device, const struct map *kernels)
{
    static const char list[] = "nvvm.annotations", key[] = "maxntidx";
    unsigned count = LLVMGetNamedMetadataNumOperands(device, list);
    LLVMValueRef *annotations = allocate(count, sizeof(LLVMValueRef));
    LLVMGetNamedMetadataOperands(device, list, annotations);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef function = operand(annotations[i], 0);
        struct cu_kernel *kernel = function ? map_get(kernels, function) : NULL;
        unsigned length;
        const char *text = LLVMGetMDString(operand(annotations[i], 1), &length);
        if (kernel && length == sizeof key - 1 && memcmp(text, key, length) == 0)
            kernel->max_threads = LLVMConstIntGetZExtValue(operand(annotations[i], 2));
    }
}

/* It starts like the kernel's name, for whoever reads a profile. */
static const char *id_for(const struct cu_kernel *kernel, unsigned number, const char *tag)
{
    const char *name = kernel_name(kernel);
    int length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return format("%.*s_%u_%s", length, name, number, tag);
}

/* A kernel that is there only without __CUDA_ARCH__ is left out, so launching it fails as it does
 * on a GPU. */
void find_kernels(struct program *program)
{
    struct map by_function = {0};
    struct cu_kernel **end = &program->kernels;
    unsigned number = 0;
    for (const struct handle *stub = program->stubs; stub; stub = stub->next) {
        LLVMValueRef function = LLVMGetNamedFunction(program->device, stub->device_name);
        if (!function || LLVMIsDeclaration(function))
            continue;
        struct cu_kernel *kernel = *end = allocate(1, sizeof *kernel);
        end = &kernel->next;
        kernel->stub = stub->value;
        kernel->function = function;
        kernel->id = id_for(kernel, number++, program->tag);
        map_put(&by_function, function, kernel);
    }
    read_launch_bounds(program->device, &by_function);
}

static void reach(struct cu_kernel *kernel, LLVMValueRef value, struct map *seen)
{
    if (!LLVMIsAConstant(value) || map_get(seen, value))
        return;
    map_put(seen, value, value);

    if (is_shared_variable(value)) {
        kernel->shared_bytes += size_of(LLVMGlobalGetValueType(value));
    } else if (!LLVMIsAFunction(value)) {
        for (unsigned i = 0; i < operand_count(value); i++)
            reach(kernel, operand(value, i), seen);
    } else {
        EACH_INSTRUCTION_OF (instruction, value) {
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
                reach(kernel, operand(instruction, (unsigned)i), seen);
            kernel->calls_through_pointer |=
                LLVMIsACallInst(instruction) && !LLVMIsAFunction(LLVMGetCalledValue(instruction));
        }
    }
}

void measure_kernels(struct program *program)
{
    for (struct cu_kernel *kernel = program->kernels; kernel; kernel = kernel->next)
        reach(kernel, kernel->function, &(struct map){0});
}

void name_kernel(const struct cu_kernel *kernel, LLVMModuleRef copy)
{
    rename_global(LLVMGetNamedFunction(copy, name_of(kernel->function)),
                  format("gpushim_kernel_%s", kernel->id));
}

void deal_kernels(const struct program *program, LLVMModuleRef copy, unsigned part, unsigned parts)
{
    unsigned number = 0;
    for (const struct cu_kernel *kernel = program->kernels; kernel; kernel = kernel->next) {
        if (number++ % parts == part)
            name_kernel(kernel, copy);
        else
            make_internal(LLVMGetNamedFunction(copy, name_of(kernel->function)));
    }
    run_passes(copy, "globaldce");
}
