#!/bin/bash
# The headers of the libraries that we lack can be included and their names used. A call fails the
# build once, at its line, and only if code is made for it.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

include=$STAGE/include/gpushim/cuda
mapfile -t headers < <(FOLDER='' awk -f "$SRCDIR/compat/libraries/headers.awk" \
    "$SRCDIR"/compat/libraries/names/*.txt)
((${#headers[@]} > 60)) || fail "there are only ${#headers[@]} headers"

# Each alone. Those that only include another are left out.
for header in "${headers[@]}"; do
    [[ $header != gpushim_cuda/* && $(wc -l <"$include/$header") -gt 1 ]] || continue
    echo "#include <$header>" | "${cc[@]}" -I"$include" -fsyntax-only -x c - || fail "$header"
done

{
    printf '#include <%s>\n' cuda.h "${headers[@]}"
    cat <<'END'
#include <string.h>

struct handles { cudnnHandle_t dnn; cufftHandle fft; ncclComm_t comm; CUmodule module; };

#if defined __cplusplus || !defined __clang__ || __clang_major__ >= 16
static inline cusparseStatus_t never_called(struct handles *all, cusparseHandle_t *sparse)
{
    nvmlMemory_t memory;
    cudnnCreate(&all->dnn);
    cufftPlan1d(&all->fft, 8, CUFFT_C2C, 1);
    nvmlDeviceGetMemoryInfo(0, &memory);
    nppiFree(nppiMalloc_8u_C1(1, (int)memory.free, 0));
    return cusparseCreate(sparse);
}
#endif

#ifdef __cplusplus
template <class Handle, cudnnStatus_t (*destroy)(Handle)> struct owner {
    Handle handle;
    ~owner() { destroy(handle); }
};
typedef owner<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor> tensor;
inline void never_made() { tensor unused = {}; }
template <class T> struct traits;
template <> struct traits<float> { static constexpr auto getrf = cusolverDnSgetrf; };
#endif

int main(void)
{
    int version = 0, major = 0;
    PFN_cuTensorMapEncodeTiled encode = 0;
    bool right = !strcmp(cudnnGetErrorString(CUDNN_STATUS_BAD_PARAM), "CUDNN_STATUS_BAD_PARAM") &&
        !strcmp(cusparseGetErrorName((cusparseStatus_t)3), "CUSPARSE_STATUS_INVALID_VALUE") &&
        !strcmp(ncclGetErrorString(ncclSuccess), "ncclSuccess") &&
        !strcmp(nvrtcGetErrorString((nvrtcResult)31), "unrecognized error code") &&
        !cufftGetVersion(&version) && !cufftGetProperty(MAJOR_VERSION, &major) &&
        major == version / 1000 && cufftGetVersion(0) == CUFFT_INVALID_VALUE &&
        nvmlInit() == NVML_ERROR_DRIVER_NOT_LOADED && !encode &&
        cudnnGetVersion() == CUDNN_VERSION && CUFFT_Z2Z == 0x69 && NPP_BAD_ARGUMENT_ERROR == -5;
    return !right;
}
END
} >common.c

cat >call.c <<'END'
#include <cufft.h>
static inline cufftResult plan(cufftHandle *made) { return cufftPlan1d(made, 8, CUFFT_C2C, 1); }
int first(cufftHandle *made) { return plan(made) == CUFFT_SUCCESS; }
END

refused() {
    ! "$@" 2>log || fail "$* succeeds"
    [[ $(grep -c 'error:' log) == 1 ]] || fail "$* says: $(cat log)"
    expect_line log "^call\.cu?:2:.*error: .*cufftPlan1d.*gpushim does not support this call of cuFFT"
}

for compiler in "${cc[*]} -std=c99" "${cc[*]} -std=c2x" "$clang -std=c11" "$clang -std=c2x" \
    "g++ -x c++" "$clang -x c++ -std=c++11"; do
    read -ra compile <<<"$compiler"
    if ! echo '#include <stdlib.h>' | "${compile[@]}" -E - >/dev/null 2>&1; then
        echo "Skipped $compiler: it is not installed"
        continue
    fi
    "${compile[@]}" -I"$include" -Wall -Wextra -Wno-unused-function -Werror common.c -o common
    ./common || fail "$compiler: a name or a version is wrong"
    refused "${compile[@]}" -I"$include" -c call.c
done

[[ -x $STAGE/lib/libgpushim/cuda/bin/nvcc ]] || exit 0
cp common.c common.cu
"$STAGE/bin/gpushim-cc" --no-warp --no-check common.cu -o common -lcudnn -lcufft -lnccl
./common || fail "in a .cu file, a name or a version is wrong"
{ cat call.c && echo 'int second(cufftHandle *made) { return plan(made + 1) || cufftDestroy(*made); }'; } >call.cu
refused "$STAGE/bin/gpushim-cc" -O2 --no-warp --no-check -c call.cu
expect_line log '^call\.cu:4: note: cufftDestroy: '
[[ $(wc -l <log) == 2 && ! -e call.o ]] || fail "there is more: $(cat log)"

printf '#include <cufft.h>\nint f(cufftHandle *made) { struct guard { ~guard(); } g; return cufftPlan1d(made, 8, CUFFT_C2C, 1); }\n' >call.cu
refused "$STAGE/bin/gpushim-cc" --no-warp --no-check -dc call.cu
