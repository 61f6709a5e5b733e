core_sources += \
    emu/emulator.h emu/job.h emu/rng.h \
    emu/atomic.c \
    emu/combining.c emu/combining.h \
    emu/backend.c \
    emu/block.c emu/block.h \
    emu/call_as.c \
    emu/children.c \
    emu/constants.c emu/constants.h \
    emu/context_pool.c emu/context_pool.h \
    emu/converge.c emu/converge.h \
    emu/coroutine.c emu/coroutine.h \
    emu/cpus.c emu/cpus.h \
    emu/deadlock.c emu/deadlock.h \
    emu/debugger.c emu/debugger.h \
    emu/deck.c emu/deck.h \
    emu/engine.c emu/engine.h \
    emu/executor.c emu/executor.h \
    emu/fault.c \
    emu/gangs.c \
    emu/gather.c \
    emu/windows.c \
    emu/graph.c emu/graph.h \
    emu/grid_barrier.c \
    emu/matrices.c \
    emu/memory.c emu/memory.h \
    emu/journals.c emu/journals.h \
    emu/nodes.c emu/nodes.h \
    emu/observer.c emu/observer.h \
    emu/patience.c emu/patience.h \
    emu/pool.c \
    emu/ptx.c emu/ptx.h \
    emu/references.c emu/references.h \
    emu/routine.c emu/routine.h \
    emu/scheduler.c \
    emu/sequencer.c \
    emu/shared.c \
    emu/stack.c emu/stack.h \
    emu/streams.c emu/streams.h \
    emu/switch.S emu/switch.h \
    emu/thread.c emu/thread.h \
    emu/tools.c emu/tools.h \
    emu/warp.c

include emu/profile/local.mk

dist_gdbscript_DATA = emu/gpushim-gdb.py
gdbscriptdir = $(pkgdatadir)
