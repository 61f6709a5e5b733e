/* Text that gives CUDA C++ the keywords of C. gpushim-cc and the library both put it before a
 * source. It is not installed. alignas would not do: it may not follow `static`, as _Alignas may.
 */
#ifndef GPUSHIM_C_KEYWORDS_H
#define GPUSHIM_C_KEYWORDS_H

#define GPUSHIM__C_KEYWORDS                                                                        \
    "template <class Type> __host__ __device__ constexpr unsigned long gpushim__alignas()\n"       \
    "{ return alignof(Type); }\n"                                                                  \
    "template <unsigned long bytes> __host__ __device__ constexpr unsigned long "                  \
    "gpushim__alignas()\n"                                                                         \
    "{ return bytes ? bytes : 1; }\n"                                                              \
    "#define _Alignas(...) __attribute__((__aligned__((gpushim__alignas<__VA_ARGS__>()))))\n"      \
    "#define _Alignof __alignof__\n"                                                               \
    "#define _Bool bool\n"                                                                         \
    "#define _Noreturn __attribute__((__noreturn__))\n"                                            \
    "#define _Static_assert static_assert\n"                                                       \
    "#define _Thread_local __thread\n"                                                             \
    "#define restrict __restrict__\n"

#endif
