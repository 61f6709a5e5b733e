/* Preprocessor helpers of the public headers. Not part of the API. */
#ifndef GPUSHIM_DETAIL_MACROS_H
#define GPUSHIM_DETAIL_MACROS_H

/* Not <stdbool.h>, which would break a program that has a `bool` of its own. */
#ifdef __cplusplus
#define GPUSHIM__BOOL bool
#else
#define GPUSHIM__BOOL _Bool
#endif

/* A macro expands under the user's warnings, which in C++ may forbid C's casts and a 0 pointer. */
#if defined(__cplusplus) && __cplusplus >= 201103L
#define GPUSHIM__CAST(type, ...) static_cast<type>(__VA_ARGS__)
#define GPUSHIM__RECAST(type, ...) reinterpret_cast<type>(__VA_ARGS__)
#define GPUSHIM__NULL nullptr
#else
#define GPUSHIM__CAST(type, ...) ((type)(__VA_ARGS__))
#define GPUSHIM__RECAST GPUSHIM__CAST
#define GPUSHIM__NULL NULL
#endif

/* An object of the type, for where nothing is evaluated. */
#define GPUSHIM__SOME(type) (*GPUSHIM__CAST(__typeof__(type) *, GPUSHIM__NULL))

/* Whose constants gpushim_call_as brings. The kernel header redefines it. */
#define GPUSHIM__THIS_FILE GPUSHIM__NULL

#define GPUSHIM__API __attribute__((__visibility__("default")))

#define GPUSHIM__CAT(a, b) GPUSHIM__CAT_(a, b)
#define GPUSHIM__CAT_(a, b) a##b
#define GPUSHIM__TEXT(x) GPUSHIM__TEXT_(x)
#define GPUSHIM__TEXT_(x) #x

#define GPUSHIM__SITE __FILE__ ":" GPUSHIM__TEXT(__LINE__)
#define GPUSHIM__PRAGMA(...) _Pragma(#__VA_ARGS__)

#define GPUSHIM__DIM(x, y, z, ...)                                                                 \
    {GPUSHIM__CAST(size_t, x) * GPUSHIM__CAST(size_t, (y) != 0 && (z) != 0),                       \
     GPUSHIM__CAST(size_t, y), GPUSHIM__CAST(size_t, z)}

/* C compilers only warn of a wrong pointer type, which in a launch is never what was meant. */
/* clang-format off */
#ifdef __cplusplus
#define GPUSHIM__STRICT_CALL(...) (__VA_ARGS__)
#else
#ifdef __clang__ /* where the first of the errors below covers it */
#define GPUSHIM__KEEP_QUALIFIERS
#else
#define GPUSHIM__KEEP_QUALIFIERS _Pragma("GCC diagnostic error \"-Wdiscarded-qualifiers\"")
#endif
#define GPUSHIM__STRICT_CALL(...)                                                                  \
    __extension__({                                                                                \
        _Pragma("GCC diagnostic push")                                                             \
        _Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"")                           \
        _Pragma("GCC diagnostic error \"-Wpointer-sign\"")                                         \
        _Pragma("GCC diagnostic error \"-Wint-conversion\"")                                       \
        GPUSHIM__KEEP_QUALIFIERS                                                                   \
        gpushim_status gpushim__status = __VA_ARGS__;                                              \
        _Pragma("GCC diagnostic pop")                                                              \
        gpushim__status;                                                                           \
    })
#endif
/* clang-format on */

#endif
