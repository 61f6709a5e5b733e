#!/bin/bash
# In a real gdb, a thread that has waited at a barrier has its locals, its block's shared memory,
# and a backtrace that ends cleanly at the bottom of its fiber.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

need gdb
debug() { gdb -nx -batch -iex 'set debuginfod enabled off' "$@" 2>&1; }

staged_cc "${cc[@]}" -g -O0 -o debuggee "$SRCDIR/tests/emu/debuggee.c"
debug -ex starti ./debuggee >probe.log || skip "gdb cannot trace here: $(tail -n 1 probe.log)"

debug -ex 'break neighbour if block == 2 && thread == 37' -ex run -ex backtrace -ex up \
    -ex 'print own' -ex 'print items[36]@3' -ex continue ./debuggee >gdb.log || true
cat gdb.log

expect_line gdb.log '^#0 +neighbour \(items=0x[0-9a-f]+, block=2, thread=37\) at .*debuggee.c:6$'
expect_line gdb.log \
    '^#1 .* in gpushim_kernel_exchange \(out=0x[0-9a-f]+, scale=10\) at .*debuggee.c:15$'
expect_line gdb.log '^.1 = 370$'
expect_line gdb.log '^.2 = \{360, 370, 380\}$'
expect_line gdb.log 'exited normally'
if grep -E 'Backtrace stopped|corrupt|in \?\? \(\)$|^#12 ' gdb.log; then
    fail "the backtrace runs off the fiber's stack"
fi
