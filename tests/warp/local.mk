check_PROGRAMS += tests/warp/generate

warp_tests = tests/warp/random.sh

TESTS += $(warp_tests)
EXTRA_DIST += $(warp_tests) tests/warp/compare.c tests/warp/random.h tests/warp/random_kernel.h
