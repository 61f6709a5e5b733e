#!/bin/bash
# The answer is the same to the bit on any number of ranks, which share the CPUs and the trace.
# shellcheck source=examples/common.sh
. "$SRCDIR/examples/common.sh" heat ompi-c
need mpirun jq

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader
verdict='match the exact answer'

# on RANKS [OPTION...]
on() {
    launcher=(mpirun --host localhost --oversubscribe -n "$@")
}

checksum() {
    grep -o 'checksum [0-9a-f]*' log
}

same_answer() {
    [[ $(checksum) == "$wanted" ]] || fail "'${launcher[*]}' does not give $wanted: $(cat log)"
}

workers() {
    awk '/^Rank/ { sum += $(NF - 1) } END { print sum }' log
}

on 1 --bind-to none
succeeds 67 30
wanted=$(checksum) cpus=$(workers)
for ranks in 2 4; do
    on "$ranks" --bind-to none
    GPUSHIM_TRACE=trace.json succeeds 67 30
    same_answer
    (($(workers) <= (ranks > cpus ? ranks : cpus))) || fail "for $cpus CPUs: $(cat log)"
    traced=$(jq '[.traceEvents[] | select(.name == "step").pid] | unique | length' trace.json)
    [[ $traced == "$ranks" ]] || fail "the trace has $traced ranks of $ranks"
done

on 3
GPUSHIM_ENGINE=thread succeeds 67 30
same_answer
succeeds_when_checked 67 30
succeeds 4 9 # slabs of one row and of two
succeeds_on_cuda 67 30
if [[ $NVCC ]]; then
    same_answer
    expect_line log '^Rank 1 .* on cuda device 1 '
    expect_line log '^Rank 2 .* on cuda device 0 '
fi

refuses 'SIZE is from 1' 0
notices heat.c '!= MPI_PROC_NULL' '> 0' 'differ from the exact answer' 67 30
