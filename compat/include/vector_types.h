/* CUDA's vector types, with its sizes and alignments, and dim3. For C and C++. */
#ifndef GPUSHIM_CUDA_VECTOR_TYPES_H
#define GPUSHIM_CUDA_VECTOR_TYPES_H

/* Libraries test this to learn that the types are there. */
#define __VECTOR_TYPES_H__

#include "gpushim_cuda/qualifiers.h"

/* X(name, element) for each family: name1 to name4. */
#define GPUSHIM__FAMILIES(X)                                                                       \
    X(char, signed char)                                                                           \
    X(uchar, unsigned char)                                                                        \
    X(short, short)                                                                                \
    X(ushort, unsigned short)                                                                      \
    X(int, int)                                                                                    \
    X(uint, unsigned int)                                                                          \
    X(float, float)                                                                                \
    GPUSHIM__WIDE_FAMILIES(X)

/* These also have name4_16a and name4_32a. */
#define GPUSHIM__WIDE_FAMILIES(X)                                                                  \
    X(long, long)                                                                                  \
    X(ulong, unsigned long)                                                                        \
    X(longlong, long long)                                                                         \
    X(ulonglong, unsigned long long)                                                               \
    X(double, double)

/* clang-format off */
#define GPUSHIM__STRUCTS(name, element)                                                            \
    typedef struct name##1 { element x; } name##1;                                                 \
    typedef struct __align__(2 * sizeof(element)) name##2 { element x, y; } name##2;               \
    typedef struct name##3 { element x, y, z; } name##3;                                           \
    typedef struct __align__(sizeof(element) < 4 ? 4 * sizeof(element) : 16) name##4 {             \
        element x, y, z, w;                                                                        \
    } name##4;
#define GPUSHIM__WIDE_STRUCTS(name, element)                                                       \
    typedef struct __align__(16) name##4_16a { element x, y, z, w; } name##4_16a;                  \
    typedef struct __align__(32) name##4_32a { element x, y, z, w; } name##4_32a;
GPUSHIM__FAMILIES(GPUSHIM__STRUCTS)
GPUSHIM__WIDE_FAMILIES(GPUSHIM__WIDE_STRUCTS)
#undef GPUSHIM__STRUCTS
#undef GPUSHIM__WIDE_STRUCTS

#if defined(__cplusplus) && __cplusplus >= 201103L
#define GPUSHIM__CONSTEXPR constexpr
#else
#define GPUSHIM__CONSTEXPR
#endif

typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
    __host__ __device__ GPUSHIM__CONSTEXPR
    dim3(unsigned int __x = 1, unsigned int __y = 1, unsigned int __z = 1)
        : x(__x), y(__y), z(__z) {}
    __host__ __device__ GPUSHIM__CONSTEXPR dim3(uint3 __v) : x(__v.x), y(__v.y), z(__v.z) {}
#if __cplusplus >= 201103L
    __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#else
    __host__ __device__ operator uint3() const { uint3 __v = {x, y, z}; return __v; }
#endif
#endif
} dim3;
/* clang-format on */

#endif
