if HAVE_LLVM
pkglibexec_PROGRAMS += compiler/warp/gpushim-warp
dist_pkgdata_DATA = compiler/warp/prelude.h compiler/warp/prelude_libc.h
endif

compiler_warp_gpushim_warp_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS)
compiler_warp_gpushim_warp_LDADD = compiler/ir/libir.a $(LLVM_LIBS)
compiler_warp_gpushim_warp_SOURCES = \
    compiler/warp/addresses.c \
    compiler/warp/arithmetic.c \
    compiler/warp/atomics.c \
    compiler/warp/build.c \
    compiler/warp/bulk.c \
    compiler/warp/calls.c \
    compiler/warp/cfg.c compiler/warp/cfg.h \
    compiler/warp/collectives.c \
    compiler/warp/division.c \
    compiler/warp/entry.c \
    compiler/warp/fields.c \
    compiler/warp/flow.c \
    compiler/warp/gangs.c \
    compiler/warp/grid.c \
    compiler/warp/guesses.c \
    compiler/warp/lanes.c \
    compiler/warp/lines.c \
    compiler/warp/main.c compiler/warp/passes.h \
    compiler/warp/masks.c \
    compiler/warp/meetings.c \
    compiler/warp/memory.c \
    compiler/warp/neighbours.c compiler/warp/neighbours.h \
    compiler/warp/operations.c \
    compiler/warp/optimise.c \
    compiler/warp/plan.c compiler/warp/plan.h \
    compiler/warp/polling.c \
    compiler/warp/prefetch.c \
    compiler/warp/prepare.c \
    compiler/warp/pressure.c \
    compiler/warp/private.c \
    compiler/warp/rows.c \
    compiler/warp/schedule.c compiler/warp/schedule.h \
    compiler/warp/shape.c compiler/warp/shape.h \
    compiler/warp/slots.c \
    compiler/warp/strides.c \
    compiler/warp/structs.c \
    compiler/warp/support.c \
    compiler/warp/survey.c \
    compiler/warp/tails.c \
    compiler/warp/twins.c \
    compiler/warp/values.c \
    compiler/warp/variants.c \
    compiler/warp/waits.c \
    compiler/warp/widen.c compiler/warp/widen.h
