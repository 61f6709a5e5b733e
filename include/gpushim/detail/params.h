/* Walks a kernel's signature: `name, (type, param), (type, param)...`. Not part of the API.
 * The name travels with the list so that no variadic macro is ever left without arguments. */
#ifndef GPUSHIM_DETAIL_PARAMS_H
#define GPUSHIM_DETAIL_PARAMS_H

#include "macros.h"

/* `prefix` joined to the kernel's name. */
#define GPUSHIM__NAME(prefix, ...) GPUSHIM__CAT(prefix, GPUSHIM__FIRST(__VA_ARGS__, ~))
#define GPUSHIM__FIRST(first, ...) first

/* m(n, type, param) for each parameter, with commas between and n counting down to 1;
 * or `none` if there are no parameters. */
#define GPUSHIM__EACH(m, none, ...)                                                                \
    GPUSHIM__EACH_(GPUSHIM__COUNT(__VA_ARGS__), m, none, __VA_ARGS__, ~)
#define GPUSHIM__EACH_(count, m, none, name, ...)                                                  \
    GPUSHIM__CAT(GPUSHIM__EACH_, count)(m, none, __VA_ARGS__)
#define GPUSHIM__ONE(m, n, pair) GPUSHIM__APPLY(m, (n, GPUSHIM__OPEN pair))
#define GPUSHIM__APPLY(m, arguments) m arguments
#define GPUSHIM__OPEN(...) __VA_ARGS__

/* clang-format off */
#define GPUSHIM__COUNT(...) GPUSHIM__PICK(__VA_ARGS__, \
    32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define GPUSHIM__PICK(name, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, \
    p17, p18, p19, p20, p21, p22, p23, p24, p25, p26, p27, p28, p29, p30, p31, p32, count, ...) \
    GPUSHIM__SECOND(GPUSHIM__IS_PAIR count, count, ~)

/* With too many parameters, a pair lands where the count should be. The error then has a name. */
#define GPUSHIM__IS_PAIR(...) ~, TOO_MANY
#define GPUSHIM__SECOND(...) GPUSHIM__SECOND_(__VA_ARGS__)
#define GPUSHIM__SECOND_(first, second, ...) second
#define GPUSHIM__EACH_TOO_MANY(...) a_kernel_takes_at_most_32_parameters *

/* A comma, if there are parameters. */
#define GPUSHIM__COMMA(...) \
    GPUSHIM__SECOND(GPUSHIM__CAT(GPUSHIM__NO_COMMA_, GPUSHIM__COUNT(__VA_ARGS__)), GPUSHIM__PUT, ~)(,)
#define GPUSHIM__NO_COMMA_0 ~, GPUSHIM__DROP
#define GPUSHIM__PUT(...) __VA_ARGS__
#define GPUSHIM__DROP(...)

#define GPUSHIM__EACH_0(m, none, ...) none
#define GPUSHIM__EACH_1(m, none, p, ...) GPUSHIM__ONE(m, 1, p)
#define GPUSHIM__EACH_2(m, none, p, ...) GPUSHIM__ONE(m, 2, p), GPUSHIM__EACH_1(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_3(m, none, p, ...) GPUSHIM__ONE(m, 3, p), GPUSHIM__EACH_2(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_4(m, none, p, ...) GPUSHIM__ONE(m, 4, p), GPUSHIM__EACH_3(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_5(m, none, p, ...) GPUSHIM__ONE(m, 5, p), GPUSHIM__EACH_4(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_6(m, none, p, ...) GPUSHIM__ONE(m, 6, p), GPUSHIM__EACH_5(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_7(m, none, p, ...) GPUSHIM__ONE(m, 7, p), GPUSHIM__EACH_6(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_8(m, none, p, ...) GPUSHIM__ONE(m, 8, p), GPUSHIM__EACH_7(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_9(m, none, p, ...) GPUSHIM__ONE(m, 9, p), GPUSHIM__EACH_8(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_10(m, none, p, ...) GPUSHIM__ONE(m, 10, p), GPUSHIM__EACH_9(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_11(m, none, p, ...) GPUSHIM__ONE(m, 11, p), GPUSHIM__EACH_10(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_12(m, none, p, ...) GPUSHIM__ONE(m, 12, p), GPUSHIM__EACH_11(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_13(m, none, p, ...) GPUSHIM__ONE(m, 13, p), GPUSHIM__EACH_12(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_14(m, none, p, ...) GPUSHIM__ONE(m, 14, p), GPUSHIM__EACH_13(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_15(m, none, p, ...) GPUSHIM__ONE(m, 15, p), GPUSHIM__EACH_14(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_16(m, none, p, ...) GPUSHIM__ONE(m, 16, p), GPUSHIM__EACH_15(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_17(m, none, p, ...) GPUSHIM__ONE(m, 17, p), GPUSHIM__EACH_16(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_18(m, none, p, ...) GPUSHIM__ONE(m, 18, p), GPUSHIM__EACH_17(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_19(m, none, p, ...) GPUSHIM__ONE(m, 19, p), GPUSHIM__EACH_18(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_20(m, none, p, ...) GPUSHIM__ONE(m, 20, p), GPUSHIM__EACH_19(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_21(m, none, p, ...) GPUSHIM__ONE(m, 21, p), GPUSHIM__EACH_20(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_22(m, none, p, ...) GPUSHIM__ONE(m, 22, p), GPUSHIM__EACH_21(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_23(m, none, p, ...) GPUSHIM__ONE(m, 23, p), GPUSHIM__EACH_22(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_24(m, none, p, ...) GPUSHIM__ONE(m, 24, p), GPUSHIM__EACH_23(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_25(m, none, p, ...) GPUSHIM__ONE(m, 25, p), GPUSHIM__EACH_24(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_26(m, none, p, ...) GPUSHIM__ONE(m, 26, p), GPUSHIM__EACH_25(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_27(m, none, p, ...) GPUSHIM__ONE(m, 27, p), GPUSHIM__EACH_26(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_28(m, none, p, ...) GPUSHIM__ONE(m, 28, p), GPUSHIM__EACH_27(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_29(m, none, p, ...) GPUSHIM__ONE(m, 29, p), GPUSHIM__EACH_28(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_30(m, none, p, ...) GPUSHIM__ONE(m, 30, p), GPUSHIM__EACH_29(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_31(m, none, p, ...) GPUSHIM__ONE(m, 31, p), GPUSHIM__EACH_30(m, none, __VA_ARGS__)
#define GPUSHIM__EACH_32(m, none, p, ...) GPUSHIM__ONE(m, 32, p), GPUSHIM__EACH_31(m, none, __VA_ARGS__)
/* clang-format on */

#endif
