checker_scripts = \
    tests/check/memory.sh \
    tests/check/reports.sh \
    tests/check/waits.sh

TESTS += $(checker_scripts)
EXTRA_DIST += $(checker_scripts) \
    tests/check/common.bash tests/check/scenes.h \
    tests/check/strays.cu \
    tests/check/reports.c \
    tests/check/waits.c

# Races and uninitialised memory
TESTS += tests/check/patterns.sh tests/check/races.sh
EXTRA_DIST += tests/check/races.sh tests/check/stream_races.c tests/check/thread_races.c
EXTRA_DIST += tests/check/patterns.sh tests/check/handovers.cu tests/check/idioms.cu
EXTRA_DIST += tests/check/sharing_forms.h tests/check/signals.cu

# Uninitialised locals
TESTS += tests/check/undefined.sh
EXTRA_DIST += tests/check/undefined.sh tests/check/locals.c tests/check/locals.cu

# The host's accesses to the variables of a .cu file
TESTS += tests/check/host_variables.sh
EXTRA_DIST += tests/check/host_variables.sh tests/check/variables.cu

if HAVE_CHECK
TESTS += tests/check/clocks
check_PROGRAMS += tests/check/clocks
tests_check_clocks_SOURCES = tests/check/clocks_test.c tests/check/unit.h
tests_check_clocks_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
# Its own functions for reports and sites stand in for the library's.
tests_check_clocks_LDFLAGS = -Wl,--allow-multiple-definition
tests_check_clocks_LDADD = lib/libcore.la $(CHECK_LIBS)

TESTS += tests/check/stream_clocks
check_PROGRAMS += tests/check/stream_clocks
tests_check_stream_clocks_SOURCES = tests/check/stream_clocks_test.c tests/check/unit.h
tests_check_stream_clocks_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
tests_check_stream_clocks_LDADD = lib/libcore.la $(CHECK_LIBS)

TESTS += tests/check/transfer_tree
check_PROGRAMS += tests/check/transfer_tree
tests_check_transfer_tree_SOURCES = tests/check/transfer_tree_test.c tests/check/unit.h
tests_check_transfer_tree_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
tests_check_transfer_tree_LDADD = lib/libcore.la $(CHECK_LIBS)
endif

# The checked code itself.
checked_code_scripts = \
    tests/check/cases.sh \
    tests/check/language.sh \
    tests/check/mutants.sh \
    tests/check/routes.sh \
    tests/check/spins.sh \
    tests/check/twins.sh

TESTS += $(checked_code_scripts)
EXTRA_DIST += $(checked_code_scripts) \
    tests/check/forms.bash tests/check/forms.h \
    tests/check/collectives.cu \
    tests/check/constructs.cu tests/check/kernel_forms.h tests/check/loops.cu \
    tests/check/latecomers.cu tests/check/mutants.c tests/check/mutants.h \
    tests/check/mutants_kernels.c tests/check/mutants_model.c \
    tests/check/twins.c
