TESTS += tests/trace/trace.sh
EXTRA_DIST += tests/trace/trace.sh tests/trace/scenes.c tests/trace/starve.c tests/trace/timeline.jq
