/* Runs the GPU's code for a failed assertion on a model of the least fair warp that CUDA allows. A
 * lane may lose its turn at any atomic, fence or register, and gives it up for certain only when it
 * sleeps. The first trap ends them all, and by then the report must be one lane's, and whole. */
#include <assert.h>
#include <gpushim/detail/cuda_report.h>
#include <stdio.h>
#include <stdlib.h>
#include <string>
#include <ucontext.h>

enum { LANES = 32, SEEDS = 500, PROMPT_CYCLES = 1 << 28 };

static ucontext_t host, lanes[LANES];
static unsigned lane;
static long long cycles;
static unsigned short dice_state[3];

static unsigned dice()
{
    return (unsigned)nrand48(dice_state) >> 8;
}

static void switch_lanes()
{
    unsigned from = lane;
    lane = dice() % LANES;
    swapcontext(&lanes[from], &lanes[lane]);
}

static void maybe_switch_lanes()
{
    if (dice() % 2)
        switch_lanes();
}

/* ---- What the header needs of CUDA ----------------------------------------------------------- */

#define __CUDA_ARCH__ 750
#define __device__
#define __host__
#undef __noinline__
#define __noinline__
#define __forceinline__ inline
#define GPUSHIM__INLINE static inline
#define __threadfence_system maybe_switch_lanes
#define __trap() setcontext(&host)
#define __nanosleep(ns) (cycles += 2LL * (ns), switch_lanes())
#define clock64() (cycles += 1000)
#define gpushim_thread_idx() (maybe_switch_lanes(), gpushim_dim3{lane, 0, 0})
#define gpushim_block_idx() (gpushim_dim3{0, 0, 0})
#define gpushim_block_dim() (gpushim_dim3{LANES, 1, 1})
#define gpushim_grid_dim() (gpushim_dim3{1, 1, 1})

static unsigned atomicCAS(unsigned *word, unsigned expected, unsigned value)
{
    unsigned old = *word;
    if (old == expected)
        *word = value;
    maybe_switch_lanes();
    return old;
}

/* Two modules, which share the device's report. */
namespace first
{
#include <gpushim/detail/cuda_faults.h>
}
#undef GPUSHIM_DETAIL_CUDA_FAULTS_H
#undef __assert_fail
namespace second
{
#include <gpushim/detail/cuda_faults.h>
}

/* ---- The test -------------------------------------------------------------------------------- */

static unsigned modules;

static void fail_an_assertion()
{
    char text[16];
    snprintf(text, sizeof text, "lane %u", lane);
    if (lane % modules == 0)
        first::gpushim__fail_on_gpu<GPUSHIM__ASSERTED>(text, text, lane, text);
    second::gpushim__fail_on_gpu<GPUSHIM__ASSERTED>(text, text, lane, text);
}

static void attach(volatile gpushim__reporter *reporter, gpushim__report *report, unsigned number)
{
    reporter->__report = report;
    reporter->__state = GPUSHIM__REPORT_EMPTY;
    reporter->__module = number;
}

static void run_until_a_trap(gpushim__report *report)
{
    static char stacks[LANES][1 << 15];
    attach(&first::gpushim__module_reporter, report, 1);
    attach(&second::gpushim__module_reporter, report, 2);
    for (unsigned i = 0; i < LANES; i++) {
        getcontext(&lanes[i]);
        lanes[i].uc_stack = {stacks[i], 0, sizeof stacks[i]};
        makecontext(&lanes[i], fail_an_assertion, 0);
    }
    cycles = 0;
    lane = dice() % LANES;
    swapcontext(&host, &lanes[lane]);
}

static const char *flaw_of(const gpushim__report &report)
{
    if (report.__state != GPUSHIM__REPORT_WRITTEN)
        return "a lane trapped before the report was written";
    unsigned writer = report.__thread_idx.x;
    std::string text = "lane " + std::to_string(writer);
    if (report.__line != writer || report.__module != 1 + writer % modules ||
        report.__block_dim.x != LANES || report.__function != text || report.__file != text ||
        report.__assertion != text)
        return "the report is not all one lane's";
    return cycles > PROMPT_CYCLES ? "the trap came only when a wait had timed out" : nullptr;
}

int main()
{
    static gpushim__report report;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        dice_state[0] = dice_state[1] = dice_state[2] = (unsigned short)seed;
        modules = 1 + seed % 2;
        report = {};
        run_until_a_trap(&report);
        if (const char *flaw = flaw_of(report)) {
            printf("seed %u: %s\n", seed, flaw);
            return 1;
        }
    }
    puts("ok");
}
