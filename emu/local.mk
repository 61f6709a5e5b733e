core_sources += \
    emu/context.h emu/job.h emu/runner.h \
    emu/atomic.c \
    emu/backend.c \
    emu/call_as.c \
    emu/cooperative.c \
    emu/cpus.c emu/cpus.h \
    emu/engine.c emu/engine.h \
    emu/fault.c \
    emu/pool.c emu/pool.h \
    emu/scheduler.c \
    emu/shared.c \
    emu/stack.c emu/stack.h \
    emu/switch.S \
    emu/task.c emu/task.h \
    emu/thread.c emu/thread.h \
    emu/warp.c
