#include "orphans.h"

#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Children of the shell that became this process, such as the reader in 2> >(tee log). */
static struct list inherited;

/* The file is "ID (NAME) STATE PARENT ...", where a name has at most 15 bytes, of any kind. */
static pid_t parent_of(const char *id)
{
    char path[300], text[64] = "";
    snprintf(path, sizeof path, "/proc/%s/stat", id);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

/* Their ids, as text. */
static struct list children(void)
{
    struct list found = {0};
    siginfo_t any;
    if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0)
        return found;
    DIR *processes = opendir("/proc");
    if (!processes)
        return found;
    for (const struct dirent *each; (each = readdir(processes));)
        if (matches(each->d_name, "[1-9]*") && parent_of(each->d_name) == getpid())
            add(&found, text_of("%s", each->d_name));
    closedir(processes);
    return found;
}

void adopt_orphans(void)
{
    inherited = children();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* An id is safe to use until we have waited for it. The end of each may bring us more. */
void end_orphans(void)
{
    for (bool any = true; any;) {
        any = false;
        struct list ids = children();
        for (size_t i = 0; i < ids.count; i++) {
            pid_t orphan = (pid_t)strtol(ids.items[i], NULL, 10);
            if (contains(inherited, ids.items[i]) || kill(orphan, SIGKILL) != 0)
                continue;
            any = true;
            while (waitpid(orphan, NULL, 0) < 0 && errno == EINTR)
                continue;
        }
    }
}
