if HAVE_LLVM
pkglibexec_PROGRAMS += compiler/check/gpushim-check
endif

# LLVM itself needs the C++ library, so that is there even where its headers are not.
compiler_check_gpushim_check_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS)
compiler_check_gpushim_check_LDADD = compiler/cu/libscalar.a compiler/ir/libir.a \
    $(LLVM_LIBS) -l:libstdc++.so.6 -ldl
compiler_check_gpushim_check_SOURCES = \
    compiler/check/accesses.c \
    compiler/check/atomics.c \
    compiler/check/build.c \
    compiler/check/calls.c \
    compiler/check/copies.c \
    compiler/check/homes.c \
    compiler/check/inline.c \
    compiler/check/kernels.c \
    compiler/check/known.c \
    compiler/check/loops.c \
    compiler/check/main.c compiler/check/passes.h \
    compiler/check/origins.c \
    compiler/check/parameters.c \
    compiler/check/parts.c \
    compiler/check/shuffles.c \
    compiler/check/sites.c \
    compiler/check/spins.c \
    compiler/check/twins.c \
    compiler/check/unset.c \
    compiler/check/variables.c
