# `make tidy/lib/device.c` runs clang-tidy on one file, with the preprocessor flags of the programs
# and libraries that list it as a source. TIDY_CPPFLAGS stands in for what other rules pass.
TIDY_CPPFLAGS = $(CHECK_CFLAGS) -DBUILD_FLAGS='""'

tidy_lists = $(filter %_SOURCES,$(.VARIABLES))
tidy_flags = $(foreach list,$(tidy_lists),$(if $(filter $*,$($(list))),$($(list:SOURCES=CPPFLAGS))))

tidy/%: $(srcdir)/% config.h compiler/driver/configured.h lib/layout.h
	@echo '  TIDY     $*'
	$(AM_V_at)clang-tidy-19 --quiet $< -- -std=c11 -fno-caret-diagnostics $(DEFS) \
	    $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(tidy_flags) $(TIDY_CPPFLAGS)

# What `./dev gpu-bundle` carries. It builds them in a tree of its own, with portable flags.
bundled_tests = $(patsubst $(srcdir)/tests/programs/%.c,tests/programs/program-%, \
    $(wildcard $(srcdir)/tests/programs/*.c))

tests/programs/program-%: tests/programs/%.c tests/programs/harness.h stage.stamp
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)'$(GPUSHIM_CC)' -O2 -o $@ $<

.PHONY: bundle-programs
bundle-programs: $(bench_programs) $(bundled_tests) tests/conformance/conformance

CLEANFILES += $(bundled_tests)
EXTRA_DIST += .clang-format .clang-tidy dev tools/build.sh tools/gpu-bundle.sh \
    tools/gpu-bundle-run.sh tools/packages.sh
