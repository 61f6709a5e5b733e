#!/bin/bash
# GPUSHIM_TRACE gives whole JSON with all the work in its true order, and changes nothing else.
# shellcheck disable=SC2016 source=tests/common.sh
. "$SRCDIR/tests/common.sh"
need jq

"$STAGE/bin/gpushim-cc" --gpu-arch=sm_90 "$SRCDIR/tests/trace/scenes.c" -o scenes
export GPUSHIM_TRACE=trace.json GPUSHIM_BACKEND=emu
way=()

traces() {
    timeout 300 env "${way[@]}" ./scenes "$1" >log 2>&1 || fail "$1 gave status $?: $(cat log)"
    ! grep -q stand-in: log || fail "$1 misused the driver: $(cat log)"
    holds is_sound
}

holds() {
    jq -e -L "$SRCDIR/tests/trace" "include \"timeline\"; $1" trace.json >/dev/null ||
        fail "with '${way[*]}', this is not so: $1, in: $(head -c 8000 trace.json)"
}

shows_the_pipeline() {
    traces pipeline
    holds 'row("'"$1"' 0, stream 0") | map(.name) == ["fill", "callback", "copy to device"]'
    holds 'row("stream 1") | map(.name) ==
        ["wait for event", "count_up", "count_up", "copy on device", "copy to host"]'
    holds 'named("count_up")[0].args == {grid: [512, 1, 1], block: [128, 1, 1], shared_bytes: 16}'
    holds 'named("copy on device")[0].args.bytes == 24 and named("fill")[0].args.bytes == 262144'
    holds '[slices[] | select(.cat == "host" and .name != "enqueue").name] ==
        ["sync stream", "sync event", "sync device"]'
    holds 'named("enqueue") | length == 8'
    holds 'named("copy to host")[0].to <= named("sync stream")[0].to'

    # The callback sleeps for 20 ms, and the kernels come after it.
    holds 'named("callback")[0].dur >= 19000'
    holds 'named("count_up")[0].ts >= named("callback")[0].ts + 10000'
}

shows_all_kinds() {
    shows_the_pipeline "$1"
    traces crowd
    holds '(named("count_up") | length == 6000) and (named("sync stream") | length == 4)'
    traces polling
    holds 'named("count_up") | length == 1'
    traces fault
    holds 'named("give_up") | length == 1'
}

shows_all_kinds emu
holds 'slices | all(.cat != "untimed")'
if [[ $NVCC ]]; then
    way=(GPUSHIM_BACKEND=cuda STANDIN_EAGER=1 LD_PRELOAD="$BUILDDIR/tests/cuda/standin/.libs/libcuda.so.1")
    shows_all_kinds cuda
    holds 'named("give_up")[0].cat == "untimed"'
else
    echo "Skipped the cuda back end: there is no nvcc"
fi

way=(GPUSHIM_SEED=3)
shows_the_pipeline emu
way=()

# Processes and devices add to one file, which the next run starts afresh.
traces reopening
holds 'named("count_up") | group_by(.pid) | map(length) == [200, 200, 200]'
holds 'named("fill") | length == 4'
"$STAGE/bin/gpushim-info" >log
holds 'named("fill") | length == 4'

traces daemon

# A seed's run, and the checker's verdict, are what they are without a trace.
for seed in 1 2 3 4 5 6; do
    plain=$(GPUSHIM_SEED=$seed GPUSHIM_TRACE='' ./scenes race)
    [[ $(GPUSHIM_SEED=$seed ./scenes race) == "$plain" ]] || fail "tracing changes seed $seed"
done
if [[ $CLANG ]]; then
    GPUSHIM_CHECK=race ./scenes race >log 2>&1 && fail "tracing hides a race"
    expect_line log '\[stream-race\]'
fi

# Names are text.
odd=$'a "b\\ \xc3\xa9\xff\tc'
ln -s scenes "$odd"
GPUSHIM_TRACE=$' Trace "1".json\r\n' "./$odd" polling
mv 'Trace "1".json' trace.json
holds '.traceEvents[0].args.name == "a \"b\\ \u00e9\ufffd\tc"'

# A program with more rights than its user writes no file that the user names.
cp scenes privileged
cp "$(command -v id)" privileged-id
if chgrp 1 privileged* 2>/dev/null && chmod g+s privileged* && [[ $(./privileged-id -g) != $(id -g) ]]; then
    GPUSHIM_TRACE=unwanted.json ./privileged polling
    [[ ! -e unwanted.json ]] || fail "a set-group-ID program wrote a trace"
else
    echo "Skipped the set-group-ID program: there is no way to make one here"
fi

refuses() {
    GPUSHIM_TRACE=$1 ./scenes polling >log && fail "GPUSHIM_TRACE=$1 was accepted"
    expect_line log "^GPUSHIM_ERR_INVALID: GPUSHIM_TRACE.*$2"
}
mkfifo pipe
refuses no/trace.json "'no/trace.json': No such file"
refuses pipe 'it is a pipe'
refuses /dev/full 'No space'
refuses "$(printf '%05000d' 0)" 'the limit on a path is 4095'
GPUSHIM_TRACE=/dev/null ./scenes pipeline

# When there is no more room, the program goes on and the file stays whole.
(trap '' XFSZ && ulimit -f 200 && exec ./scenes crowd) 2>log
[[ $(grep -c 'the trace ends here: File too large' log) == 1 ]] || fail "it said: $(cat log)"
holds 'is_sound and (named("enqueue") | length > 100)'

# So too when there is no memory for its records.
"${cc[@]}" -shared -fPIC "$SRCDIR/tests/trace/starve.c" -o starve.so
LD_PRELOAD=$PWD/starve.so ./scenes crowd 2>log
holds is_sound
[[ $(grep -c 'the trace ends here: Cannot allocate memory' log) == 1 ]] || fail "it said: $(cat log)"
