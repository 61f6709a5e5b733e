#include "peer.h"

#include "util.h"

#include <dirent.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    CORE_GROUPS = 1 << CORE | 1 << LATENCY,
    OPENMP_GROUPS = CORE_GROUPS | 1 << VARIED,
    ALL_GROUPS = OPENMP_GROUPS | 1 << TUNED,
};

static const struct runner {
    const char *program;
    const char *label, *needs; /* the missing peer to report if it was not built, and why not */
    unsigned groups;
    enum { OURS, PLAIN, CHECKED, OPENCL, OCLGRIND, OTHER } kind;
} runners[] = {
    {"run-gpushim", "emu", "'make bench'", ALL_GROUPS, OURS},
    {"run-plain", "emu-plain", "'make bench'", ALL_GROUPS, PLAIN},
    {"run-gpushim", "emu-check", "'make bench'", ALL_GROUPS, CHECKED},
    {"run-cu", "emu-cu", "LLVM and a C++ library", CORE_GROUPS | 1 << HALVES, OTHER},
    {"run-driver", "cuda-twin", "nvcc", CORE_GROUPS, OTHER},
    {"run-openmp", "openmp", "a compiler with OpenMP", OPENMP_GROUPS, OTHER},
    {"run-opencl", "cl", "ocl-icd-opencl-dev", ALL_GROUPS, OPENCL},
    {"run-opencl", "oclgrind", "ocl-icd-opencl-dev", ALL_GROUPS, OCLGRIND},
};

static const struct peer *labelled(const struct peers *peers, const char *label)
{
    for (size_t i = 0; i < peers->count; i++)
        if (strcasecmp(peers->at[i].label, label) == 0)
            return &peers->at[i];
    return NULL;
}

void add_peer(struct peers *peers, const struct peer *peer)
{
    if (labelled(peers, peer->label))
        return;
    if (peers->count == MOST_PEERS)
        errx(EXIT_TROUBLE, "there are more than %d peers", MOST_PEERS);
    peers->at[peers->count++] = *peer;
}

/* `text` is a name, a space and a description. Peers that share a name get numbered labels. */
static void add_listed(struct peers *all, const struct runner *runner, const char *icd,
                       const char *text, bool missing)
{
    struct peer peer = {.runner = runner->program,
                        .missing = missing,
                        .groups = runner->groups,
                        .settings.icd = icd,
                        .scale = 1};
    int length = (int)strcspn(text, " ");
    snprintf(peer.name, sizeof peer.name, "%.*s", length, text);
    snprintf(peer.description, sizeof peer.description, "%s", text + length + !!text[length]);
    snprintf(peer.label, sizeof peer.label, "%s", peer.name);

    bool emu_again = runner->kind == PLAIN || runner->kind == CHECKED;
    if (emu_again && strcmp(peer.name, "emu") != 0 && strcmp(peer.name, runner->label) != 0)
        return;
    if (emu_again || runner->kind == OCLGRIND) {
        snprintf(peer.label, sizeof peer.label, "%s", runner->label);
        peer.settings.engine = runner->kind == PLAIN ? "thread" : NULL;
        peer.settings.check = runner->kind == CHECKED ? "all" : NULL;
        peer.settings.oclgrind = runner->kind == OCLGRIND;
        peer.on_request = true;
    }
    for (int number = 2; labelled(all, peer.label); number++)
        snprintf(peer.label, sizeof peer.label, "%s-%d", peer.name, number);
    add_peer(all, &peer);
}

static void ask(struct peers *all, const struct runner *runner, const char *icd)
{
    char line[LINE_BYTES];
    struct process process =
        start((const char *[]){runner->program, "-l", NULL},
              &(struct settings){.icd = icd, .oclgrind = runner->kind == OCLGRIND});
    while (read_line(&process, line)) {
        const char *present = after("peer", line), *missing = after("missing", line);
        if (present || missing)
            add_listed(all, runner, icd, present ? present : missing, !present);
    }
    if (finish(&process, runner->program))
        return;
    if (runner->kind == OURS) /* without which there is nothing to compare */
        exit(EXIT_TROUBLE);
    snprintf(line, sizeof line, "%s %s failed to list its peers", runner->label, runner->program);
    add_listed(all, runner, icd, line, true);
}

static int is_icd(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return dot && strcmp(dot, ".icd") == 0;
}

static void ask_each_icd(struct peers *all, const struct runner *runner, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_icd, alphasort);
    for (int i = 0; i < count; i++) {
        size_t before = all->count;
        char *icd = must_print("%s/%s", folder, entries[i]->d_name);
        ask(all, runner, icd);
        if (all->count == before) /* else its peers keep it */
            free(icd);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
}

/* Each runtime is loaded alone, so that none pays for another's start. */
static void ask_opencl(struct peers *all, const struct runner *runner)
{
    size_t before = all->count;
    const char *vendors = getenv("OCL_ICD_VENDORS");
    if (vendors && *vendors) {
        ask_each_icd(all, runner, vendors);
    } else {
        char *installed = beside_us("../peers/vendors"); /* by ./dev bench-peers */
        ask_each_icd(all, runner, installed);
        ask_each_icd(all, runner, "/etc/OpenCL/vendors");
        free(installed);
    }
    if (all->count == before) /* the variable names one runtime, or there is none */
        ask(all, runner, NULL);
}

void find_peers(struct peers *all)
{
    for (size_t i = 0; i < sizeof runners / sizeof *runners; i++) {
        const struct runner *runner = &runners[i];
        char *path = beside_us(runner->program), line[LINE_BYTES];
        if (access(path, F_OK) != 0) {
            snprintf(line, sizeof line, "%s %s was not built: it needs %s", runner->label,
                     runner->program, runner->needs);
            add_listed(all, runner, NULL, line, true);
        } else if (runner->kind == OCLGRIND && !is_installed("oclgrind")) {
            add_listed(all, runner, NULL, "oclgrind it is not on the PATH", true);
        } else if (runner->kind == OPENCL) {
            ask_opencl(all, runner);
        } else {
            ask(all, runner, NULL);
        }
        free(path);
    }
}

bool is_named(const struct peer *peer, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(peer->label, name, length) == 0 &&
           (peer->label[length] == '\0' || peer->label[length] == '-');
}

/* "emu" is just that peer, but "cl" is every OpenCL runtime, even if one that is broken has it as
 * its label. */
static bool answers_to(const struct peers *all, const struct peer *peer, const char *name)
{
    const struct peer *exact = labelled(all, name);
    return exact && !is_named(exact, "cl") ? peer == exact : is_named(peer, name);
}

const struct peer *peer_named(const struct peers *all, const char *name)
{
    for (const struct peer *peer = all->at; peer < all->at + all->count; peer++)
        if (!peer->missing && answers_to(all, peer, name))
            return peer;
    return NULL;
}

void add_named_peers(struct peers *peers, const struct peers *all, const char *name)
{
    bool here = peer_named(all, name);
    for (const struct peer *peer = all->at; peer < all->at + all->count; peer++) {
        if (!answers_to(all, peer, name))
            continue;
        if (!here)
            errx(EXIT_TROUBLE, "%s is missing: %s", peer->label, peer->description);
        if (!peer->missing)
            add_peer(peers, peer);
    }
    if (here)
        return;
    fprintf(stderr, "gpushim-bench: there is no peer '%s'; there are:", name);
    for (size_t i = 0; i < all->count; i++)
        fprintf(stderr, " %s", all->at[i].label);
    fprintf(stderr, "\n");
    exit(EXIT_TROUBLE);
}
