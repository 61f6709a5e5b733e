/* CUDA's __v* intrinsics, which work on the bytes or the halves of a word. */
#ifndef GPUSHIM_CUDA_SIMD_H
#define GPUSHIM_CUDA_SIMD_H

/* `Op::of` gets each lane of the three words as an int, which has room for any result. */
template <class GpushimLane, class GpushimOp>
GPUSHIM__ANYWHERE unsigned gpushim__by_lane(unsigned __x, unsigned __y = 0, unsigned __z = 0)
{
    const unsigned __bits = 8 * sizeof(GpushimLane);
    unsigned __result = 0;
#pragma unroll
    for (unsigned __at = 0; __at < 32; __at += __bits) {
        unsigned __lane = GpushimOp::template __of<GpushimLane>(
            (GpushimLane)(__x >> __at), (GpushimLane)(__y >> __at), (GpushimLane)(__z >> __at));
        __result |= (__lane & ((1u << __bits) - 1)) << __at;
    }
    return __result;
}

template <class GpushimLane> GPUSHIM__ANYWHERE int gpushim__clamp_lane(int __value)
{
    return min(max(__value, +std::numeric_limits<GpushimLane>::min()),
               +std::numeric_limits<GpushimLane>::max());
}

/* clang-format off */
#define GPUSHIM__LANE_OP(op, ...)                                                                  \
    struct gpushim__lane_##op {                                                                    \
        template <class GpushimLane>                                                               \
        GPUSHIM__ANYWHERE int __of(int __a, int __b, int __c __attribute__((unused)))              \
        {                                                                                          \
            return __VA_ARGS__;                                                                    \
        }                                                                                          \
    };
GPUSHIM__LANE_OP(add, __a + __b)
GPUSHIM__LANE_OP(sub, __a - __b)
GPUSHIM__LANE_OP(adds, gpushim__clamp_lane<GpushimLane>(__a + __b))
GPUSHIM__LANE_OP(subs, gpushim__clamp_lane<GpushimLane>(__a - __b))
GPUSHIM__LANE_OP(absdiff, __builtin_abs(__a - __b))
GPUSHIM__LANE_OP(absdiffs, gpushim__clamp_lane<GpushimLane>(__builtin_abs(__a - __b)))
GPUSHIM__LANE_OP(avg, (__a + __b + (__a + __b >= 0)) >> 1) /* halves go away from zero */
GPUSHIM__LANE_OP(hadd, (__a + __b) >> 1)
GPUSHIM__LANE_OP(max, max(__a, __b))
GPUSHIM__LANE_OP(min, min(__a, __b))
GPUSHIM__LANE_OP(eq, -(__a == __b)) GPUSHIM__LANE_OP(ne, -(__a != __b))
GPUSHIM__LANE_OP(lt, -(__a < __b)) GPUSHIM__LANE_OP(le, -(__a <= __b))
GPUSHIM__LANE_OP(gt, -(__a > __b)) GPUSHIM__LANE_OP(ge, -(__a >= __b))
GPUSHIM__LANE_OP(max3, max(max(__a, __b), __c))
GPUSHIM__LANE_OP(min3, min(min(__a, __b), __c))
GPUSHIM__LANE_OP(addmax, max(+(GpushimLane)(__a + __b), __c))
GPUSHIM__LANE_OP(addmin, min(+(GpushimLane)(__a + __b), __c))

/* The lane's type is a parameter of the template, so that a function costs nothing until used. */
#define GPUSHIM__ON_LANES(name, lane, params, ...)                                                 \
    template <class GpushimLane = lane> GPUSHIM__ANYWHERE unsigned name params                     \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }
#define GPUSHIM__LANES(op, ...) gpushim__by_lane<GpushimLane, gpushim__lane_##op>(__VA_ARGS__)
#define GPUSHIM__JUST_X (unsigned __x)
#define GPUSHIM__XY (unsigned __x, unsigned __y)
#define GPUSHIM__XYZ (unsigned __x, unsigned __y, unsigned __z)

#define GPUSHIM__BINARY(name, lane, op)                                                            \
    GPUSHIM__ON_LANES(name, lane, GPUSHIM__XY, GPUSHIM__LANES(op, __x, __y))
#define GPUSHIM__COMPARE(suffix, lane, op)                                                         \
    GPUSHIM__BINARY(__vcmp##op##suffix, lane, op)                                                  \
    GPUSHIM__ON_LANES(__vset##op##suffix, lane, GPUSHIM__XY,                                       \
                      GPUSHIM__LANES(op, __x, __y) & (sizeof(lane) == 1 ? 0x01010101 : 0x00010001))
#define GPUSHIM__OF_SIGN(sign, n, lane)                                                            \
    GPUSHIM__BINARY(__vadd##sign##s##n, lane, adds)                                                \
    GPUSHIM__BINARY(__vsub##sign##s##n, lane, subs)                                                \
    GPUSHIM__BINARY(__vabsdiff##sign##n, lane, absdiff)                                            \
    GPUSHIM__BINARY(__vavg##sign##n, lane, avg)                                                    \
    GPUSHIM__BINARY(__vmax##sign##n, lane, max)                                                    \
    GPUSHIM__BINARY(__vmin##sign##n, lane, min)                                                    \
    GPUSHIM__COMPARE(sign##n, lane, lt) GPUSHIM__COMPARE(sign##n, lane, le)                        \
    GPUSHIM__COMPARE(sign##n, lane, gt) GPUSHIM__COMPARE(sign##n, lane, ge)                        \
    GPUSHIM__ON_LANES(__vsad##sign##n, lane, GPUSHIM__XY,                                          \
                      gpushim__sum##n(GPUSHIM__LANES(absdiff, __x, __y)))
#define GPUSHIM__OF_COUNT(n, signed_lane, lane)                                                    \
    GPUSHIM__OF_SIGN(s, n, signed_lane)                                                            \
    GPUSHIM__OF_SIGN(u, n, lane)                                                                   \
    GPUSHIM__BINARY(__vadd##n, lane, add)                                                          \
    GPUSHIM__BINARY(__vsub##n, lane, sub)                                                          \
    GPUSHIM__BINARY(__vhaddu##n, lane, hadd)                                                       \
    GPUSHIM__COMPARE(n, lane, eq) GPUSHIM__COMPARE(n, lane, ne)                                    \
    GPUSHIM__ON_LANES(__vabs##n, signed_lane, GPUSHIM__JUST_X, GPUSHIM__LANES(absdiff, __x))       \
    GPUSHIM__ON_LANES(__vabsss##n, signed_lane, GPUSHIM__JUST_X, GPUSHIM__LANES(absdiffs, __x))    \
    GPUSHIM__ON_LANES(__vneg##n, signed_lane, GPUSHIM__JUST_X, GPUSHIM__LANES(sub, 0, __x))        \
    GPUSHIM__ON_LANES(__vnegss##n, signed_lane, GPUSHIM__JUST_X, GPUSHIM__LANES(subs, 0, __x))

GPUSHIM__ANYWHERE unsigned gpushim__sum2(unsigned __x) { return (__x & 0xffff) + (__x >> 16); }
GPUSHIM__ANYWHERE unsigned gpushim__sum4(unsigned __x)
{
    return gpushim__sum2((__x & 0x00ff00ff) + (__x >> 8 & 0x00ff00ff));
}
GPUSHIM__OF_COUNT(2, short, unsigned short)
GPUSHIM__OF_COUNT(4, signed char, unsigned char)

/* ---- For dynamic programming: __vi*, where `relu` raises a negative result to 0 -------------- */

#define GPUSHIM__OF_WORD(m, order, suffix, type)                                                   \
    GPUSHIM__ANYWHERE type __vi##m##3_##suffix(type __x, type __y, type __z)                       \
    {                                                                                              \
        return m(m(__x, __y), __z);                                                                \
    }                                                                                              \
    GPUSHIM__ANYWHERE type __viadd##m##_##suffix(type __x, type __y, type __z)                     \
    {                                                                                              \
        return m((type)((unsigned)__x + __y), __z);                                                \
    }                                                                                              \
    GPUSHIM__ANYWHERE type __vib##m##_##suffix(type __x, type __y, bool *__first)                  \
    {                                                                                              \
        return (*__first = __x order __y) ? __x : __y;                                             \
    }
#define GPUSHIM__OF_PAIR(m, order, suffix, lane)                                                   \
    GPUSHIM__ON_LANES(__vi##m##3_##suffix, lane, GPUSHIM__XYZ, GPUSHIM__LANES(m##3, __x, __y, __z))\
    GPUSHIM__ON_LANES(__viadd##m##_##suffix, lane, GPUSHIM__XYZ,                                   \
                      GPUSHIM__LANES(add##m, __x, __y, __z))                                       \
    GPUSHIM__ON_LANES(__vib##m##_##suffix, lane,                                                   \
                      (unsigned __x, unsigned __y, bool *__high, bool *__low),                     \
                      *__high = (lane)(__x >> 16) order (lane)(__y >> 16),                         \
                      *__low = (lane)__x order (lane)__y, GPUSHIM__LANES(m, __x, __y))
#define GPUSHIM__RELU(name)                                                                        \
    GPUSHIM__ANYWHERE int name##_s32_relu(int __x, int __y, int __z)                               \
    {                                                                                              \
        return max(name##_s32(__x, __y, __z), 0);                                                  \
    }                                                                                              \
    GPUSHIM__ON_LANES(name##_s16x2_relu, short, GPUSHIM__XYZ,                                      \
                      GPUSHIM__LANES(max, name##_s16x2<GpushimLane>(__x, __y, __z)))
#define GPUSHIM__MIN_OR_MAX(m, order)                                                              \
    GPUSHIM__OF_WORD(m, order, s32, int)                                                           \
    GPUSHIM__OF_WORD(m, order, u32, unsigned)                                                      \
    GPUSHIM__OF_PAIR(m, order, s16x2, short)                                                       \
    GPUSHIM__OF_PAIR(m, order, u16x2, unsigned short)                                              \
    GPUSHIM__RELU(__vi##m##3)                                                                      \
    GPUSHIM__RELU(__viadd##m)                                                                      \
    GPUSHIM__ANYWHERE int __vi##m##_s32_relu(int __x, int __y) { return max(m(__x, __y), 0); }     \
    GPUSHIM__ON_LANES(__vi##m##_s16x2_relu, short, GPUSHIM__XY,                                    \
                      GPUSHIM__LANES(max, GPUSHIM__LANES(m, __x, __y)))
GPUSHIM__MIN_OR_MAX(max, >=)
GPUSHIM__MIN_OR_MAX(min, <=)
/* clang-format on */

#endif
