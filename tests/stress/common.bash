# Sourced by this folder's scripts.
# shellcheck shell=bash source=tests/common.sh
. "$SRCDIR/tests/common.sh"

export XDG_CACHE_HOME=$scratch/cache
all_engines=$(engines)
quickest=${all_engines##*$'\n'}
standin=$BUILDDIR/tests/cuda/standin/.libs/libcuda.so.1
tool=()

# Prints the modes that this build has: each engine, and the CUDA back end on the stand-in driver.
modes() {
    echo "$all_engines"
    if [[ -n $NVCC ]]; then echo cuda; else echo "Skipped the CUDA back end: there is no nvcc" >&2; fi
}

# run PROGRAM MODE TOPIC...: its tests pass under $tool, and nothing else is printed.
# Beside those of `modes`, the modes are seed, check and trace.
run() {
    local program=$1 mode=$2 topic settings=(GPUSHIM_BACKEND=emu GPUSHIM_ENGINE=thread)
    if [[ $mode == check && -z $CLANG ]]; then
        echo "Skipped the checker: this build has no LLVM"
        return
    fi
    case $mode in
    warp) settings+=(GPUSHIM_ENGINE=warp) ;;
    seed) settings+=(GPUSHIM_SEED=1) ;;
    check) settings+=('GPUSHIM_CHECK=memory,sync') ;;
    trace) settings+=(GPUSHIM_TRACE=trace.json) ;;
    cuda) settings+=(GPUSHIM_BACKEND=cuda GPUSHIM_ENGINE="$quickest" LD_PRELOAD="$standin") ;;
    esac
    for topic in "${@:3}"; do
        echo "${program##*/}, $mode: $topic"
        CK_RUN_CASE=$topic env "${settings[@]}" "${tool[@]}" "$program" >said 2>&1 || fail "$(cat said)"
        expect_line said '^100%: Checks: [1-9]'
        ! grep -Ev '^(Running suite|100%: )' said || fail "that was not all quiet: $(cat said)"
    done
}
