# Built as a user would build it: `make examples/demo/demo`.
examples/demo/demo: examples/demo/demo.c examples/demo/pgm.c examples/demo/pgm.h stage.stamp
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)'$(GPUSHIM_CC)' -O2 -g $(WARN_CFLAGS) -o $@ \
	    $(srcdir)/examples/demo/demo.c $(srcdir)/examples/demo/pgm.c -lm

check_DATA += examples/demo/demo
TESTS += examples/demo/test.sh
EXTRA_DIST += examples/demo/demo.c examples/demo/pgm.c examples/demo/pgm.h examples/demo/test.sh
CLEANFILES += examples/demo/demo

# The test of each of these builds it. They take the project's warnings from the environment.
example_tests = \
    examples/expression/test.sh \
    examples/heat/test.sh \
    examples/hex8/test.sh \
    examples/kmeans/test.sh \
    examples/life/test.sh \
    examples/shared_bytes/test.sh

AM_TESTS_ENVIRONMENT += export WARN_CFLAGS='$(WARN_CFLAGS)';
TESTS += $(example_tests)
EXTRA_DIST += $(example_tests) examples/common.sh \
    examples/expression/expression.c examples/expression/parse.c examples/expression/parse.h \
    examples/expression/samples.h examples/expression/tree.h \
    examples/heat/heat.c examples/heat/host.c examples/heat/host.h examples/heat/step.c \
    examples/heat/step.h \
    examples/hex8/element.h examples/hex8/hex8.c \
    examples/kmeans/kmeans.c \
    examples/life/life.c examples/life/rule.c examples/life/rule.h \
    examples/shared_bytes/atomics.c examples/shared_bytes/bytes.c examples/shared_bytes/fences.c \
    examples/shared_bytes/main.c examples/shared_bytes/parts.h

tidy/examples/heat/%: TIDY_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags ompi-c))

# A project of its own, which tests/install/vendored.sh and workflow.sh build.
dist_doc_DATA = examples/consumer/gpushim.yml
stage.stamp: $(dist_doc_DATA)
EXTRA_DIST += examples/consumer/CMakeLists.txt examples/consumer/Makefile.am \
    examples/consumer/configure.ac examples/consumer/loader.c examples/consumer/main.c \
    examples/consumer/sum.c examples/consumer/sum.h
