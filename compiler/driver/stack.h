/* How much stack does a function need, with all that it calls in its own object? */
#ifndef GPUSHIM_DRIVER_STACK_H
#define GPUSHIM_DRIVER_STACK_H

#include <stdbool.h>
#include <stdint.h>

struct stack_need {
    uint64_t bytes; /* along the deepest chain of calls that repeats no function */
    bool unbounded; /* it may need more than that */
};

/* The object must have been built with -ffunction-sections and -fdata-sections. `frames` is the
 * file that -fstack-usage wrote. */
struct call_graph *read_call_graph(const char *object, const char *frames);

struct stack_need measure_stack(struct call_graph *graph, const char *function);

/* What to set aside for code that runs `lanes` threads. With no bound, each gets CUDA's most. */
uint32_t stack_bytes(struct stack_need need, unsigned lanes);

#endif
