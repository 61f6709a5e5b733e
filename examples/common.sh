# Sourced by an example's test, with the example's name and those of any libraries that it needs. It
# copies that folder out alone and builds ./a.out there, as users do but with the project's warnings.
# shellcheck shell=bash source=tests/common.sh
. "$SRCDIR/tests/common.sh"

example=$SRCDIR/examples/$1
read -ra warnings <<<"$WARN_CFLAGS"
export XDG_CACHE_HOME=$scratch/cache GPUSHIM_BACKEND=emu

libraries=(-lm)
if (($# > 1)); then
    pkg-config --exists "${@:2}" || skip "there is no ${*:2}"
    read -ra libraries < <(pkg-config --cflags --libs "${@:2}" | sed 's/$/ -lm/')
fi
launcher=()             # what starts the program, if anything
verdict='match plain C' # what it says of right results

cp "$example"/*.[ch] .
"$STAGE/bin/gpushim-cc" --gpu-arch=sm_90 "${warnings[@]}" ./*.c "${libraries[@]}" >log 2>&1 ||
    fail "it does not build: $(cat log)"
[[ ! -s log ]] || fail "building it printed: $(cat log)"

# succeeds [ARGUMENT...]: what it printed is left in `log`.
# shellcheck disable=SC2120
succeeds() {
    timeout 300 "${launcher[@]}" ./a.out "$@" >log 2>&1 || fail "'$*' gave status $?: $(cat log)"
    expect_line log "$verdict on back end emu"
}

# refuses MESSAGE ARGUMENT...
refuses() {
    local status=0
    ./a.out "${@:2}" >log 2>&1 || status=$?
    [[ $status == 2 && $(cat log) == *"$1"* ]] || fail "not '$1' but status $status: $(cat log)"
}

# succeeds_when_checked [ARGUMENT...]: a report would change its status.
# shellcheck disable=SC2120
succeeds_when_checked() {
    GPUSHIM_CHECK=all succeeds "$@"
}

# succeeds_on_each_engine KERNEL...: and under the checker.
succeeds_on_each_engine() {
    local engine kernel
    for engine in $(engines); do
        GPUSHIM_ENGINE=$engine GPUSHIM_LOG=info succeeds
        for kernel; do
            expect_line log "'$kernel' runs on the $engine engine"
        done
    done
    succeeds_when_checked
}

# succeeds_on_cuda [ARGUMENT...]: through that back end, on the stand-in for the driver.
# shellcheck disable=SC2120
succeeds_on_cuda() {
    if [[ -z $NVCC ]]; then
        echo "Skipped the cuda back end: there is no nvcc"
        return
    fi
    LD_PRELOAD=$BUILDDIR/tests/cuda/standin/.libs/libcuda.so.1 GPUSHIM_BACKEND=cuda \
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 \
        "${launcher[@]}" ./a.out "$@" >log 2>&1 ||
        fail "on cuda, '$*' gave status $?: $(cat log)"
    expect_line log "$verdict on back end cuda"
}

# notices FILE RIGHT WRONG MESSAGE [ARGUMENT...]: a copy in which the first RIGHT in FILE has become
# WRONG fails its own check.
notices() {
    local text status=0
    text=$(<"$example/$1")
    [[ $text == *"$2"* ]] || fail "$1 no longer has '$2'"
    mkdir -p wrong
    cp -f "$example"/*.[ch] wrong
    rm wrong/"$1"
    printf '%s\n' "${text/"$2"/"$3"}" >"wrong/$1"
    "$STAGE/bin/gpushim-cc" --gpu-arch=none --no-warp --no-check wrong/*.c "${libraries[@]}" -o wrong/a.out
    "${launcher[@]}" wrong/a.out "${@:5}" >log 2>&1 || status=$?
    [[ $status == 1 ]] || fail "with '$3' for '$2', the status is $status: $(cat log)"
    expect_line log "$4"
}
