program_tests = tests/programs/clang.sh tests/programs/gcc.sh tests/programs/gpushim-cc.sh

TESTS += $(program_tests)
EXTRA_DIST += $(program_tests) tests/programs/programs.sh \
    tests/programs/expression_tree.c \
    tests/programs/harness.h \
    tests/programs/host.c \
    tests/programs/radix_sort.c \
    tests/programs/stencil3d.c
