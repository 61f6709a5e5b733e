bin_PROGRAMS = sum
sum_SOURCES = main.c sum.c sum.h

# libgpushim goes into our tarball, but `make check` and `make install` leave it alone.
SUBDIRS = .
DIST_SUBDIRS = libgpushim

# This installs it in libgpushim/stage, and builds none of its tests or examples.
libgpushim/stage.stamp: FORCE
	$(MAKE) $(AM_MAKEFLAGS) -C libgpushim stage.stamp
FORCE:

$(sum_OBJECTS): libgpushim/stage.stamp
$(sum_OBJECTS) $(bin_PROGRAMS): private override CC = libgpushim/stage/bin/gpushim-cc
