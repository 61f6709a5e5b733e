/* A group's asynchronous copies. Each thread copies its share: by cp.async from global to shared
 * memory, and otherwise at once. The group may read all of it after `wait`. */
#ifndef GPUSHIM_CUDA_MEMCPY_ASYNC_H
#define GPUSHIM_CUDA_MEMCPY_ASYNC_H

#include "../cooperative_groups.h"
#include "../cuda_pipeline_primitives.h"

#ifdef __CUDA__
#pragma clang system_header

namespace cooperative_groups
{
namespace __detail
{

/* Neighbouring threads take neighbouring pieces. Returns the bytes that whole pieces cover. */
template <class GpushimPiece, class GpushimGroup>
GPUSHIM__METHOD size_t __copy_pieces(const GpushimGroup &__group, char *__to, const char *__from,
                                     size_t __bytes)
{
    size_t __count = __bytes / sizeof(GpushimPiece);
    for (size_t __i = __group.thread_rank(); __i < __count; __i += __group.size())
        ((GpushimPiece *)__to)[__i] = ((const GpushimPiece *)__from)[__i];
    return __count * sizeof(GpushimPiece);
}

template <class GpushimGroup>
GPUSHIM__METHOD void __copy(const GpushimGroup &__group, void *__to, const void *__from,
                            size_t __bytes)
{
    size_t __done = 0;
    bool __is_aligned = ((uintptr_t)__to | (uintptr_t)__from) % sizeof(unsigned) == 0;
    if (__is_aligned && __isShared(__to) && __isGlobal(__from)) {
        __done = __bytes / 4 * 4;
        for (size_t __i = 4 * __group.thread_rank(); __i < __done; __i += 4 * __group.size())
            gpushim__copy_async<4>((char *)__to + __i, (const char *)__from + __i, 4);
    } else if (__is_aligned) {
        __done = __copy_pieces<unsigned>(__group, (char *)__to, (const char *)__from, __bytes);
    }
    __copy_pieces<char>(__group, (char *)__to + __done, (const char *)__from + __done,
                        __bytes - __done);
    __pipeline_commit();
}

} // namespace __detail

/* A size is an integer or a cuda::aligned_size_t. */
template <class GpushimGroup, class GpushimElement, class GpushimSize>
GPUSHIM__METHOD void memcpy_async(const GpushimGroup &__group, GpushimElement *__to,
                                  const GpushimElement *__from, const GpushimSize &__bytes)
{
    __detail::__copy(__group, __to, __from, (size_t)__bytes);
}

/* Copies as many elements as both sides have. */
template <class GpushimGroup, class GpushimElement, class GpushimRoom, class GpushimCount>
GPUSHIM__METHOD void memcpy_async(const GpushimGroup &__group, GpushimElement *__to,
                                  const GpushimRoom &__room, const GpushimElement *__from,
                                  const GpushimCount &__count)
{
    memcpy_async(__group, __to, __from, ullmin((size_t)__room, (size_t)__count) * sizeof *__to);
}

template <unsigned GpushimPending, class GpushimGroup>
GPUSHIM__METHOD void wait_prior(const GpushimGroup &__group)
{
    __pipeline_wait_prior(GpushimPending);
    __group.sync();
}

template <class GpushimGroup> GPUSHIM__METHOD void wait(const GpushimGroup &__group)
{
    wait_prior<0>(__group);
}

} // namespace cooperative_groups

#endif
#endif
