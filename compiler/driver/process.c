/* Each job leads a process group, so that one kill() reaches all that it has started: nvcc and gcc
 * do not pass signals on. Jobs write only in the temporary folder, so SIGKILL loses nothing.
 * A signal's handler only ends the children. That wakes the main flow, which exits. */
#include "process.h"

#include "orphans.h"
#include "response.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CHILDREN = 16, MAX_COMMAND_BYTES = 64 * 1024 };

static volatile sig_atomic_t caught;

/* As kill() takes them: a job's is negative, the foreground command's positive, a free one 0. */
static volatile sig_atomic_t children[MAX_CHILDREN];

static void end_children(void)
{
    for (size_t i = 0; i < MAX_CHILDREN; i++)
        if (children[i])
            kill(children[i], children[i] < 0 ? SIGKILL : caught);
}

static void on_signal(int number)
{
    int saved = errno;
    caught = number;
    end_children();
    errno = saved;
}

static void reap(pid_t child)
{
    while (waitpid(child, NULL, 0) > 0 || errno == EINTR)
        continue;
}

static void clean_up(void)
{
    end_children();
    for (size_t i = 0; i < MAX_CHILDREN; i++)
        if (children[i])
            reap(children[i]);
    if (caught) /* else any is meant to stay, as a compiler cache's server is */
        end_orphans();
    remove_temporaries();

    if (caught) { /* a shell or make must see that we died of it */
        signal(caught, SIG_DFL);
        raise(caught);
    }
}

void clean_up_at_exit(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};

    adopt_orphans(); /* so that we can wait until none is left to write in the folder */
    atexit(clean_up);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < COUNT(endings); i++) {
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(endings[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
}

static void exit_if_interrupted(void)
{
    if (caught)
        exit(EXIT_FAILURE);
}

/* Puts `child` in the place that holds `old`. */
static void replace_child(pid_t old, pid_t child)
{
    for (size_t i = 0; i < MAX_CHILDREN; i++) {
        if (abs(children[i]) == old) {
            children[i] = child;
            return;
        }
    }
    abort();
}

void cancel_job(struct job *job)
{
    if (!job->pid)
        return;
    kill(-job->pid, SIGKILL);
    reap(-job->pid);
    replace_child(job->pid, 0);
    job->pid = 0;
}

/* With no `log`, it starts in the foreground. */
static struct job start(struct list command, const char *input, const char *log)
{
    struct job job = {.program = command.items[0], .log = log, .status = -1, .output = ""};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    if (input)
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
    if (log) {
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    }

    pid_t pid;
    int error =
        posix_spawnp(&pid, job.program, &files, &attributes, (char *const *)command.items, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    if (error) {
        job.failure = text_of("cannot run '%s': %s", job.program, strerror(error));
    } else {
        job.pid = pid;
        replace_child(0, log ? -pid : pid);
    }
    exit_if_interrupted();
    return job;
}

struct job start_job(struct list command, const char *input)
{
    return start(command, input ? input : "/dev/null", temporary("log"));
}

/* A line of source, or a message about one, may hold any text of the user's. */
static bool may_quote_user(const char *line)
{
    return line[strspn(line, "0123456789")] == ' ' ||
           (matches(line, "*:[0-9]*:* *([0-9]*):*") && !matches(line, "*[Ff]atal?error*"));
}

/* Whether the job has printed this of its own accord. */
static bool has_said(const struct job *job, const char *words)
{
    if (!strstr(job->output, words))
        return false;
    struct list lines = split(job->output, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (strstr(lines.items[i], words) && !may_quote_user(lines.items[i]))
            return true;
    return false;
}

/* Some failures cost only a part of the object, or are the answer to a question. One for lack of
 * room must not pass for those, and the job may not have been able to say so. */
static void refuse_lack_of_room(const struct job *job, bool file_too_large)
{
    static const int errors[] = {ENOSPC, EDQUOT, EFBIG};
    int cause = file_too_large || has_said(job, strsignal(SIGXFSZ)) ? EFBIG
                : is_out_of_room()                                  ? ENOSPC
                                                                    : 0;
    for (size_t i = 0; i < COUNT(errors); i++)
        if (has_said(job, strerror(errors[i])))
            cause = errors[i];
    if (!cause)
        return;
    fputs(job->output, stderr);
    die("%s, while writing in '%s': %s", job->failure, temporary_folder(), strerror(cause));
}

bool finish_job(struct job *job)
{
    if (!job->pid)
        return !job->failure;

    /* WNOWAIT keeps the id ours for as long as the handler may use it. */
    siginfo_t end;
    while (waitid(P_PID, (id_t)job->pid, &end, WEXITED | WNOWAIT) != 0) {
        exit_if_interrupted();
        if (errno != EINTR)
            die("cannot wait for '%s': %s", job->program, strerror(errno));
    }
    exit_if_interrupted();
    replace_child(job->pid, 0);
    waitpid(job->pid, NULL, 0);
    job->pid = 0;

    if (job->log)
        job->output = read_file(job->log).data;
    if (end.si_code == CLD_EXITED)
        job->status = end.si_status;
    else if (end.si_status == SIGPIPE && !job->log) /* our own reader has left, as `head` does */
        job->status = 128 + SIGPIPE;
    if (job->status < 0)
        job->failure = text_of("'%s' was killed: %s", job->program, strsignal(end.si_status));
    else if (job->status > 0)
        job->failure = text_of("'%s' exited with status %d", job->program, job->status);
    if (job->failure && job->log)
        refuse_lack_of_room(job, job->status < 0 && end.si_status == SIGXFSZ);
    return !job->failure;
}

bool has_crashed(const struct job *compiler)
{
    if (compiler->status != 1)
        return compiler->status != 0;
    return has_said(compiler, "PLEASE submit a bug report") ||
           has_said(compiler, "error in backend") ||
           has_said(compiler, "signal terminated program");
}

struct job run_job(struct list command, const char *input)
{
    struct job job = start_job(command, input);
    finish_job(&job);
    return job;
}

int run_in_foreground(struct list command, const char *input)
{
    fflush(stdout);
    struct job job = start(command, input, NULL);
    if (!finish_job(&job) && job.status < 0)
        die("%s", job.failure);
    return job.status;
}

struct list within_limits(struct list command, size_t first)
{
    size_t bytes = 0;
    for (size_t i = 0; i < command.count; i++)
        bytes += strlen(command.items[i]) + 1 + sizeof(char *);
    if (bytes <= MAX_COMMAND_BYTES)
        return command;

    struct list shorter = {0};
    add_all(&shorter, command.items, first);
    add(&shorter, response_file((struct list){command.items + first, command.count - first}));
    return shorter;
}
