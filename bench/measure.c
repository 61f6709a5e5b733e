/* Every peer's runner loads the workload once, and then they take turns to time a round, so that a
 * machine that speeds up or slows down does so for all alike. Between its turns a runner is held
 * by SIGSTOP, because runtimes leave their threads spinning after a launch. */
#include "measure.h"

#include "util.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

size_t tally[OUTCOMES];

/* Reads up to a line that starts with `keyword` and returns its rest, or NULL if the runner died.
 * Lines that are not ours were printed by a runtime, and are passed on. */
static const char *await(const struct process *process, const char *keyword, char line[LINE_BYTES],
                         struct result *result)
{
    while (read_line(process, line)) {
        const char *awaited = after(keyword, line);
        const char *engine = after("engine", line), *note = after("note", line);
        if (awaited)
            return awaited;
        if (engine)
            snprintf(result->engine, sizeof result->engine, "%s", engine);
        else if (note)
            snprintf(result->note, sizeof result->note, "%s", note);
        else
            fprintf(stderr, "%s\n", line);
    }
    result->outcome = FAILED;
    return NULL;
}

/* Waits until the runner has checked a workload, and returns when that was. */
static double await_check(const struct process *process, struct result *result)
{
    char line[LINE_BYTES], *rest;
    const char *verdict = await(process, "result", line, result);
    double when = now_ms();
    if (verdict)
        result->outcome = strcmp(verdict, "right") == 0 ? RIGHT : WRONG;
    const char *memory = await(process, "memory", line, result);
    if (memory) {
        result->peak_bytes = strtod(memory, &rest);
        result->data_bytes = strtod(rest, &rest);
        result->device_bytes = strtod(rest, NULL);
    }
    return when;
}

static struct process start_runner(const struct peer *peer, const struct method *method,
                                   const struct workload *workloads, size_t count)
{
    char repeats[16], shrink[16], scale[16];
    snprintf(repeats, sizeof repeats, "-r%d", method->repeats);
    snprintf(shrink, sizeof shrink, "-s%d", method->shrink);
    snprintf(scale, sizeof scale, "-x%d", peer->scale);
    const char *options[] = {peer->runner, "-i", "-p", peer->name, repeats, shrink, scale};

    const char **argv = must_alloc(sizeof options + (count + 1) * sizeof *argv);
    memcpy((void *)argv, (const void *)options, sizeof options);
    for (size_t i = 0; i < count; i++)
        argv[sizeof options / sizeof *options + i] = workloads[i].name;
    struct process process = start(argv, &peer->settings);
    free((void *)argv);
    return process;
}

static void conclude(const struct process *process, const char *name, struct result *result)
{
    if (!finish(process, name) && result->outcome == RIGHT)
        result->outcome = FAILED;
    tally[result->outcome]++;
}

static double time_round(const struct process *process, struct result *result)
{
    char line[LINE_BYTES];
    kill(process->pid, SIGCONT);
    send(fileno(process->socket), "\n", 1, MSG_NOSIGNAL);
    const char *ms = await(process, "median", line, result);
    hold(process);
    return ms ? strtod(ms, NULL) : 0;
}

void measure(const struct workload *workload, const struct method *method, const struct peer *peers,
             size_t count, struct result *results)
{
    static double ms[MOST_PEERS][MOST_ROUNDS];
    struct process processes[MOST_PEERS] = {0}; /* a peer that lacks the workload has none */
    size_t rounds = (size_t)method->rounds;

    for (size_t i = 0; i < count; i++) {
        results[i] = (struct result){.outcome = ABSENT};
        if (!has_group(&peers[i], group_of(workload)))
            continue;
        processes[i] = start_runner(&peers[i], method, workload, 1);
        await_check(&processes[i], &results[i]);
        hold(&processes[i]);
    }

    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (round + turn) % count; /* each goes first in turn */
            if (processes[i].socket && results[i].outcome == RIGHT)
                ms[i][round] = time_round(&processes[i], &results[i]);
        }
    }

    for (size_t i = 0; i < count; i++) {
        struct result *result = &results[i];
        if (processes[i].socket)
            conclude(&processes[i], peers[i].label, result);
        if (result->outcome == RIGHT) {
            result->ms = median(ms[i], rounds);
            result->spread = ms[i][rounds - 1] / ms[i][0];
        }
    }
}

struct result measure_start(const struct peer *peer, const struct workload *workloads, size_t count)
{
    struct result result = {.outcome = RIGHT};
    double begun = now_ms();
    struct process process =
        start_runner(peer, &(struct method){.shrink = MOST_SHRINK}, workloads, count);
    for (size_t i = 0; i < count && result.outcome == RIGHT; i++)
        result.ms = await_check(&process, &result) - begun;
    conclude(&process, peer->label, &result);
    return result;
}

struct result measure_command(const char *const *argv)
{
    struct result result = {.outcome = RIGHT};
    double begun = now_ms();
    struct process process = start(argv, &(struct settings){0});
    conclude(&process, argv[0], &result);
    result.ms = now_ms() - begun;
    return result;
}

struct result median_result(const struct result *results, size_t count)
{
    double ms[MOST_ROUNDS];
    struct result summary = results[0];
    for (size_t i = 0; i < count; i++) {
        if (results[i].outcome != RIGHT)
            return results[i];
        ms[i] = results[i].ms;
        summary.peak_bytes = fmax(summary.peak_bytes, results[i].peak_bytes);
    }
    summary.ms = median(ms, count);
    return summary;
}
