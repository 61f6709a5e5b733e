/* Loading and starting the driver, and putting its results into words. */
#include "driver.h"

#include "lib/error.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { OLDEST_MAJOR = 11 }; /* the first with cuDevicePrimaryCtxRelease_v2 */

static const struct {
    const char *symbol;
    size_t offset;
    bool required;
} calls[] = {
#define CALL(required, symbol, parameters)                                                         \
    {#symbol, offsetof(struct gpushim__driver, symbol), required},
    GPUSHIM__CUDA_CALLS(CALL)};

static const struct known_result {
    const char *name;
    cu_result result;
    gpushim_status status;
} results[] = {
#define RESULT(name, value, status) {#name, name, status},
    GPUSHIM__CUDA_RESULTS(RESULT)};

static const struct known_result *look_up(cu_result result)
{
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        if (results[i].result == result)
            return &results[i];
    return NULL;
}

gpushim_status gpushim__status_of(cu_result result)
{
    const struct known_result *known = look_up(result);
    return known ? known->status : GPUSHIM_ERR_DRIVER;
}

/* The stub fails these calls too, and leaves their outputs unwritten. */
static const char *ask(cu_result (*call)(cu_result, const char **), cu_result result,
                       const char *otherwise)
{
    const char *answer = NULL;
    return call && call(result, &answer) == CUDA_SUCCESS && answer ? answer : otherwise;
}

struct gpushim__result_text gpushim__describe(const struct gpushim__driver *driver,
                                              cu_result result)
{
    const struct known_result *known = look_up(result);
    struct gpushim__result_text words;
    snprintf(words.text, sizeof words.text, "%.120s (%.60s, %u)",
             ask(driver->cuGetErrorString, result, "an error"),
             known ? known->name : ask(driver->cuGetErrorName, result, "unnamed"), result);
    return words;
}

/* Returns the first required symbol that is missing, or NULL. */
static const char *bind_calls(struct gpushim__driver *driver, void *library)
{
    const char *missing = NULL;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        void *address = dlsym(library, calls[i].symbol);
        memcpy((char *)driver + calls[i].offset, (const void *)&address, sizeof address);
        if (!address && calls[i].required && !missing)
            missing = calls[i].symbol;
    }
    return missing;
}

static gpushim_status load(struct gpushim__driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "there is no usable NVIDIA driver: %s",
                             dlerror());
    const char *missing = bind_calls(driver, library);

    int version = 0;
    if (driver->cuDriverGetVersion && driver->cuDriverGetVersion(&version) != CUDA_SUCCESS)
        version = 0;
    driver->major = version / 1000;
    driver->minor = version % 1000 / 10;
    if (version > 0 && driver->major < OLDEST_MAJOR)
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE,
                             "the NVIDIA driver is too old: libcuda.so.1 supports CUDA %d.%d, but "
                             "the least is %d.0",
                             driver->major, driver->minor, OLDEST_MAJOR);
    if (missing)
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE,
                             "the NVIDIA driver is too old or incomplete: libcuda.so.1 lacks %s, "
                             "which CUDA %d.0 has",
                             missing, OLDEST_MAJOR);
    return GPUSHIM_OK;
}

static const char *why_no_start(cu_result result)
{
    switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
        return "libcuda.so.1 is the CUDA toolkit's stub, not a driver; take its folder off the "
               "library path";
    case CUDA_ERROR_NO_DEVICE:
        return "the NVIDIA driver finds no GPU, or CUDA_VISIBLE_DEVICES hides them all";
    case CUDA_ERROR_NOT_INITIALIZED:
        return "the NVIDIA driver cannot start, as in a process forked from one that used CUDA";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return "libcuda.so.1 does not match the NVIDIA kernel module";
    default:
        return "the NVIDIA driver cannot start";
    }
}

/* Nothing is remembered between calls, so a forked child hears cuInit's verdict on itself. */
gpushim_status gpushim__start_driver(struct gpushim__driver *driver, int *device_count)
{
    if (load(driver) != GPUSHIM_OK)
        return GPUSHIM_ERR_UNAVAILABLE;

    const char *call = "cuInit";
    cu_result result = driver->cuInit(0);
    if (result == CUDA_SUCCESS) {
        call = "cuDeviceGetCount";
        result = driver->cuDeviceGetCount(device_count);
    }
    if (result != CUDA_SUCCESS)
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "%s: %s failed: %s", why_no_start(result),
                             call, gpushim__describe(driver, result).text);
    if (*device_count <= 0)
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "%s", why_no_start(CUDA_ERROR_NO_DEVICE));
    return GPUSHIM_OK;
}
