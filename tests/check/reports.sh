#!/bin/bash
# The checks that plain cc gets, and the form of reports.
# shellcheck source=tests/check/common.bash
. "$SRCDIR/tests/check/common.bash"

source=$SRCDIR/tests/check/reports.c
staged_cc "${cc[@]}" -g -o reports "$source"
expect_scenes "$source" ./reports
expect_line at_exit.err 'leak of 12 bytes of device memory'
expect_line at_exit.err "reports.c:[1-9][0-9]*: note: +called from 'play'"
expect_line at_close.err 'when its device is closed'
expect_line repeats.err '2 more at this line are not shown'
expect_line repeats.err 'the checker made 1 report$'
expect_line then_exit.out '^buffered$'
expect_line child.out "status is 0$"

play 66 ./reports overflow
expect_line err 'error: stack overflow'
(ulimit -f 1000 && expect_scene "$source" ./reports host)
(ulimit -v 3000000 && GPUSHIM_THREADS=1 expect_scene "$source" ./reports churn)
play 3 ./reports gives_up
play 42 ./reports own_handler
play 42 ./reports late_crash
(ulimit -c 0 && play 139 ./reports crash) 2>/dev/null

play 66 ./reports many
[[ $(grep -c ': error: ' err) == 100 ]] || fail "the limit on output is not 100 reports"
expect_line err 'made 150 reports'

# Without line tables a leak still has its line, and the host's fault its function.
staged_cc "${cc[@]}" -g0 -o bare "$source"
expect_scene "$source" ./bare at_exit
play 66 ./bare host
expect_line err "bare:0: note: +in 'touch"
staged_cc "${cc[@]}" -gdwarf-4 -o older "$source"
expect_scene "$source" ./older host

# gpushim-cc gives them to a file that has no kernels but uses the library.
if [[ $CLANG ]]; then
    cat >host.c <<'END'
#include <gpushim.h>
int main(void)
{
    volatile int *data = gpushim_alloc(gpushim_open(NULL), sizeof *data);
    return *data;
}
END
    gpushim-cc -O2 -c host.c
    gpushim-cc host.o -o host
    play 66 ./host ''
    expect_line err '^host.c:5: error: .*\[invalid-pointer\]$'
fi

GPUSHIM_CHECK_JSON=missing/folder play 1 ./reports host
export GPUSHIM_CHECK_JSON='the reports.json'
for scene in host repeats odd_name; do
    play 66 ./reports "$scene"
done
expect_line "$GPUSHIM_CHECK_JSON" '^\{"kind":"invalid-pointer",.*"function":"touch".*"offset":0,'
expect_line "$GPUSHIM_CHECK_JSON" '^\{"kind":"leak",.*"count":3\}$'
grep -qF '"file":"a\u0022b\u005cc\u000aé\ufffd.c","line":7' "$GPUSHIM_CHECK_JSON" ||
    fail "a name is not escaped: $(cat "$GPUSHIM_CHECK_JSON")"
if command -v jq >/dev/null; then
    [[ $(jq -s length "$GPUSHIM_CHECK_JSON") == 3 ]] || fail "there are not 3 lines of JSON"
fi
