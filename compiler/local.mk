include compiler/driver/local.mk

if HAVE_LLVM
pkglibexec_PROGRAMS += compiler/gpushim-device
endif

# LLVM itself needs the C++ library, so that is there even where its headers are not.
compiler_gpushim_device_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS)
compiler_gpushim_device_LDADD = $(LLVM_LIBS) -l:libstdc++.so.6 -ldl
compiler_gpushim_device_SOURCES = \
    compiler/common/basics.c compiler/common/basics.h compiler/device/device.h \
    compiler/device/files.c compiler/device/main.c compiler/ir/aggregates.c compiler/ir/build.c \
    compiler/ir/build.h compiler/ir/cfg.c compiler/ir/cfg.h compiler/ir/inline.c compiler/ir/ir.c \
    compiler/ir/ir.h compiler/ir/marks.c compiler/ir/ops.c compiler/ir/ops.h compiler/ir/places.c \
    compiler/ir/polling.c compiler/ir/target.c compiler/ir/target.h compiler/read/annotations.c \
    compiler/read/host.c compiler/read/indices.c compiler/read/kernels.c compiler/read/library.c \
    compiler/read/dropped_errors.c compiler/read/openmp.c \
    compiler/read/launches.c compiler/read/link.c \
    compiler/read/operations.c compiler/read/passes.h compiler/read/pointers.c \
    compiler/read/host_order.c \
    compiler/read/read.c compiler/read/refuse.c compiler/read/touches.c compiler/read/variables.c \
    compiler/ptx/barrier_words.c compiler/ptx/labels.c compiler/ptx/matrix.h compiler/ptx/wmma.c \
    compiler/ptx/async.c compiler/ptx/barriers.c compiler/ptx/bits.c compiler/ptx/callers.c \
    compiler/ptx/control.c compiler/ptx/conversions.c compiler/ptx/expressions.c \
    compiler/ptx/float_comparisons.c compiler/ptx/floats.c compiler/ptx/instructions.c \
    compiler/ptx/integers.c compiler/ptx/internal.h compiler/ptx/lower.c compiler/ptx/matrix.c \
    compiler/ptx/memory.c compiler/ptx/moves.c compiler/ptx/operands.c compiler/ptx/parse.c \
    compiler/ptx/passes.h compiler/ptx/ptx.h compiler/ptx/reals.c compiler/ptx/reals.h \
    compiler/ptx/scopes.c compiler/ptx/spaces.c compiler/ptx/special.c compiler/ptx/statements.c \
    compiler/ptx/syntax.h compiler/ptx/video.c compiler/ptx/waits.h compiler/ptx/warps.c \
    compiler/normalise/addresses.c \
    compiler/normalise/floats.c compiler/normalise/fuse.c compiler/normalise/integers.c \
    compiler/normalise/memory.c compiler/normalise/passes.h compiler/normalise/small_floats.c \
    compiler/scalar/converge.c compiler/scalar/debug.c compiler/scalar/devices.c \
    compiler/scalar/entries.c compiler/scalar/expressions.c compiler/scalar/fma.c \
    compiler/scalar/journals.c \
    compiler/scalar/lower.c compiler/scalar/passes.h compiler/scalar/scalar.c \
    compiler/scalar/variables.c compiler/vector/addresses.c compiler/vector/arithmetic.c \
    compiler/vector/atomics.c compiler/vector/avx2_masks.c compiler/vector/barriers.c compiler/vector/budget.c compiler/vector/build.c \
    compiler/vector/caching.c compiler/vector/caching.h compiler/vector/distances.c \
    compiler/vector/induction.c compiler/vector/promote.c compiler/vector/windows.c \
    compiler/vector/bulk.c compiler/vector/calls.c compiler/vector/collectives.c \
    compiler/vector/division.c compiler/vector/entry.c compiler/vector/faults.c compiler/vector/flatten.c compiler/vector/flow.c \
    compiler/vector/combinable.c compiler/vector/combinable.h compiler/vector/combining.c \
    compiler/vector/notes.c compiler/vector/plain_loops.c compiler/vector/small_arrays.c \
    compiler/vector/meetings.c compiler/vector/updates.c \
    compiler/vector/forms.c compiler/vector/gangs.c compiler/vector/grid.c \
    compiler/vector/guesses.c compiler/vector/idle.c compiler/vector/lanes.c compiler/vector/lines.c \
    compiler/vector/masks.c compiler/vector/matrices.c \
    compiler/vector/memory.c compiler/vector/neighbours.c compiler/vector/outline.c compiler/vector/passes.h \
    compiler/vector/fission.c compiler/vector/patterns.c compiler/vector/patterns.h \
    compiler/vector/permutes.c compiler/vector/sharing.c compiler/vector/slices.c \
    compiler/vector/slices.h compiler/vector/epilogues.c compiler/vector/pragmas.c \
    compiler/vector/tuning.c compiler/vector/jam.c compiler/vector/chains.c \
    compiler/vector/plan.c compiler/vector/plan.h compiler/vector/prefetch.c \
    compiler/vector/prepare.c compiler/vector/pressure.c compiler/vector/private.c \
    compiler/vector/rendezvous.c compiler/vector/rows.c compiler/vector/run_ahead.c compiler/vector/schedule.c \
    compiler/vector/shape.c compiler/vector/shape.h compiler/vector/slots.c \
    compiler/vector/small_floats.c compiler/vector/strides.c compiler/vector/structs.c \
    compiler/vector/support.c compiler/vector/survey.c compiler/vector/tails.c \
    compiler/vector/values.c compiler/vector/variants.c compiler/vector/vector.c \
    compiler/vector/waits.c compiler/vector/widen.c compiler/vector/widen.h \
    compiler/vector/observations.c \
    compiler/profile/arithmetic.c compiler/profile/copies.c compiler/profile/describe.c \
    compiler/profile/imports.c compiler/profile/locations.c compiler/profile/optimise.c \
    compiler/profile/order.c compiler/profile/passes.h compiler/profile/points.c \
    compiler/profile/profile.c compiler/profile/spaces.c compiler/profile/waits.c \
    compiler/check/accesses.c compiler/check/atomics.c compiler/check/calls.c \
    compiler/check/check.c compiler/check/copies.c compiler/check/imports.c \
    compiler/check/inline.c compiler/check/known.c compiler/check/origins.c \
    compiler/check/parameters.c compiler/check/parts.c compiler/check/passes.h \
    compiler/check/polls.c \
    compiler/check/shuffles.c compiler/check/sites.c compiler/check/spins.c \
    compiler/check/stack_slots.c compiler/check/variables.c \
    compiler/check/branches.c compiler/check/declared.c compiler/check/guards.c \
    compiler/check/initialised.c compiler/check/shadows.c \
    compiler/check/states.c compiler/check/taint.c compiler/check/undefined.h \
    compiler/check/uses.c compiler/ir/declarations.c compiler/ir/declarations.h
