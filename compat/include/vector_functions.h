/* make_float4 and its kin. For C and C++. */
#ifndef GPUSHIM_CUDA_VECTOR_FUNCTIONS_H
#define GPUSHIM_CUDA_VECTOR_FUNCTIONS_H

#include "vector_types.h"

/* clang-format off */
#define GPUSHIM__MAKE(type, params, ...)                                                           \
    GPUSHIM__ANYWHERE type make_##type params                                                      \
    {                                                                                              \
        type __made = {__VA_ARGS__};                                                               \
        return __made;                                                                             \
    }
#define GPUSHIM__MAKE4(type, element)                                                              \
    GPUSHIM__MAKE(type, (element __x, element __y, element __z, element __w), __x, __y, __z, __w)
#define GPUSHIM__MAKERS(name, element)                                                             \
    GPUSHIM__MAKE(name##1, (element __x), __x)                                                     \
    GPUSHIM__MAKE(name##2, (element __x, element __y), __x, __y)                                   \
    GPUSHIM__MAKE(name##3, (element __x, element __y, element __z), __x, __y, __z)                 \
    GPUSHIM__MAKE4(name##4, element)
#define GPUSHIM__WIDE_MAKERS(name, element)                                                        \
    GPUSHIM__MAKE4(name##4_16a, element) GPUSHIM__MAKE4(name##4_32a, element)
GPUSHIM__FAMILIES(GPUSHIM__MAKERS)
GPUSHIM__WIDE_FAMILIES(GPUSHIM__WIDE_MAKERS)
/* clang-format on */

#undef GPUSHIM__MAKE
#undef GPUSHIM__MAKE4
#undef GPUSHIM__MAKERS
#undef GPUSHIM__WIDE_MAKERS

#endif
