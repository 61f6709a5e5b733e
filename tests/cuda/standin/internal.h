/* What the stand-in's files share. One lock, which every call holds throughout, guards it all. */
#ifndef STANDIN_INTERNAL_H
#define STANDIN_INTERNAL_H

#include "cuda/driver.h"
#include "ptx.h"
#include "standin.h"

#include <gpushim/detail/abi.h>
#include <stdbool.h>
#include <sys/queue.h>

#define DECLARE(required, symbol, parameters) cu_result standin_##symbol parameters;
GPUSHIM__CUDA_CALLS(DECLARE)

/* Results that the back end has no need to tell apart. */
enum { CUDA_ERROR_INVALID_CONTEXT = 201, CUDA_ERROR_INVALID_HANDLE = 400 };

struct CUctx_st {
    int retains;
    cu_result fault;
    size_t allocated, stack_limit;
};

enum { DEFAULT_STACK = 1024, MULTIPROCESSORS = 132, THREADS_PER_MULTIPROCESSOR = 2048 };

struct CUfunc_st {
    cu_module module;
    const struct ptx_symbol *entry;
    struct gpushim__kernel *kernel; /* what runs in its place, or NULL */
};

struct launch {
    cu_function function;
    gpushim_config config;
    void **args; /* each from malloc, and as large as the PTX says */
};

/* ---- gate.c ---------------------------------------------------------------------------------- */

enum needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT };

/* Opens every call: takes the lock until the call returns, and returns at once if the call is to
 * fail, comes too early, lacks a context or finds it dead. */
#define ENTER(needs)                                                                               \
    __attribute__((cleanup(unlock_driver))) cu_result admitted = admit(__func__, needs);           \
    if (admitted != CUDA_SUCCESS)                                                                  \
    return admitted

cu_result admit(const char *function, enum needs needs);
void unlock_driver(const cu_result *admitted);
__attribute__((format(printf, 2, 3))) cu_result violation(cu_result result, const char *format,
                                                          ...);
void *must(void *allocated);

/* ---- devices.c ------------------------------------------------------------------------------- */

bool initialised(void);
cu_context current_context(void); /* or NULL */
size_t free_memory(cu_context context);

/* ---- memory.c, streams.c and modules.c. Each `reclaim` frees what a context has left. ---------
 */

/* Whether the range lies in one allocation or, if `host_too`, outside all of them. */
bool addressable(cu_address start, size_t bytes, bool host_too);
void expose_device_memory(bool exposed);
void reclaim_memory(cu_context context);

cu_result queue_launch(cu_stream stream, const struct launch *launch, void *const *params);
cu_result finish_context(cu_context context);
bool queued_work_uses(const void *start, size_t bytes);
bool queued_work_runs(cu_module module);
void reclaim_streams(cu_context context);

void reclaim_modules(cu_context context);

/* ---- run.c ----------------------------------------------------------------------------------- */

/* Called early, since a launch may have to run while the library has its list of devices locked. */
void open_emulator(void);

struct gpushim__kernel *find_host_kernel(const void *image, const char *entry);

/* Returns the sticky result that a GPU would give. */
cu_result run_on_host(const struct launch *launch);

#endif
