/* kernels.c: which kernels are there, and what are their launch bounds?
 * Needs: a .cu file's handles. Gives: the kernels that host code can launch, each with an id. */
#include "passes.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

const char *kernel_name(const struct kernel *kernel)
{
    const char *name = qualified_name_of_scope(LLVMGetSubprogram(kernel->function));
    return name ? name : demangled(kernel->function);
}

/* Annotations are triples of a function, a key and a number. Gives each function's number. */
static struct map annotated(LLVMModuleRef device, const char *key)
{
    static const char list[] = "nvvm.annotations";
    unsigned count = LLVMGetNamedMetadataNumOperands(device, list);
    LLVMValueRef *annotations = allocate(count, sizeof(LLVMValueRef));
    LLVMGetNamedMetadataOperands(device, list, annotations);
    struct map numbers = {0};
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef function = operand(annotations[i], 0);
        const char *text = text_field(LLVMValueAsMetadata(annotations[i]), 1);
        if (function && text && strcmp(text, key) == 0)
            map_put(&numbers, function, operand(annotations[i], 2));
    }
    return numbers;
}

struct map kernels_in(LLVMModuleRef device)
{
    return annotated(device, "kernel");
}

static void read_launch_bounds(const struct program *program)
{
    struct map bounds = annotated(program->device, "maxntidx");
    for (struct kernel *kernel = program->kernels; kernel; kernel = kernel->next) {
        if (!map_get(&bounds, kernel->function))
            continue;
        kernel->max_threads = LLVMConstIntGetZExtValue(map_get(&bounds, kernel->function));
    }
}

/* It starts like the kernel's name, for whoever reads a profile. */
static const char *id_for(const struct kernel *kernel, unsigned number, const char *tag)
{
    const char *name = name_of_scope(LLVMGetSubprogram(kernel->function));
    name = name ? name : name_of(kernel->function);
    int length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return format("%.*s_%u_%s", length, name, number, tag);
}

static struct kernel *add_kernel(struct kernel ***end, LLVMValueRef function)
{
    struct kernel *kernel = **end = allocate(1, sizeof *kernel);
    *end = &kernel->next;
    kernel->function = function;
    return kernel;
}

/* A C kernel's id is its name. */
void find_kernels(struct program *program)
{
    static const char prefix[] = "gpushim_kernel_";
    struct kernel **end = &program->kernels;
    unsigned count = 0;
    EACH_OF (LLVMValueRef, function, program->named, program->named_count) {
        if (!LLVMIsAFunction(*function))
            continue;
        struct kernel *kernel = add_kernel(&end, *function);
        kernel->handles = map_get(&program->handles, *function);
        add_note(*function, NOTE_KERNEL, id_for(kernel, count++, options.tag));
    }

    EACH_FUNCTION (function, program->device)
        if (!program->is_cuda && !LLVMIsDeclaration(function) &&
            starts_with(name_of(function), prefix))
            add_note(add_kernel(&end, function)->function, NOTE_KERNEL,
                     name_of(function) + strlen(prefix));
}

/* Once what nothing reaches is gone, any other kernel is one that only device code names. */
void find_child_kernels(struct program *program)
{
    struct kernel **end = &program->kernels;
    unsigned count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    struct map all = program->is_cuda ? kernels_in(program->device) : (struct map){0};
    EACH_FUNCTION (function, program->device) {
        if (!map_get(&all, function) || kernel_id(function))
            continue;
        add_note(function, NOTE_KERNEL, id_for(add_kernel(&end, function), count++, options.tag));
        LLVMSetLinkage(function, LLVMExternalLinkage);
    }
    if (program->is_cuda)
        read_launch_bounds(program);
}

/* The gpushim__cuda_services that it leads to, by calls or by addresses. */
unsigned services_of(const struct kernel *kernel)
{
    unsigned services = 0;
    for (const struct reached *each = reached_from(kernel->function); each; each = each->next) {
        if (matches(name_of(each->global), "gpushim__cuda_printf"))
            services |= GPUSHIM__CUDA_PRINTF;
        if (matches(name_of(each->global), "gpushim__cuda_malloc gpushim__cuda_free"))
            services |= GPUSHIM__CUDA_HEAP;
    }
    return services;
}
