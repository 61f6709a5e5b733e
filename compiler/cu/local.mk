if HAVE_CU
pkglibexec_PROGRAMS += compiler/cu/gpushim-cu
endif

# The passes that gpushim-check runs too.
EXTRA_LIBRARIES += compiler/cu/libscalar.a
CLEANFILES += compiler/cu/libscalar.a
compiler_cu_libscalar_a_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS)
compiler_cu_libscalar_a_SOURCES = \
    compiler/cu/constants.c \
    compiler/cu/debug.c \
    compiler/cu/division.c \
    compiler/cu/entries.c \
    compiler/cu/kernels.c \
    compiler/cu/library.c \
    compiler/cu/lower.c \
    compiler/cu/marks.c \
    compiler/cu/pointers.c \
    compiler/cu/shared.c \
    compiler/cu/variables.c \
    compiler/cu/write.c compiler/cu/write.h

compiler_cu_gpushim_cu_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS)
compiler_cu_gpushim_cu_LDADD = compiler/cu/libscalar.a compiler/ir/libir.a \
    $(LLVM_LIBS) -lstdc++ -ldl
compiler_cu_gpushim_cu_SOURCES = \
    compiler/cu/checked.c \
    compiler/cu/host.c \
    compiler/cu/indices.c \
    compiler/cu/main.c compiler/cu/passes.h \
    compiler/cu/masks.c \
    compiler/cu/refuse.c \
    compiler/cu/touches.c \
    compiler/cu/yields.c

EXTRA_DIST += compiler/cu/toolkit.sh

if HAVE_CU
install-exec-hook:
	bash $(srcdir)/compiler/cu/toolkit.sh '$(DESTDIR)$(pkglibdir)/cuda' '$(DESTDIR)$(bindir)' \
	    '$(DESTDIR)$(includedir)' '$(DESTDIR)$(libdir)'
endif

.PHONY: uninstall-toolkit
uninstall-local: uninstall-toolkit
uninstall-toolkit:
	rm -rf '$(DESTDIR)$(pkglibdir)/cuda'
