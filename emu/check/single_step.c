/* x86-64 raises SIGTRAP after each instruction while the trap flag is set. AArch64 lets only a
 * debugger do that. The signal is used only if neither the program nor a debugger wants it. */
#include "single_step.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

bool gpushim__is_traced(void)
{
    static int traced = -1;
    if (traced < 0) {
        char status[1024] = "";
        int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
        traced = file >= 0 && read(file, status, sizeof status - 1) > 0 &&
                 strstr(status, "TracerPid:") && !strstr(status, "TracerPid:\t0");
        if (file >= 0)
            close(file);
    }
    return traced;
}

#ifdef __x86_64__
enum { TRAP_FLAG = 1 << 8 };

static void (*after_step)(void);

static void on_trap(int number, siginfo_t *info, void *context)
{
    if (info->si_code == TRAP_TRACE) {
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
        after_step();
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

bool gpushim__step_once(void *context, void (*then)(void))
{
    ucontext_t *stopped = context;
    struct sigaction now, ours = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (gpushim__is_traced() || sigismember(&stopped->uc_sigmask, SIGTRAP) ||
        sigaction(SIGTRAP, NULL, &now) != 0)
        return false;
    after_step = then;
    if (now.sa_sigaction != on_trap &&
        (now.sa_handler != SIG_DFL || sigaction(SIGTRAP, &ours, NULL) != 0))
        return false;
    stopped->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    return true;
}
#else
bool gpushim__step_once(void *context, void (*then)(void))
{
    (void)context, (void)then;
    return false;
}
#endif
