/* cuBLAS adds up what one of our kernels has written, on our stream and in our memory. */
#include <gpushim/kernel.h>

GPUSHIM_KERNEL(count_up, (float *, values))
{
    values[gpushim_global_rank()] = (float)gpushim_global_rank();
}

#if GPUSHIM_HOST && __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <gpushim.h>
#include <stdio.h>

enum { COUNT = 1024 };

static int add_up(gpushim_stream *stream, const float *values, float *total)
{
    cublasHandle_t blas;
    cublasStatus_t status = cublasCreate(&blas);
    if (status == CUBLAS_STATUS_SUCCESS) {
        status = cublasSetStream(blas, gpushim_native_stream(stream));
        if (status == CUBLAS_STATUS_SUCCESS)
            status = cublasSasum(blas, COUNT, values, 1, total);
        cublasDestroy(blas);
    }
    if (status != CUBLAS_STATUS_SUCCESS)
        fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
    return status == CUBLAS_STATUS_SUCCESS;
}

/* Exits with 77 if there is no GPU. */
int main(void)
{
    gpushim_device *device = gpushim_open(&(gpushim_options){.backend = "cuda"});
    if (!device) {
        fprintf(stderr, "%s\n", gpushim_error_message());
        return 77;
    }
    gpushim_stream *stream = gpushim_default_stream(device);
    float *values = gpushim_alloc(device, COUNT * sizeof *values), total = 0;
    int ran = values &&
              gpushim_launch(count_up, stream, &(gpushim_config){.threads = {COUNT}}, values) ==
                  GPUSHIM_OK &&
              add_up(stream, values, &total);
    printf("%g\n", (double)total);
    return gpushim_close(device) != GPUSHIM_OK || !ran || (int)total * 2 != COUNT * (COUNT - 1);
}
#endif
