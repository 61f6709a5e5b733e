/* A race between host threads is reported only if nothing orders them, so no order may be missed.
 * A program's calls are therefore wrapped only if gpushim-cc has compiled all of it, has found no
 * atomics or the like there, and knows each call by which one thread could hear from another. */
#include "threads.h"

#include "relocatable.h"
#include "temporary.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

/* ---- Sources --------------------------------------------------------------------------------- */

bool hides_order(const char *word, bool is_cxx)
{
    return matches(word, "atomic atomic_* _Atomic __atomic_* __sync_* __c11_atomic_* volatile "
                         "__volatile* asm __asm*") ||
           (is_cxx && matches(word, "*future promise packaged_task async latch barrier *_semaphore "
                                    "*stop_* shared_ptr weak_ptr *_shared shared_from_this par*seq "
                                    "par"));
}

bool directive_hides_order(const char *line)
{
    return after(line, "#pragma omp ") && (strstr(line, "atomic") || strstr(line, "flush"));
}

bool is_standard_header(const struct toolchain *tools, const char *file)
{
    const char *within = after(file, "/usr/include/");
    return after(file, tools->include_dir) ||
           matches(file, "*/include/c++/* */lib/gcc*/include/* */lib/clang/*/include/*") ||
           (within && (!strchr(within, '/') ||
                       matches(within, "*-linux-gnu/* bits/* sys/* linux/* asm*/* gnu/*")));
}

/* ---- Calls ----------------------------------------------------------------------------------- */

/* The first row that matches counts. Its macro is one of detail/threads.h's, or says that the call
 * orders nothing, or that it may order threads in a way that the checker does not see. */
static const char harmless[] = "", unseen[] = "?";

static const struct call {
    const char *names, *macro;
} calls[] = {
    {"pthread_create _ZNSt6thread15_M_start_threadE*", "FORKS"},
    {"pthread_join", "JOINS"},
    {"_ZNSt6thread4joinEv", "JOINS_CXX"},
    {"pthread_*_unlock pthread_cond_signal pthread_cond_broadcast sem_post omp_unset_*lock "
     "GOMP_critical_name_end _ZNSt18condition_variable10notify_*",
     "RELEASES"},
    {"pthread_mutex_*lock pthread_rwlock_*lock pthread_spin_*lock sem_*wait omp_set_*lock "
     "omp_test_*lock GOMP_critical_name_start",
     "ACQUIRES"},
    {"pthread_cond_*wait", "WAITS"},
    {"_ZNSt18condition_variable4waitE*", "WAITS_CXX"},
    {"pthread_barrier_wait", "BARRIER"},
    {"pthread_once", "ONCE"},
    {"__cxa_guard_release", "RELEASES_TO_ALL"},
    {"GOMP_parallel_*start GOMP_parallel_end", harmless}, /* a .cu file's team of one */
    {"GOMP_parallel GOMP_parallel_loop_* GOMP_parallel_sections", "PARALLEL"},
    {"GOMP_barrier GOMP_loop_end GOMP_sections_end", "TEAM_BARRIER"},
    {"GOMP_single_copy_*", "TEAM_EXCHANGE"},
    {"GOMP_ordered_start", "ORDERED_START"},
    {"GOMP_ordered_end", "ORDERED_END"},
    {"GOMP_critical_start GOMP_atomic_start", "CRITICAL_START"},
    {"GOMP_critical_end GOMP_atomic_end", "CRITICAL_END"},
    {"*doacross* *cancel*", unseen},
    {"GOMP_loop_* GOMP_sections_* GOMP_single_start GOMP_alloc GOMP_free pthread_self "
     "pthread_equal pthread_detach pthread_exit pthread_*attr_* pthread_*_init pthread_*_destroy "
     "pthread_key_* pthread_?etspecific pthread_?etname_np pthread_?etaffinity_np sem_init "
     "sem_destroy",
     harmless},

    /* Other runtimes, channels through the kernel, signals, and code that is loaded later. */
    {"GOMP_* __kmpc_* pthread_* sem_* thrd_* mtx_* cnd_* call_once __atomic_* __sync_* *futex* "
     "*__future_base* *at_thread_exit* syscall pipe pipe2 popen socket socketpair mkfifo* eventfd* "
     "mq_* msg??? semop semtimedop flock lockf* fcntl* flockfile aio_* timer_create *signal "
     "sigaction sigwait* sigtimedwait signalfd dlopen dlmopen dlsym",
     unseen},
};

static const char *macro_for(const char *name)
{
    for (size_t i = 0; i < COUNT(calls); i++)
        if (matches(name, calls[i].names))
            return calls[i].macro;
    return harmless;
}

/* ---- Objects --------------------------------------------------------------------------------- */

struct survey {
    struct list wrapped; /* names */
    bool starts_threads, has_kernels;
};

/* Returns whether wrappers would see all the order that the object makes. One that defines malloc
 * does not qualify, since the checker calls that from within a wrapper. */
static bool survey_object(struct survey *survey, struct bytes symbols, struct bytes names)
{
    bool is_marked = false;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols.data + at, sizeof symbol);
        if (symbol.st_name >= names.size || names.data[names.size - 1] != '\0')
            return false;
        const char *name = names.data + symbol.st_name;
        bool is_called = symbol.st_shndx == SHN_UNDEF;
        const char *macro = is_called ? macro_for(name) : harmless;
        if (macro == unseen || (!is_called && strcmp(name, "malloc") == 0))
            return false;
        if (macro != harmless && !contains(survey->wrapped, name))
            add(&survey->wrapped, name);
        is_marked |= strcmp(name, ORDERED_BY_CALLS) == 0;
        survey->starts_threads |= macro != harmless && matches(macro, "FORKS PARALLEL");
        survey->has_kernels |= is_called && after(name, "gpushim_");
    }
    return is_marked;
}

static bool survey_file(struct survey *survey, const char *path)
{
    struct section *tables = NULL, *names = NULL;
    size_t table_count = 0, name_count = 0;
    find_sections(path, ".symtab", &tables, &table_count);
    find_sections(path, ".strtab", &names, &name_count);
    bool in_sight = table_count > 0 && table_count == name_count;
    for (size_t i = 0; in_sight && i < table_count; i++)
        in_sight = survey_object(survey, tables[i].contents, names[i].contents);
    return in_sight;
}

/* In a static link, libgpushim's own calls would be wrapped too. */
static bool survey_program(struct survey *survey, const struct toolchain *tools,
                           const struct options *options)
{
    if (last_option(options, "-shared -r -static* --static -nostdlib -nodefaultlibs --no-check") ||
        access(format("%s/libgpushim.so", tools->library_dir), F_OK) != 0)
        return false;
    EACH_ARGUMENT (argument, options) {
        if (argument->role == ROLE_INPUT && !survey_file(survey, argument->name))
            return false;
        if (argument->role == ROLE_LINKER_INPUT &&
            !(strcmp(argument->name, "-l") == 0 &&
              matches(argument->value, "c m dl rt pthread stdc++ gomp gpushim gpushim-*")))
            return false;
    }
    return true;
}

static const char *build_wrappers(const struct toolchain *tools, const struct options *options,
                                  struct list names)
{
    const char *source = temporary("gpushim-threads.c"), *object = temporary("gpushim-threads.o");
    FILE *file = create_file(source);
    fputs("#define GPUSHIM__WRAPPERS\n#include <gpushim/detail/threads.h>\n", file);
    EACH_ITEM (name, names)
        fprintf(file, "%s(%s)\n", macro_for(name), name);
    close_file(file, source);

    struct list arguments = {0};
    add_arguments(&arguments, options, ROLE_MACHINE | ROLE_TOOLCHAIN);
    ADD(&arguments, "-w", "-O1", "-fPIC", "-fexceptions", "-I", tools->include_dir);
    ADD(&arguments, "-c", "-o", object, "-x", "c", source);
    struct job job = run_job(cc_command(tools, arguments), NULL);
    if (job.failure)
        die("cannot build the checker's wrappers of thread calls: %s\n%s", job.failure, job.output);
    return object;
}

void wrap_thread_calls(struct list *arguments, const struct toolchain *tools,
                       const struct options *options)
{
    struct survey survey = {0};
    if (!survey_program(&survey, tools, options) || !survey.starts_threads || !survey.has_kernels)
        return;
    add(arguments, build_wrappers(tools, options, survey.wrapped));
    add(arguments, "-Wl,--wrap=GOMP_barrier"); /* which other wrappers call */
    EACH_ITEM (name, survey.wrapped)
        add(arguments, format("-Wl,--wrap=%s", name));
}
