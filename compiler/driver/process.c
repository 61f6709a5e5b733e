/* No program outlives gpushim-cc, however it ends. The process that the user started only guards a
 * worker, its child, which does the rest. Each hears of the other's death, and then kills all that
 * is below it and removes the temporary files. Jobs stay in our process group, so a SIGKILL for the
 * group, which kills both, reaches them too. */
#include "process.h"

#include "orphans.h"
#include "response.h"
#include "slots.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GUARD_DIED SIGRTMIN
enum { MAX_COMMAND_BYTES = 64 * 1024 };

/* A job's place in the queue. */
struct task {
    struct list command;
    const char *input, *log; /* with no log, it runs in the foreground */
    pid_t pid;               /* 0 unless it is running */
    bool over;
    int spawn_error, wait_status;
    struct task *next;
};

static struct task *queue, *waiting, **queue_end = &queue; /* `waiting` is the next to start */
static size_t running;
static volatile sig_atomic_t caught, woken;

static void on_signal(int number)
{
    woken = true;
    if (number != SIGCHLD)
        caught = number;
}

static struct task *task_of(pid_t pid)
{
    struct task *task = queue;
    while (task && task->pid != pid)
        task = task->next;
    return task;
}

static void retire(struct task *task)
{
    running -= task->pid != 0;
    task->pid = 0;
    task->over = true;
}

/* A daemon, such as a compiler cache's server, has a session of its own and is meant to stay. */
static bool is_wanted(pid_t child)
{
    return task_of(child) || (!caught && getsid(child) != getsid(0));
}

/* A program in the foreground gets our own signal, so that it can remove its files. */
static void stop(struct task *task)
{
    pid_t pid = task->pid;
    retire(task);
    if (!pid)
        return;
    do
        kill(pid, task->log || !caught || caught == GUARD_DIED ? SIGKILL : caught);
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR);
    end_orphans(is_wanted);
}

static void clean_up(void)
{
    for (struct task *task = queue; task; task = task->next)
        stop(task);
    if (caught)
        end_orphans(is_wanted);
    hold_slots(0);
    remove_temporaries();

    if (caught) {                  /* a shell or make must see that we died of it */
        prctl(PR_SET_DUMPABLE, 0); /* our core would replace that of a crashed worker */
        signal(caught, SIG_DFL);
        raise(caught);
    }
}

static void spawn(struct task *task)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (task->input)
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, task->input, O_RDONLY, 0);
    if (task->log) {
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, task->log, O_WRONLY | O_CREAT,
                                         0600);
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    }
    char *const *words = (char *const *)task->command.items;
    task->spawn_error = posix_spawnp(&task->pid, words[0], &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    running += task->pid != 0;
    if (task->spawn_error)
        retire(task);
}

/* Notes the jobs that have ended, and starts as many as there are slots for. */
static void advance_queue(void)
{
    woken = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct task *task = task_of(pid);
        if (task) {
            task->wait_status = status;
            retire(task);
        }
        if (task && WIFSIGNALED(status)) /* its own children may still be writing */
            end_orphans(is_wanted);
    }
    if (caught)
        exit(EXIT_FAILURE);
    for (; waiting && (waiting->over || hold_slots(running + 1)); waiting = waiting->next)
        if (!waiting->over)
            spawn(waiting);
    hold_slots(running);
}

/* Signals are held back from the test of `woken` until ppoll sleeps, so no wake-up is lost. */
static void sleep_until_woken(void)
{
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    sigset_t asleep = usual;
    sigdelset(&asleep, SIGCHLD);
    if (!woken)
        ppoll(&(struct pollfd){waiting ? token_source() : -1, POLLIN, 0}, 1, NULL, &asleep);
    sigprocmask(SIG_SETMASK, &usual, NULL);
}

static _Noreturn void guard(pid_t worker)
{
    int status = 0;
    while (waitpid(worker, &status, WNOHANG) == 0) {
        sleep_until_woken();
        woken = false;
        if (caught)
            kill(worker, caught);
    }
    caught = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static bool is_among(int number, const int *list)
{
    while (*list && *list != number)
        list++;
    return *list;
}

/* One that is ignored, as under nohup, or that a sanitizer handles, stays so. A fault is caught
 * only once: if it is real, it recurs when the handler returns, and is then fatal. */
static void catch_fatal_signals(void)
{
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP,  SIGTTIN,
                                   SIGTTOU, SIGURG,  SIGWINCH, 0};
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0};
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction handle = {.sa_handler = on_signal}, before;
        if (is_among(number, faults))
            handle.sa_flags = (int)SA_RESETHAND;
        if (!is_among(number, harmless) && sigaction(number, NULL, &before) == 0 &&
            (before.sa_handler == SIG_DFL || number == GUARD_DIED))
            sigaction(number, &handle, NULL);
    }
}

void clean_up_at_exit(void)
{
    catch_fatal_signals();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    find_slots();
    track_temporaries();
    adopt_orphans();
    atexit(clean_up);

    pid_t self = getpid(), worker = fork();
    if (worker < 0)
        die("cannot start a process: %s", strerror(errno));
    if (worker > 0)
        guard(worker);
    adopt_orphans();
    prctl(PR_SET_NAME, "gpushim-worker"); /* so that killall gpushim-cc leaves one of us */
    prctl(PR_SET_PDEATHSIG, GUARD_DIED);
    if (getppid() != self)
        raise(GUARD_DIED);
}

static struct job enqueue(struct list command, const char *input, const char *log)
{
    struct task *task = *queue_end = allocate(1, sizeof *task);
    *task = (struct task){.input = input, .log = log};
    add_list(&task->command, command);
    queue_end = &task->next;
    waiting = waiting ? waiting : task;
    advance_queue();
    return (struct job){.task = task, .status = -1, .output = ""};
}

struct job start_job(struct list command, const char *input)
{
    return enqueue(command, input ? input : "/dev/null", temporary("log"));
}

void cancel_job(struct job *job)
{
    if (job->task)
        stop(job->task);
    job->task = NULL;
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
    EACH_ITEM (line, split(job->output, "\n"))
        if (strstr(line, words) && !may_quote_user(line))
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
    const struct task *task = job->task;
    if (!task)
        return !job->failure;
    job->task = NULL;
    for (advance_queue(); !task->over; advance_queue())
        sleep_until_woken();

    const char *program = task->command.items[0];
    if (task->spawn_error) {
        job->failure = format("cannot run '%s': %s", program, strerror(task->spawn_error));
        return false;
    }
    if (task->log)
        job->output = read_file(task->log).data;
    int killer = WIFSIGNALED(task->wait_status) ? WTERMSIG(task->wait_status) : 0;
    if (!killer)
        job->status = WEXITSTATUS(task->wait_status);
    else if (killer == SIGPIPE && !task->log) /* our own reader has left, as `head` does */
        job->status = 128 + SIGPIPE;
    if (job->status < 0)
        job->failure = format("'%s' was killed: %s", program, strsignal(killer));
    else if (job->status > 0)
        job->failure = format("'%s' exited with status %d", program, job->status);
    if (job->failure && task->log)
        refuse_lack_of_room(job, killer == SIGXFSZ);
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
    struct job job = enqueue(command, input, NULL);
    if (!finish_job(&job) && job.status < 0)
        die("%s", job.failure);
    return job.status;
}

struct list within_limits(struct list command, size_t first)
{
    size_t bytes = 0;
    EACH_ITEM (item, command)
        bytes += strlen(item) + 1 + sizeof(char *);
    if (bytes <= MAX_COMMAND_BYTES)
        return command;

    struct list shorter = {0};
    add_all(&shorter, command.items, first);
    add(&shorter, response_file((struct list){command.items + first, command.count - first}));
    return shorter;
}
