/* NVRTC, found at run time. It belongs to the toolkit, so a machine may have several, or none. */
#include "code.h"
#include "gpu.h"
#include "lib/installation.h"
#include "lib/source.h"

#include <c_keywords.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct _nvrtcProgram *nvrtc_program;
enum { NVRTC_SUCCESS = 0, NVRTC_ERROR_OUT_OF_MEMORY = 1, NVRTC_ERROR_COMPILATION = 6 };

/* clang-format off */
/* X(result, symbol, parameters). CUDA 11.2 has them all. */
#define NVRTC_CALLS(X)                                                                             \
    X(const char *, nvrtcGetErrorString, (unsigned result))                                        \
    X(unsigned, nvrtcVersion, (int *major, int *minor))                                            \
    X(unsigned, nvrtcGetNumSupportedArchs, (int *count))                                           \
    X(unsigned, nvrtcGetSupportedArchs, (int *cards))                                              \
    X(unsigned, nvrtcCreateProgram, (nvrtc_program *program, const char *text, const char *name,   \
                                     int count, const char *const *headers,                        \
                                     const char *const *names))                                    \
    X(unsigned, nvrtcDestroyProgram, (nvrtc_program *program))                                     \
    X(unsigned, nvrtcCompileProgram, (nvrtc_program program, int count,                            \
                                      const char *const *options))                                 \
    X(unsigned, nvrtcGetProgramLogSize, (nvrtc_program program, size_t *bytes))                    \
    X(unsigned, nvrtcGetProgramLog, (nvrtc_program program, char *log))                            \
    X(unsigned, nvrtcGetPTXSize, (nvrtc_program program, size_t *bytes))                           \
    X(unsigned, nvrtcGetPTX, (nvrtc_program program, char *ptx))                                   \
    X(unsigned, nvrtcGetCUBINSize, (nvrtc_program program, size_t *bytes))                         \
    X(unsigned, nvrtcGetCUBIN, (nvrtc_program program, char *cubin))
/* clang-format on */

struct nvrtc {
#define POINTER(result, symbol, parameters) result(*symbol) parameters;
    NVRTC_CALLS(POINTER)
    const char *path;
    int version;     /* 1000 * major + 10 * minor */
    bool knows_card; /* and so makes a cubin */
    char target[32]; /* an option */
};

/* ---- Finding one ----------------------------------------------------------------------------- */

static bool find_calls(struct nvrtc *nvrtc, void *library)
{
    void *address;
#define FIND(result, symbol, parameters)                                                           \
    address = dlsym(library, #symbol);                                                             \
    if (!address)                                                                                  \
        return false;                                                                              \
    memcpy(&nvrtc->symbol, &address, sizeof address);
    NVRTC_CALLS(FIND)

    int major = 0, minor = 0;
    nvrtc->nvrtcVersion(&major, &minor);
    nvrtc->version = 1000 * major + 10 * minor;
    Dl_info info;
    nvrtc->path = dladdr(address, &info) ? info.dli_fname : "";
    return true;
}

/* The card itself, or else the newest before it, whose PTX the driver can compile for it. */
static bool choose_target(struct nvrtc *nvrtc, int card)
{
    int known[256], count = 0, best = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > (int)COUNT(known) ||
        nvrtc->nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return false;
    for (int i = 0; i < count; i++)
        if (known[i] <= card && known[i] > best)
            best = known[i];
    nvrtc->knows_card = best == card;
    snprintf(nvrtc->target, sizeof nvrtc->target, "-arch=%s_%d",
             nvrtc->knows_card ? "sm" : "compute", best);
    return best > 0;
}

/* The newest that suits both the driver and the card. Like the driver, it is never unloaded. */
static gpushim_status find_nvrtc(const struct gpushim__gpu *gpu, struct nvrtc *nvrtc)
{
    static const struct {
        const char *name;
        int major;
    } releases[] = {{"libnvrtc.so.13", 13}, {"libnvrtc.so.12", 12}, {"libnvrtc.so.11.2", 11}};

    int card = 10 * gpushim__gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
               gpushim__gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    char reasons[GPUSHIM__MESSAGE_BYTES] = "";
    for (size_t i = 0; i < COUNT(releases); i++) {
        const char *reason;
        bool too_new = gpu->cu.major && gpu->cu.major < releases[i].major;
        void *library = too_new ? NULL : dlopen(releases[i].name, RTLD_NOW | RTLD_LOCAL);
        if (too_new)
            reason = "needs a newer driver";
        else if (!library)
            reason = "is not on the library path";
        else if (!find_calls(nvrtc, library))
            reason = "lacks a call";
        else if (!choose_target(nvrtc, card))
            reason = "does not support the card";
        else
            return GPUSHIM_OK;
        size_t used = strlen(reasons);
        snprintf(reasons + used, sizeof reasons - used, "%s%s %s", i ? ", " : "", releases[i].name,
                 reason);
    }
    gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "there is no NVRTC for %s: %s", gpu->title, reasons);
    return GPUSHIM_ERR_UNAVAILABLE;
}

gpushim_status gpushim__nvrtc_identify(struct gpushim__device *device, struct gpushim__sha256 *key)
{
    struct nvrtc nvrtc;
    if (find_nvrtc(device->state, &nvrtc) != GPUSHIM_OK)
        return GPUSHIM_ERR_UNAVAILABLE;
    gpushim__sha256_add(key, &nvrtc.version, sizeof nvrtc.version);
    gpushim__identify_file(key, nvrtc.path); /* the version has no patch level */
    gpushim__sha256_add_text(key, nvrtc.target);
    return GPUSHIM_OK;
}

/* ---- Compiling ------------------------------------------------------------------------------- */

static gpushim_status check(const struct nvrtc *nvrtc, unsigned result)
{
    if (result == NVRTC_SUCCESS)
        return GPUSHIM_OK;
    return gpushim__fail(result == NVRTC_ERROR_COMPILATION     ? GPUSHIM_ERR_COMPILE
                         : result == NVRTC_ERROR_OUT_OF_MEMORY ? GPUSHIM_ERR_NOMEM
                                                               : GPUSHIM_ERR_UNAVAILABLE,
                         "NVRTC failed with %s", nvrtc->nvrtcGetErrorString(result));
}

/* "FILE(LINE): TEXT" becomes "FILE:LINE: TEXT", as on the emulator. Quoted source is indented. */
static void respell_places(char *log)
{
    char *out = log;
    bool in_head = true;
    for (const char *at = log; *at;) {
        if (at == log || at[-1] == '\n')
            in_head = *at != ' ';
        size_t digits = in_head && *at == '(' ? strspn(at + 1, "0123456789") : 0;
        if (digits && strncmp(at + 1 + digits, "): ", 3) == 0) {
            *out++ = ':';
            out = (char *)memmove(out, at + 1, digits) + digits;
            at += digits + 2;
            in_head = false;
        }
        *out++ = *at++;
    }
    *out = '\0';
}

static gpushim_status read_log(const struct nvrtc *nvrtc, nvrtc_program program, char **log)
{
    size_t bytes = 0;
    nvrtc->nvrtcGetProgramLogSize(program, &bytes);
    *log = calloc(1, bytes + 1);
    if (!*log)
        return gpushim__out_of_memory();
    if (bytes > 0)
        nvrtc->nvrtcGetProgramLog(program, *log);
    respell_places(*log);
    return GPUSHIM_OK;
}

/* The PTX is kept beside a cubin too, for what it says of parameters and recursion. */
static gpushim_status read_code(const struct nvrtc *nvrtc, nvrtc_program program,
                                struct gpushim__bytes *code)
{
    size_t ptx_bytes = 0, cubin_bytes = 0; /* the first counts a NUL */
    unsigned result = nvrtc->nvrtcGetPTXSize(program, &ptx_bytes);
    if (result == NVRTC_SUCCESS && nvrtc->knows_card)
        result = nvrtc->nvrtcGetCUBINSize(program, &cubin_bytes);
    if (result != NVRTC_SUCCESS)
        return check(nvrtc, result);

    char *ptx = calloc(1, ptx_bytes + 1), *cubin = NULL;
    if (ptx) {
        result = nvrtc->nvrtcGetPTX(program, ptx);
        cubin = gpushim__new_gpu_code(code, strlen(ptx), cubin_bytes);
    }
    if (cubin)
        memcpy(code->data, ptx, strlen(ptx) + 1);
    free(ptx);
    if (!cubin)
        return gpushim__out_of_memory();
    if (result == NVRTC_SUCCESS && cubin_bytes > 0)
        result = nvrtc->nvrtcGetCUBIN(program, cubin);
    return check(nvrtc, result);
}

gpushim_status gpushim__nvrtc_compile(struct gpushim__device *device, const char *text,
                                      struct gpushim__build *build)
{
    struct nvrtc nvrtc;
    char include[sizeof "-I" + PATH_MAX] = "-I";
    if (find_nvrtc(device->state, &nvrtc) != GPUSHIM_OK ||
        gpushim__find_headers(include + strlen(include)) != GPUSHIM_OK)
        return GPUSHIM_ERR_UNAVAILABLE;

    const char *names[] = {"gpushim-keywords.h", GPUSHIM__C_HEADERS};
    /* Our header is read before the source has defined any macro that could break it. */
    static const char first[] = "#include <gpushim/kernel.h>\n" GPUSHIM__C_KEYWORDS;
    const char *headers[COUNT(names)] = {strstr(text, "gpushim/kernel.h") ? first
                                                                          : strchr(first, '\n')};
    for (size_t i = 1; i < COUNT(names); i++)
        headers[i] = "#include <gpushim/detail/nvrtc.h>\n";

    /* A name without a folder has `#include "..."` look in the current one, as on the emulator. */
    nvrtc_program program;
    gpushim_status status = check(
        &nvrtc, nvrtc.nvrtcCreateProgram(&program, text, "module", COUNT(names), headers, names));
    if (status != GPUSHIM_OK)
        return status;

    /* From 12.9, NVRTC would keep a second copy of the result in the driver's cache. */
    const char *options[] = {nvrtc.target, "--std=c++17", include,
                             "--pre-include=gpushim-keywords.h", "--no-cache"};
    int count = (int)COUNT(options) - (nvrtc.version < 12090);
    unsigned result = nvrtc.nvrtcCompileProgram(program, count, options);
    status = read_log(&nvrtc, program, &build->log);
    if (status == GPUSHIM_OK)
        status = result == NVRTC_SUCCESS ? read_code(&nvrtc, program, &build->code)
                                         : check(&nvrtc, result);
    if (status != GPUSHIM_OK && build->log && *build->log)
        gpushim__fail(status, "%s: %s", gpushim_error_message(), build->log);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
