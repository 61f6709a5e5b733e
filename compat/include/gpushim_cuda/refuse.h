/* Ways to declare names so that a use is an error, at the user's line, that names the feature. */
#ifndef GPUSHIM_CUDA_REFUSE_H
#define GPUSHIM_CUDA_REFUSE_H

#pragma GCC system_header

#define GPUSHIM__REFUSAL(feature) "gpushim does not support " feature

/* Before version 12, gcc can only warn of a name. */
#if __has_attribute(unavailable)
#define GPUSHIM__NO_NAME(feature) __attribute__((unavailable(GPUSHIM__REFUSAL(feature))))
#else
#define GPUSHIM__NO_NAME(feature) __attribute__((deprecated(GPUSHIM__REFUSAL(feature))))
#endif

/* A host function's call is an error only if code is made for it. So it may stand in an inline
 * function or a template that the program never uses. clang has that from version 14, but
 * overlooks a call that may throw past a destructor. */
#if __has_attribute(error)
#define GPUSHIM__NO_CALL(feature) __attribute__((error(GPUSHIM__REFUSAL(feature)), nothrow))
#else
#define GPUSHIM__NO_CALL(feature) GPUSHIM__NO_NAME(feature)
#endif

/* Compilers had a mode for C23 before they had its `(...)`. */
#if defined __cplusplus || (__STDC_VERSION__ > 201710L && (__GNUC__ >= 13 || __clang_major__ >= 16))
#define GPUSHIM__ANY_ARGUMENTS ...
#else
#define GPUSHIM__ANY_ARGUMENTS
#endif

/* The type of a function of any arguments, which gives a `result`. It goes by way of a pointer,
 * since in C23 clang cannot parse a bare function type here. */
#define GPUSHIM__ANY_CALL(result) __typeof__(*(result(*)(GPUSHIM__ANY_ARGUMENTS))0)

/* Before version 16, clang overlooks the call of a function that has no prototype. */
#if defined __clang__ && __clang_major__ < 16 && !defined __cplusplus
#define GPUSHIM__NO_ANY_CALL GPUSHIM__NO_NAME
#else
#define GPUSHIM__NO_ANY_CALL GPUSHIM__NO_CALL
#endif

/* Each is followed by a list of names. */
#define GPUSHIM__NO_CALLS(result, feature)                                                         \
    GPUSHIM__NO_ANY_CALL(feature) extern GPUSHIM__ANY_CALL(result)
#define GPUSHIM__NO_VALUES(type, feature) GPUSHIM__NO_NAME(feature) extern const type
#define GPUSHIM__NO_TYPES(feature) GPUSHIM__NO_NAME(feature) typedef int

#endif
