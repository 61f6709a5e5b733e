bin_PROGRAMS += compiler/driver/gpushim-cc

compiler_driver_gpushim_cc_SOURCES = \
    compiler/common/basics.c compiler/common/basics.h compiler/driver/cccl.c \
    compiler/driver/cccl.h compiler/driver/cpu.c compiler/driver/cu.c compiler/driver/cu_errors.c \
    compiler/driver/cu_errors.h compiler/driver/cu_fixups.c compiler/driver/cu_fixups.h \
    compiler/driver/cu_front.c compiler/driver/cu_tables.c compiler/driver/cu_text.c \
    compiler/driver/cu_text.h compiler/driver/cuda_libraries.h compiler/driver/debugging.c \
    compiler/driver/depend.c compiler/driver/device.c compiler/driver/device_link.c \
    compiler/driver/glue.c compiler/driver/gpu.c compiler/driver/host.c compiler/driver/main.c \
    compiler/driver/manifest.c compiler/driver/nvcc.c compiler/driver/nvcc.h \
    compiler/driver/observed.c compiler/driver/openmp.c compiler/driver/openmp.h \
    compiler/driver/options.c compiler/driver/options.h compiler/driver/orphans.c \
    compiler/driver/orphans.h compiler/driver/pitfalls.c compiler/driver/process.c \
    compiler/driver/process.h compiler/driver/relocatable.c compiler/driver/relocatable.h \
    compiler/driver/report.c compiler/driver/response.c compiler/driver/response.h \
    compiler/driver/runtime.c compiler/driver/runtime.h compiler/driver/scan.c \
    compiler/driver/sections.c compiler/driver/slots.c compiler/driver/slots.h \
    compiler/driver/support.c compiler/driver/support.h compiler/driver/temporary.c \
    compiler/driver/temporary.h compiler/driver/threads.c compiler/driver/threads.h \
    compiler/driver/toolchain.c compiler/driver/toolchain.h compiler/driver/toolkit.c \
    compiler/driver/toolkit.h compiler/driver/unit.c compiler/driver/unit.h

# What configure found. It depends on config.status and not on make's variables, so that
# `make install prefix=...` rebuilds nothing.
compiler/driver/configured.h: config.status
	$(AM_V_GEN)$(MKDIR_P) compiler/driver && printf '#define CONFIGURED_%s "%s"\n' \
	    CC '$(CC)' NVCC '$(NVCC)' CLANG '$(CLANG)' CU '$(have_cu)' CCCL '$(CCCL)' \
	    BINDIR '$(bindir)' INCLUDEDIR '$(includedir)' LIBDIR '$(libdir)' \
	    PKGLIBEXECDIR '$(pkglibexecdir)' >$@

compiler/driver/toolchain.$(OBJEXT): compiler/driver/configured.h
CLEANFILES += compiler/driver/configured.h
