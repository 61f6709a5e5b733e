package_tests = \
    tests/package/abi.sh \
    tests/package/prefixes.sh \
    tests/package/size.sh \
    tests/package/tarball.sh

TESTS += $(package_tests)
EXTRA_DIST += $(package_tests) tests/package/installed.sh \
    tests/package/abi/describe.sh tests/package/abi/ungrow.awk \
    tests/package/abi/libgpushim.abi tests/package/abi/libgpushim-cuda.abi \
    tests/package/abi/types.abi

AM_TESTS_ENVIRONMENT += export BUILD_FLAGS='$(strip $(CPPFLAGS) $(CFLAGS) $(LDFLAGS))';

installcheck-local:
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/package/installed.sh '$(DESTDIR)$(bindir)' \
	    '$(DESTDIR)$(libdir)'
