check_PROGRAMS += tests/warp/generate

warp_tests = tests/warp/edges.sh tests/warp/library.sh tests/warp/random.sh tests/warp/report.sh \
    tests/warp/sources.sh tests/warp/twins.sh

TESTS += $(warp_tests)
EXTRA_DIST += $(warp_tests) \
    tests/warp/compare.c tests/warp/edges.c tests/warp/library.c \
    tests/warp/random.h tests/warp/random_kernel.h
