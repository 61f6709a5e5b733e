profile_tests = tests/profile/counts.sh tests/profile/file.sh tests/profile/model.sh
TESTS += $(profile_tests)
tests/profile/file.log: tests/modules/probe
EXTRA_DIST += $(profile_tests) tests/profile/common.bash tests/profile/language.cu \
    tests/profile/patterns.c tests/profile/patterns.cu tests/profile/random.cu \
    tests/profile/rules.cu tests/profile/runs.c tests/profile/textures.cu \
    tests/profile/names.cu tests/profile/waits.cu
