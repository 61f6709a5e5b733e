stress_tour_sources = tests/stress/cuda_tour.c tests/stress/kernels.c tests/stress/tour.c
stress_sources = \
    tests/stress/confinement.c \
    tests/stress/endurance.c \
    tests/stress/fork.c \
    tests/stress/guest.c \
    tests/stress/main.c \
    tests/stress/sizes.c \
    tests/stress/threads.c
stress_failure_sources = tests/stress/failures.c tests/stress/shortage.c
stress_c_sources = $(stress_tour_sources) $(stress_sources) $(stress_failure_sources)
stress_headers = tests/stress/kernels.h tests/stress/shortage.h tests/stress/stress.h
stress_objects = $(stress_c_sources:.c=.gpushim.o)
stress_programs = tests/stress/stress tests/stress/failures
stress_scripts = \
    tests/stress/failures.sh \
    tests/stress/load.sh \
    tests/stress/process.sh \
    tests/stress/sanitizers.sh \
    tests/stress/valgrind.sh

stress_tours = $(stress_tour_sources:.c=.gpushim.o) tests/conformance/support.cc.o
if HAVE_CU
stress_tours += tests/stress/cuda_kernels.gpushim.o
endif

EXTRA_DIST += $(stress_c_sources) $(stress_headers) $(stress_scripts) tests/stress/common.bash \
    tests/stress/cuda_kernels.cu tests/stress/plugin.c tests/stress/unload.sh
CLEANFILES += $(stress_programs) $(stress_objects) tests/stress/cuda_kernels.gpushim.o
TESTS += tests/stress/unload.sh
if HAVE_CHECK
TESTS += $(stress_scripts)
$(stress_scripts:.sh=.log): $(stress_programs)
endif

stress_cuda = $$($(STAGE_PKG_CONFIG) --cflags gpushim-cuda)

$(stress_objects): %.gpushim.o: %.c $(stress_headers) tests/conformance/support.h stage.stamp
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)'$(GPUSHIM_CC)' $(check_cflags) $(conformance_code) $(stress_cuda) -c -o $@ $<

tests/stress/cuda_kernels.gpushim.o: tests/stress/cuda_kernels.cu stage.stamp
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)'$(GPUSHIM_CC)' -O1 -c -o $@ $<

tests/stress/stress: $(stress_sources:.c=.gpushim.o)
tests/stress/failures: $(stress_failure_sources:.c=.gpushim.o)
$(stress_programs): $(stress_tours)
	$(AM_V_CCLD)'$(GPUSHIM_CC)' $(CFLAGS) $(LDFLAGS) -o $@ $^ \
	    $$($(STAGE_PKG_CONFIG) --libs gpushim-cuda) $(CHECK_LIBS)

tidy/tests/stress/%: TIDY_CPPFLAGS += -I$(srcdir)/compat/include
