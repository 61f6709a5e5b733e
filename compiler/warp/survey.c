/* survey.c: which kernels are there, what does each reach, and where do its shared arrays go?
 * Needs: nothing inlined yet. Gives: the kernels, with those refused that cannot be inlined into
 * one function. Alters no IR. */
#include "passes.h"

#include <string.h>

/* Instructions after inlining, before optimisation. Past it, code for 32 lanes takes minutes. */
enum { MOST_INSTRUCTIONS = 200000 };

struct visit {
    bool open; /* its callees are being visited */
    uint64_t inlined_size;
};

struct survey {
    struct kernel *kernel;
    struct map visits; /* of functions, variables and constants */
    LLVMValueRef *arrays;
    size_t array_count;
};

static void refuse(struct survey *survey, const char *what, LLVMValueRef where)
{
    if (!survey->kernel->refusal)
        survey->kernel->refusal = format("it %s at %s", what, site_of(where));
}

static uint64_t visit_function(struct survey *survey, LLVMValueRef function, LLVMValueRef where);

static void visit_constant(struct survey *survey, LLVMValueRef constant, LLVMValueRef where)
{
    if (LLVMIsAFunction(constant)) {
        refuse(survey, "uses a pointer to a function", where);
        visit_function(survey, constant, where);
        return;
    }
    if (!LLVMIsAConstant(constant) || LLVMGetNumOperands(constant) == 0 ||
        map_get(&survey->visits, constant))
        return;
    map_put(&survey->visits, constant, constant);

    /* A variable's one operand is its initialiser, which the dynamic shared array lacks. */
    if (is_shared_variable(constant))
        survey->arrays[survey->array_count++] = constant;
    else if (constant_name(constant))
        map_put(&survey->kernel->constants, constant, constant);
    else if (LLVMIsAGlobalVariable(constant) && !LLVMIsGlobalConstant(constant))
        refuse(survey, "uses a mutable global variable", where);
    for (unsigned i = 0; i < operand_count(constant); i++)
        visit_constant(survey, operand(constant, i), where);
}

static uint64_t visit_instruction(struct survey *survey, LLVMValueRef instruction)
{
    for (unsigned i = 0; i < operand_count(instruction); i++)
        visit_constant(survey, operand(instruction, i), instruction);
    if (!LLVMIsACallInst(instruction))
        return 1;

    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (builtin_of(instruction) == GPU_ONLY)
        refuse(survey, "has inline assembly or an instruction that only a GPU has", instruction);
    else if (!LLVMIsAFunction(callee))
        refuse(survey, "calls through a pointer", instruction);
    else
        return 1 + visit_function(survey, callee, instruction);
    return 1;
}

static uint64_t visit_function(struct survey *survey, LLVMValueRef function, LLVMValueRef where)
{
    struct visit *visit = map_get(&survey->visits, function);
    if (visit) {
        if (visit->open)
            refuse(survey, "recurses", where);
        return visit->inlined_size;
    }

    visit = allocate(1, sizeof *visit);
    map_put(&survey->visits, function, visit);
    visit->open = true;
    uint64_t size = 0;
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block)
            size += visit_instruction(survey, instruction);
    visit->open = false;
    return visit->inlined_size = size > MOST_INSTRUCTIONS ? MOST_INSTRUCTIONS + 1 : size;
}

/* An array of a few vectors or more starts on a cache line, which costs at most a quarter more. */
static void place_shared_arrays(const struct survey *survey)
{
    struct kernel *kernel = survey->kernel;
    uint64_t end = 0;
    bool fits = true;
    for (size_t i = 0; i < survey->array_count; i++) {
        uint64_t size = size_of(LLVMGlobalGetValueType(survey->arrays[i]));
        uint64_t align = LLVMPreferredAlignmentOfGlobal(data_layout, survey->arrays[i]);
        if (size >= 256 && align < 64)
            align = 64;
        uint64_t *offset = allocate(1, sizeof *offset);
        *offset = (end + align - 1) / align * align;
        map_put(&kernel->shared_offsets, survey->arrays[i], offset);
        end = *offset + size;
        kernel->shared_bytes += size;
        fits &= align <= GPUSHIM__STATIC_SHARED_ALIGN && end <= GPUSHIM__STATIC_SHARED_ROOM;
    }
    if (!fits && !kernel->refusal)
        kernel->refusal = "its shared arrays do not fit in a block's buffer";
}

struct kernel *survey(LLVMModuleRef module)
{
    static const char prefix[] = "gpushim_kernel_";
    size_t globals = 0;
    EACH_GLOBAL (global, module)
        globals++;
    LLVMValueRef *arrays = allocate(globals, sizeof(LLVMValueRef));

    struct kernel *first = NULL, **end = &first;
    EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function) || !starts_with(name_of(function), prefix))
            continue;
        struct kernel *kernel = *end = allocate(1, sizeof *kernel);
        end = &kernel->next;
        kernel->name = format("%s", name_of(function) + strlen(prefix));

        struct survey state = {.kernel = kernel, .arrays = arrays};
        if (visit_function(&state, function, NULL) > MOST_INSTRUCTIONS && !kernel->refusal)
            kernel->refusal =
                format("it has over %d instructions once its calls are inlined", MOST_INSTRUCTIONS);
        place_shared_arrays(&state);
        kernel->function = kernel->refusal ? NULL : function;
    }
    return first;
}
