/* The compiler reads and writes files in a private folder. With a pipe, a child that another thread
 * forked meanwhile would hold the writing end open, and we would wait for that child too. */
#include "compile.h"

#include "lib/installation.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAME_ROOM = 16 };

/* A private folder, and the files of one run of the compiler. */
struct workspace {
    char compiler[PATH_MAX];
    char folder[PATH_MAX - NAME_ROOM], input[PATH_MAX], output[PATH_MAX], log[PATH_MAX];
};

static void close_workspace(const struct workspace *work)
{
    unlink(work->input);
    unlink(work->output);
    unlink(work->log);
    rmdir(work->folder);
}

static gpushim_status cannot(const char *verb, const char *path, int cause)
{
    return gpushim__fail(cause == ENOMEM || cause == EAGAIN ? GPUSHIM_ERR_NOMEM
                                                            : GPUSHIM_ERR_UNAVAILABLE,
                         "cannot %s '%s': %s", verb, path, strerror(cause));
}

/* `input` will be the compiler's standard input. Returns NULL after gpushim__fail. */
static struct workspace *open_workspace(const char *input, size_t bytes)
{
    struct workspace *work = calloc(1, sizeof *work);
    if (!work) {
        gpushim__out_of_memory();
        return NULL;
    }
    if (gpushim__find_compiler(work->compiler) != GPUSHIM_OK)
        goto free_work;

    const char *parent = secure_getenv("TMPDIR"); /* as compilers do, pass over a useless one */
    if (!parent || access(parent, W_OK | X_OK) != 0)
        parent = P_tmpdir;
    snprintf(work->folder, sizeof work->folder, "%s/gpushim-XXXXXX", parent);
    if (!mkdtemp(work->folder)) {
        cannot("make a folder in", parent, errno);
        goto free_work;
    }
    snprintf(work->input, sizeof work->input, "%s/input", work->folder);
    snprintf(work->output, sizeof work->output, "%s/module.so", work->folder);
    snprintf(work->log, sizeof work->log, "%s/log", work->folder);
    if (gpushim__create_file(AT_FDCWD, work->input, input, bytes))
        return work;
    cannot("write", work->input, errno);
    close_workspace(work);
free_work:
    free(work);
    return NULL;
}

/* The child has none of our blocked or ignored signals, and none of our files. Returns an errno. */
static int spawn(const struct workspace *work, const char *const *command, pid_t *child)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, work->input, O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, work->log,
                                                 O_WRONLY | O_CREAT, 0600);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
#if __GLIBC_PREREQ(2, 34)
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#endif
    if (!error)
        error = posix_spawn(child, command[0], &files, &attributes, (char **)command, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Gives GPUSHIM_ERR_COMPILE if the command is known to have failed. A program that ignores SIGCHLD,
 * or reaps every child, leaves us no status: then only the output tells. */
static gpushim_status run(const struct workspace *work, const char *const *command, char **log)
{
    pid_t child;
    int error = spawn(work, command, &child), ending = 0;
    if (error)
        return cannot("run", command[0], error);
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;

    struct gpushim__bytes printed;
    if (!gpushim__read_file(AT_FDCWD, work->log, &printed))
        return cannot("read", work->log, errno);
    *log = printed.data;
    if (WIFSIGNALED(ending))
        return gpushim__fail(GPUSHIM_ERR_COMPILE, "gpushim-cc was ended by signal %d",
                             WTERMSIG(ending));
    if (ending != 0)
        return gpushim__fail(GPUSHIM_ERR_COMPILE, "gpushim-cc failed: %s", *log);
    return GPUSHIM_OK;
}

gpushim_status gpushim__emu_identify(struct gpushim__device *device, struct gpushim__sha256 *key)
{
    (void)device;
    struct workspace *work = open_workspace("", 0);
    if (!work)
        return gpushim_last_status();

    /* This names the host's compiler too, and says whether there will be warp code. */
    char *versions = NULL;
    gpushim_status status =
        run(work, (const char *[]){work->compiler, "--version", NULL}, &versions);
    if (status == GPUSHIM_ERR_COMPILE) {
        const char *cause = versions ? strstr(versions, "gpushim-cc: ") : NULL;
        cause = cause ? cause : gpushim_error_message();
        status = gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "%.*s", (int)strcspn(cause, "\n"), cause);
    }
    gpushim__sha256_add_text(key, versions);
    gpushim__sha256_add_text(key, gnu_get_libc_version());
    gpushim__identify_file(key, work->compiler);

    static const char *const variables[] = {"GPUSHIM_CC", "CPATH", "C_INCLUDE_PATH",
                                            "CPLUS_INCLUDE_PATH"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        gpushim__sha256_add_text(key, getenv(variables[i]));

    free(versions);
    close_workspace(work);
    free(work);
    return status;
}

static gpushim_status build_and_close(struct workspace *work, const char *const *command,
                                      struct gpushim__build *build)
{
    gpushim_status status = run(work, command, &build->log);

    size_t needed;
    if (status == GPUSHIM_OK && !gpushim__read_file(AT_FDCWD, work->output, &build->code) &&
        errno == ENOMEM)
        status = gpushim__out_of_memory();
    if (status == GPUSHIM_OK && !gpushim__is_whole_elf(build->code.data, build->code.size, &needed))
        status = gpushim__fail(GPUSHIM_ERR_COMPILE, "gpushim-cc built nothing: %s", build->log);
    close_workspace(work);
    free(work);
    return status;
}

gpushim_status gpushim__emu_compile(struct gpushim__device *device, const char *text,
                                    struct gpushim__build *build)
{
    (void)device;
    struct workspace *work = open_workspace(text, strlen(text));
    if (!work)
        return gpushim_last_status();

    /* -Bsymbolic: a function of the program's must not stand in for one of the module's. */
    /* clang-format off */
    const char *command[] = {
        work->compiler, "-O2", "-shared", "-fPIC", "--gpu-arch=none", "-Wl,-Bsymbolic",
        "-Werror=implicit-function-declaration", "-x", "c", "-", "-o", work->output,
        /* The module must call the library that is in the program, and bring no second one. */
        gpushim__is_linked_statically() ? "-nodefaultlibs" : NULL, "-lm", "-lc", "-lgcc", NULL,
    };
    /* clang-format on */
    return build_and_close(work, command, build);
}

gpushim_status gpushim__compile_observed(const struct gpushim__carried *carried, const char *id,
                                         const char *layout, struct gpushim__build *build)
{
    struct workspace *work = open_workspace(carried->bitcode, carried->size);
    if (!work)
        return gpushim_last_status();
    const char *command[] = {work->compiler,
                             GPUSHIM__OBSERVE_OPTION,
                             id,
                             layout,
                             gpushim__is_linked_statically() ? "static" : "shared",
                             work->output,
                             NULL};
    return build_and_close(work, command, build);
}
