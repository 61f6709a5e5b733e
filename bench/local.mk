# The benchmark: `make bench` builds it, `make all` does not. See docs/performance.md.
bench_programs = bench/gpushim-bench bench/run-gpushim

ARFLAGS = cr
EXTRA_LIBRARIES = bench/librunner.a
bench_librunner_a_SOURCES = \
    bench/runner.c bench/runner.h \
    bench/util.c bench/util.h \
    bench/workloads.c bench/workloads.h

EXTRA_PROGRAMS += bench/gpushim-bench bench/run-faulty
bench_gpushim_bench_SOURCES = \
    bench/main.c \
    bench/peer.c bench/peer.h \
    bench/table.c bench/table.h
bench_gpushim_bench_LDADD = bench/librunner.a -lm
bench_run_faulty_SOURCES = bench/run_faulty.c
bench_run_faulty_LDADD = bench/librunner.a -lm

bench_headers = bench/runner.h bench/util.h bench/workloads.h

bench/run-gpushim: bench/run_gpushim.c bench/kernels.c bench/kernels.h $(bench_headers) \
                   bench/librunner.a stage.stamp
	$(AM_V_CCLD)'$(GPUSHIM_CC)' $(BENCH_CC_FLAGS) -O3 -g -I. $(WARN_CFLAGS) -o $@ \
	    $(srcdir)/bench/run_gpushim.c $(srcdir)/bench/kernels.c bench/librunner.a -lm

# Neither CFLAGS nor AM_CFLAGS: the first would lower -O3, and -std=c11 stops gcc fusing a * b + c.
OPENMP_PEER_FLAGS = -O3 -march=native -fno-math-errno

bench/run-openmp: bench/run_openmp.c $(bench_headers) bench/librunner.a
	$(AM_V_CCLD)$(CC) $(OPENMP_CFLAGS) $(OPENMP_PEER_FLAGS) -DBUILD_FLAGS='"$(OPENMP_PEER_FLAGS)"' \
	    $(WARN_CFLAGS) -o $@ $(srcdir)/bench/run_openmp.c bench/librunner.a -lm

if HAVE_OPENMP
bench_programs += bench/run-openmp
endif

EXTRA_PROGRAMS += bench/run-opencl
bench_run_opencl_SOURCES = bench/run_opencl.c
bench_run_opencl_CPPFLAGS = $(AM_CPPFLAGS) $(OPENCL_CFLAGS) \
    -DOPENCL_SOURCE='"$(srcdir)/bench/workloads.cl"'
bench_run_opencl_LDADD = bench/librunner.a $(OPENCL_LIBS) -lm
$(bench_run_opencl_OBJECTS): bench/workloads.cl

if HAVE_OPENCL
bench_programs += bench/run-opencl
endif

.PHONY: bench
bench: $(bench_programs)

check_DATA += $(bench_programs) bench/run-faulty
TESTS += bench/test.sh
EXTRA_DIST += bench/kernels.c bench/kernels.h bench/run_gpushim.c bench/run_openmp.c \
    bench/test.sh bench/workloads.cl
CLEANFILES += bench/gpushim-bench bench/librunner.a bench/run-faulty bench/run-gpushim \
    bench/run-opencl bench/run-openmp
