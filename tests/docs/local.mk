docs_tests = tests/docs/layers.sh tests/docs/man.sh tests/docs/reports.sh tests/docs/snippets.sh

TESTS += $(docs_tests)
EXTRA_DIST += $(docs_tests) tests/docs/extract.awk
