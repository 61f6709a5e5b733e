/* Every peer's runner loads the workload once, and then they take turns to time a round, so that a
 * machine that speeds up or slows down does so for all alike. Between its turns a runner is held
 * by SIGSTOP, because runtimes leave their threads spinning after a launch. */
#include "peer.h"

#include "util.h"

#include <err.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *program;
    const char *label, *if_absent; /* the missing peer to report if it was not built */
} runners[] = {
    {"run-gpushim", "emu", "run-gpushim was not built"},
    {"run-openmp", "openmp", "run-openmp was not built: it needs a compiler with OpenMP"},
    {"run-opencl", "cl", "run-opencl was not built: it needs ocl-icd-opencl-dev"},
};

/* A running runner. */
struct process {
    pid_t pid;
    FILE *socket; /* its standard input and output */
};

static void find_runner(const char *program, char path[PATH_MAX])
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        err(EXIT_TROUBLE, "/proc/self/exe");
    *strrchr(self, '/') = '\0';
    snprintf(path, PATH_MAX, "%s/%s", self, program);
    free(self);
}

static struct process start(const char *const *argv)
{
    char path[PATH_MAX];
    find_runner(argv[0], path);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        err(EXIT_TROUBLE, "socketpair");

    fflush(stdout);
    struct process process = {.pid = fork()};
    if (process.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a stopped runner would never notice otherwise */
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        execv(path, (char *const *)argv);
        warn("%s", path);
        _exit(EXIT_TROUBLE);
    }
    close(ends[1]);
    process.socket = process.pid > 0 ? fdopen(ends[0], "r") : NULL;
    if (!process.socket)
        err(EXIT_TROUBLE, "cannot start %s", path);
    return process;
}

static void hold(const struct process *process)
{
    siginfo_t info;
    kill(process->pid, SIGSTOP);
    waitid(P_PID, (id_t)process->pid, &info, WSTOPPED | WEXITED | WNOWAIT);
}

/* Lets it end, and tells whether it ended well. A runner that exits has given its own reason. */
static bool finish(const struct process *process, const char *name)
{
    int status;
    shutdown(fileno(process->socket), SHUT_WR);
    kill(process->pid, SIGCONT);
    if (waitpid(process->pid, &status, 0) < 0)
        err(EXIT_TROUBLE, "waitpid");
    fclose(process->socket);
    if (WIFSIGNALED(status))
        warnx("%s was ended by a signal: %s", name, strsignal(WTERMSIG(status)));
    return status == 0;
}

static bool read_line(const struct process *process, char line[LINE_BYTES])
{
    if (!fgets(line, LINE_BYTES, process->socket))
        return false;
    line[strcspn(line, "\n")] = '\0';
    return true;
}

/* The rest of `line` if its first word is `keyword`, or NULL. */
static const char *after(const char *keyword, const char *line)
{
    size_t length = strlen(keyword);
    return strncmp(line, keyword, length) == 0 && line[length] == ' ' ? line + length + 1 : NULL;
}

/* `text` is a label, a space and a description. */
static void add_peer(struct peer *peers, size_t *count, const char *runner, const char *text,
                     bool missing)
{
    if (*count == MOST_PEERS)
        errx(EXIT_TROUBLE, "there are more than %d peers", MOST_PEERS);
    struct peer *peer = &peers[(*count)++];
    int length = (int)strcspn(text, " ");
    *peer = (struct peer){.runner = runner, .missing = missing};
    snprintf(peer->label, sizeof peer->label, "%.*s", length, text);
    snprintf(peer->description, sizeof peer->description, "%s", text + length + !!text[length]);
}

size_t find_peers(struct peer *peers)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof runners / sizeof *runners; i++) {
        const char *program = runners[i].program;
        char path[PATH_MAX], line[LINE_BYTES];
        find_runner(program, path);
        if (access(path, F_OK) != 0) {
            snprintf(line, sizeof line, "%s %s", runners[i].label, runners[i].if_absent);
            add_peer(peers, &count, program, line, true);
            continue;
        }

        struct process process = start((const char *[]){program, "-l", NULL});
        while (read_line(&process, line)) {
            const char *present = after("peer", line), *missing = after("missing", line);
            if (present || missing)
                add_peer(peers, &count, program, present ? present : missing, !present);
        }
        if (finish(&process, program))
            continue;
        if (i == 0) /* ours, without which there is nothing to compare */
            exit(EXIT_TROUBLE);
        snprintf(line, sizeof line, "%s %s failed to list its peers", runners[i].label, program);
        add_peer(peers, &count, program, line, true);
    }
    return count;
}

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
    return NULL;
}

static struct process load(const struct workload *workload, const struct method *method,
                           const struct peer *peer, struct result *result)
{
    char repeats[16], shrink[16], line[LINE_BYTES];
    snprintf(repeats, sizeof repeats, "-r%d", method->repeats);
    snprintf(shrink, sizeof shrink, "-s%d", method->shrink);
    struct process process = start((const char *[]){peer->runner, "-i", "-p", peer->label, repeats,
                                                    shrink, workload->name, NULL});
    *result = (struct result){.outcome = FAILED};
    const char *verdict = await(&process, "result", line, result);
    if (verdict)
        result->outcome = strcmp(verdict, "right") == 0 ? RIGHT : WRONG;
    hold(&process);
    return process;
}

static double time_round(const struct process *process, struct result *result)
{
    char line[LINE_BYTES];
    kill(process->pid, SIGCONT);
    send(fileno(process->socket), "\n", 1, MSG_NOSIGNAL);
    const char *ms = await(process, "median", line, result);
    hold(process);
    if (!ms)
        result->outcome = FAILED;
    return ms ? strtod(ms, NULL) : 0;
}

void measure(const struct workload *workload, const struct method *method, const struct peer *peers,
             size_t count, struct result *results)
{
    static double ms[MOST_PEERS][MOST_ROUNDS];
    struct process processes[MOST_PEERS];
    size_t rounds = (size_t)method->rounds;

    for (size_t i = 0; i < count; i++)
        processes[i] = load(workload, method, &peers[i], &results[i]);

    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (round + turn) % count; /* each goes first in turn */
            if (results[i].outcome == RIGHT)
                ms[i][round] = time_round(&processes[i], &results[i]);
        }
    }

    for (size_t i = 0; i < count; i++) {
        struct result *result = &results[i];
        if (!finish(&processes[i], peers[i].label) && result->outcome == RIGHT)
            result->outcome = FAILED;
        if (result->outcome == RIGHT) {
            result->ms = median(ms[i], rounds);
            result->spread = ms[i][rounds - 1] / ms[i][0];
        }
    }
}
