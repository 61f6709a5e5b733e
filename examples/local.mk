# Built as a user would build it: `make examples/demo/demo`.
examples/demo/demo: examples/demo/demo.c examples/demo/pgm.c examples/demo/pgm.h stage.stamp
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)'$(GPUSHIM_CC)' -O2 -g $(WARN_CFLAGS) -o $@ \
	    $(srcdir)/examples/demo/demo.c $(srcdir)/examples/demo/pgm.c -lm

check_DATA += examples/demo/demo
TESTS += examples/demo/test.sh
EXTRA_DIST += examples/demo/demo.c examples/demo/pgm.c examples/demo/pgm.h examples/demo/test.sh
CLEANFILES += examples/demo/demo
