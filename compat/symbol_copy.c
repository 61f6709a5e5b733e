/* Copies to and from the variables of device code. Each becomes one of copy.c's boxes. */
#include "module.h"
#include "work.h"

/* The address of `bytes` at `offset` in a variable, for a copy whose direction is `kind`. */
static char *within(const void *symbol, size_t offset, size_t bytes, enum cudaMemcpyKind kind,
                    enum cudaMemcpyKind usual, const char *call)
{
    const struct gpushim__cuda_variable *variable = gpushim__rt_variable(symbol, call);
    if (!variable)
        return NULL;
    if (offset > variable->size || bytes > variable->size - offset)
        gpushim__rt_refuse(cudaErrorInvalidValue,
                           "%s: %zu bytes at offset %zu run past the end of '%s', which has %zu",
                           call, bytes, offset, variable->name, variable->size);
    else if (gpushim__rt_check_direction(kind, usual, "a variable", call))
        return (char *)variable->address + offset;
    return NULL;
}

bool gpushim__rt_to_symbol(struct cudaMemcpy3DParms *copy, const void *symbol, const void *src,
                           size_t bytes, size_t offset, enum cudaMemcpyKind kind, const char *call)
{
    char *dst = within(symbol, offset, bytes, kind, cudaMemcpyHostToDevice, call);
    *copy = gpushim__rt_range(dst, src, bytes, kind);
    return dst != NULL;
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t bytes, size_t offset,
                               enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy;
    return gpushim__rt_to_symbol(&copy, symbol, src, bytes, offset, kind, __func__)
               ? gpushim__rt_copy_box(copy, 0, BLOCKING, __func__)
               : gpushim__rt_error();
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t bytes,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    struct cudaMemcpy3DParms copy;
    return gpushim__rt_to_symbol(&copy, symbol, src, bytes, offset, kind, __func__)
               ? gpushim__rt_copy_box(copy, stream, ASYNC, __func__)
               : gpushim__rt_error();
}

bool gpushim__rt_from_symbol(struct cudaMemcpy3DParms *copy, void *dst, const void *symbol,
                             size_t bytes, size_t offset, enum cudaMemcpyKind kind,
                             const char *call)
{
    char *src = within(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost, call);
    *copy = gpushim__rt_range(dst, src, bytes, kind);
    return src != NULL;
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t bytes, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy;
    return gpushim__rt_from_symbol(&copy, dst, symbol, bytes, offset, kind, __func__)
               ? gpushim__rt_copy_box(copy, 0, BLOCKING, __func__)
               : gpushim__rt_error();
}

cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t bytes, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    struct cudaMemcpy3DParms copy;
    return gpushim__rt_from_symbol(&copy, dst, symbol, bytes, offset, kind, __func__)
               ? gpushim__rt_copy_box(copy, stream, ASYNC, __func__)
               : gpushim__rt_error();
}
