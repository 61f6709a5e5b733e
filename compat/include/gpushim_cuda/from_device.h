/* clang 19 lets device code name a kernel only where it never learns that the code is used, and it
 * does not look through a variable. So where it has objected, gpushim-cc wraps the launch in a
 * lambda and gives it to gpushim__from_device (compiler/driver/cu_fixups.c). The call then comes
 * out as on the host, and compiler/read/launches.c makes a launch of it. */
#ifndef GPUSHIM_CUDA_FROM_DEVICE_H
#define GPUSHIM_CUDA_FROM_DEVICE_H

#pragma clang system_header

#define GPUSHIM__HIDDEN_CALL __host__ __device__ inline __attribute__((__nodebug__))

template <class GpushimLambda>
GPUSHIM__HIDDEN_CALL auto gpushim__call(GpushimLambda &__lambda) -> decltype(__lambda())
{
    return __lambda();
}

template <class GpushimLambda> struct gpushim__variable_for {
    static constexpr auto __call = &gpushim__call<GpushimLambda>;
};

template <class GpushimLambda>
GPUSHIM__HIDDEN_CALL auto gpushim__from_device(GpushimLambda __lambda) -> decltype(__lambda())
{
    return gpushim__variable_for<GpushimLambda>::__call(__lambda);
}

#undef GPUSHIM__HIDDEN_CALL

#endif
