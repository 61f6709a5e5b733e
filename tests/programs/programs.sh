# Sourced by each compiler's test. The programs check themselves, and print "ok".
# shellcheck shell=bash source=tests/common.sh
. "$SRCDIR/tests/common.sh"

# run_programs BUILD...: build each program with that command, and run it on the thread engine.
run_programs() {
    local source
    for source in "$SRCDIR"/tests/programs/*.c; do
        "$@" -Wall -Wextra -Werror -o "$(basename "$source" .c)" "$source"
        run_on thread "$(basename "$source" .c)"
    done
}

# run_on ENGINE PROGRAM
run_on() {
    local atomics
    for atomics in native mutex; do
        expect_ok env GPUSHIM_BACKEND=emu GPUSHIM_ENGINE="$1" GPUSHIM_ATOMICS="$atomics" "./$2"
    done
}
