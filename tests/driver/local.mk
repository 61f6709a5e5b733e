driver_tests = \
    tests/driver/cleanup.sh \
    tests/driver/dependencies.sh \
    tests/driver/drop-in.sh \
    tests/driver/errors.sh \
    tests/driver/fixups.sh \
    tests/driver/full-disk.sh \
    tests/driver/gpu.sh \
    tests/driver/jobs.sh \
    tests/driver/paths.sh \
    tests/driver/pitfalls.sh \
    tests/driver/projects.sh \
    tests/driver/stacks.sh \
    tests/driver/texts.sh \
    tests/driver/warp.sh

TESTS += $(driver_tests)
EXTRA_DIST += $(driver_tests) \
    tests/driver/common.bash \
    tests/driver/describe.c \
    tests/driver/fill.c \
    tests/driver/frames.c \
    tests/driver/main.c
