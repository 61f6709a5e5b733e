modules_sources = tests/modules/cuda.c tests/modules/emu.c tests/modules/probe.c
modules_scripts = \
    tests/modules/cache.sh \
    tests/modules/cuda.sh \
    tests/modules/emu.sh \
    tests/modules/installation.sh \
    tests/modules/toolkit.sh
modules_programs = $(modules_sources:.c=)

EXTRA_DIST += $(modules_sources) $(modules_scripts) tests/modules/common.bash
CLEANFILES += $(modules_programs)
TESTS += tests/modules/cache.sh tests/modules/installation.sh
if HAVE_CHECK
TESTS += tests/modules/cuda.sh tests/modules/emu.sh tests/modules/toolkit.sh
endif

tests/modules/cache.log tests/modules/installation.log: tests/modules/probe
tests/modules/cuda.log tests/modules/toolkit.log: tests/modules/cuda
tests/modules/emu.log: tests/modules/emu tests/modules/probe

modules_libs =
tests/modules/cuda tests/modules/emu: tests/conformance/support.cc.o
tests/modules/cuda tests/modules/emu: modules_libs += tests/conformance/support.cc.o $(CHECK_LIBS)

# The stand-in comes before the library, so that it sees kernels register.
tests/modules/cuda: tests/cuda/standin/libcuda.la
tests/modules/cuda: modules_libs += tests/cuda/standin/.libs/libcuda.so \
    -Wl,-rpath,'$(abs_builddir)/tests/cuda/standin/.libs'

$(modules_programs): %: %.c stage.stamp
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(CC) $(check_cflags) $(staged_cflags) $(LDFLAGS) -rdynamic -o $@ $< \
	    $(modules_libs) $(staged_libs) -pthread
