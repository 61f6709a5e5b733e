#!/bin/bash
# Every workload is right at its smallest size, on each engine and peer, and the benchmark notices
# results that are not. Nothing here depends on a time.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

programs=$BUILDDIR/bench
number='[0-9.]+'
mkdir no-vendors
export OCL_ICD_VENDORS=$scratch/no-vendors POCL_CACHE_DIR=$scratch/pocl

# bench STATUS [ARGUMENT...]
bench() {
    local status=0
    "$programs/gpushim-bench" --shrink=4 --rounds=1 --repeats=1 "${@:2}" >log 2>&1 || status=$?
    cat log
    [[ $status == "$1" ]] || fail "'${*:2}' gave status $status, not $1"
}

shows() {
    expect_line log "$1"
}

# row CELL...: the table has a row that starts with these cells.
row() {
    shows "^$(printf '\\| +%s +' "$@")\\|"
}

# ---- The workloads

for engine in $(engines); do
    GPUSHIM_ENGINE=$engine bench 0 --peers=emu
    shows '^Results: 36 right'
    [[ $(grep -Ec "^\| [a-z0-9_]+ +\| $engine +\| +$number \|$" log) == 36 ]] ||
        fail "not every workload ran on the $engine engine"
done
bench 0 --peers=emu-plain scan
row scan thread "$number"

# Any report would end the runner with status 66.
bench 0 --peers=emu-check core varied tuned
shows '^Results: 34 right'

if [[ -e $programs/run-cu ]]; then
    for engine in $(engines); do
        GPUSHIM_ENGINE=$engine bench 0 --peers=emu-cu
        shows '^Results: 18 right'
        row hex8 "$engine" "$number"
        shows '^None of these peers has the group .varied'
    done
else
    echo "Skipped the CUDA twins on the emulator: this build takes no .cu files"
fi

if [[ -e $programs/run-openmp ]]; then
    bench 0 --peers=openmp
    shows '^Results: 28 right'
    shows '^None of these peers has the group .tuned'
    bench 0 --peers=OpenMP,emu --rounds=2 Reduce saxpy
    row 'core \(ms\)' engine openmp emu ratio
    row 'geometric mean' '' "$number" "$number" "$number"
    row lowest '' '' '' "$number"
    shows '^Noise: '
else
    echo "Skipped the OpenMP peer: the compiler has no OpenMP"
fi

# ---- OpenCL, with one runtime twice

icd=/etc/OpenCL/vendors/pocl.icd
if [[ -e $programs/run-opencl && -e $icd &&
    $(OCL_ICD_VENDORS=$icd "$programs/run-opencl" -l) == 'peer cl-pocl-'* ]]; then
    mkdir twice
    cp "$icd" twice/a.icd
    cp "$icd" twice/b.icd
    OCL_ICD_VENDORS=$scratch/twice bench 0 --peers=emu,cl --chart=chart.svg reduce heat3d rank2
    row 'core \(ms\)' engine emu 'cl-pocl-[0-9]+' 'cl-pocl-[0-9]+-2' 'best cl'
    row heat3d '[a-z]+' "$number" "$number" "$number" "$number"
    expect_line chart.svg '>heat3d</text>'
    expect_line chart.svg '>rank2</text>'
    expect_line chart.svg '^</svg>$'
else
    echo "Skipped the OpenCL peer: it needs the OpenCL headers, and a PoCL that has a device"
fi

bench 0 empty
shows '^- .cl. is left out: '
bench 2 --peers=cl empty
shows 'cl is missing: '
bench 2 --chart=chart.svg empty
shows 'the table has no OpenCL peer'

# ---- The bare Driver API. The stand-in checks each call, but does not run the twins' code.

standin=$BUILDDIR/tests/cuda/standin/.libs/libcuda.so.1
if [[ -e $programs/run-driver && -e $standin ]]; then
    (
        export LD_PRELOAD="$standin $STAGE/lib/libgpushim.so"
        export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
        bench 1 --peers=cuda-twin core latency
        shows '^Results: 2 right, 12 wrong, 0 failed'
        if grep 'stand-in:' log; then fail "run-driver misuses the driver"; fi
    )
else
    echo "Skipped the bare Driver API: it needs nvcc and the stand-in driver"
fi

# ---- Mistakes

bench 2 saxpi
shows "no workload 'saxpi'; there are:"
shows 'core: saxpy stencil'
bench 2 --peers=gpu
shows "no peer 'gpu'; there are: emu cuda"
bench 2 --targets=size
shows "no target 'size'"
bench 2 --targets saxpy
shows 'write --targets=LIST'
bench 2 --rounds=3x
shows "--rounds is '3x', but it takes a whole number from 1 to"
GPUSHIM_ENGINE=wrap bench 2 empty
shows "GPUSHIM_ENGINE has the value 'wrap'"

# ---- Targets

bench 0 --targets=scale,launch
row 'reduce: ten times the threads over once' "$number / $number [mu]s" "$number" 'at most 11'
row 'an empty launch' 'needs cl-intel' -

# The arithmetic and the verdicts, with a script in the place of our runner. It has all the peers,
# and gives each a fixed time.
mkdir scripted
cp "$programs/gpushim-bench" scripted
cat >scripted/run-gpushim <<'END'
#!/bin/bash
[[ $1/${0##*/} != -l/run-cu ]] || exec echo peer emu-cu scripted
[[ $1 != -l ]] || { printf 'peer %s scripted\n' emu cl-intel-1 cl-pocl-7 && exit; }
case $3/${*: -1}/${GPUSHIM_THREADS:-} in
emu/*/1) ms=3.8 ;;
emu/sgemm_warps/) ms=4 ;;
emu/*) ms=2 ;;
emu-cu/wmma_tiled/) ms=6 ;;
emu-cu/*) ms=3 ;;
cl-intel-1/spmv/) ms=1 ;;
cl-intel-1/*) ms=16 ;;
cl-pocl-7/*) ms=8 ;;
esac
[[ -z ${GPUSHIM_CHECK:-} ]] || ms=0.25
[[ -z ${GPUSHIM_PROFILE:-} ]] || ms=0.1
[[ $3 != cl-oclgrind ]] || ms=200
[[ $3/${*: -1} != cl-oclgrind/scan ]] || ms=2.5
peak=$([[ ${*: -1} == reduce ]] && echo 250 || echo 40)
printf '%s\n' 'result right' "memory ${peak}000000 30000000 10000000"
while read -r; do echo "median $ms ms"; done
END
chmod +x scripted/run-gpushim
ln -s run-gpushim scripted/run-cu
programs=$scratch/scripted
bench 0 --targets=speed,cu,halves,launch,workers
row spmv '' 2.00 3.00 1.50 1.00 8.00 0.500
row 'geometric mean' '' 2.00 3.00 1.50 12.7 8.00 3.36
row lowest '' '' '' 1.50 '' '' 0.500
row 'tuned \(ms\)' engine emu cl-intel-1 cl-pocl-7 'best cl'
row 'core mean: best cl over emu' '6.73 / 2.00 ms' 3.36 'at least 2.5' yes
row 'spmv: best cl over emu, the lowest of core' '1.00 / 2.00 ms' 0.500 'at least 1' NO
row 'tuned mean: best cl over emu' '8.00 / 2.18 ms' 3.67 'at least 3' yes
row 'sgemm_warps: best cl over emu, the lowest of tuned' '8.00 / 4.00 ms' 2.00 'at least 1' yes
row 'sgemm_regs: matmul over it, on emu' '2.00 / 2.00 ms' 1.00 'at least 1' yes
row 'sgemm_warps: matmul over it, on emu' '2.00 / 4.00 ms' 0.500 'at least 1' NO
row 'core mean: emu-cu over emu' '3.00 / 2.00 ms' 1.50 'at most 1.05' NO
row 'wmma_tiled: over matmul' '6.00 / 3.00 ms' 2.00 'at most 1' NO
row 'gate_half2: over gate_float2' '3.00 / 3.00 ms' 1.00 'at most 1.5' yes
row 'empty: emu over Intel' '2.00 / 16.0 ms' 0.125 'at most 0.2' yes
(($(nproc) < 2)) || row 'nbody: one worker over two' '3.80 / 2.00 ms' 1.90 'at least 1.8' yes
bench 0 --peers=emu,emu-cu,cl --chart=chart.svg saxpy halves
row 'halves \(ms\)' engine emu-cu
expect_line chart.svg '>saxpy</text>'
if grep 'no time' chart.svg; then fail "the chart has workloads that OpenCL lacks"; fi
rm scripted/run-cu

if [[ -n $CLANG ]]; then
    bench 0 --targets=profile
    row 'scan: profiling over checking' '0.100 / 0.250 ms' 0.400 'at most 0.5' yes
    bench 0 --targets=shadow,check
    row "reduce -s4 -x10: checker's memory over its limit" '220.0 / 200 MB' 1.10 'at most 1' NO
    row 'checking against Oclgrind' 'needs oclgrind' -

    cat >scripted/oclgrind <<'END'
#!/bin/bash
[[ $1/$2 == --data-races/--uninitialized ]] || exit 2
[[ $6 != -l ]] || exec echo peer cl-oclgrind scripted
exec "${5%/*}/run-gpushim" "${@:6}"
END
    chmod +x scripted/oclgrind
    ln -s /bin/true scripted/run-opencl
    PATH=$programs:$PATH bench 0 --targets=check
    row 'scan: oclgrind over emu-check' '2.50 / 0.250 ms' 10.0 'at least 100' NO
    row 'core mean: oclgrind over emu-check' '139 / 0.250 ms' 555 'at least 400' yes
    rm scripted/run-opencl
fi

# Build time, with scripts for both compilers. Its own sources are only read.
if [[ -n $CLANG ]]; then
    PATH=$scratch/no-vendors "$programs/gpushim-bench" --targets=build >log
    row 'building .cu files' 'needs nvcc on PATH' -

    mkdir -p stage/bin
    cat >stage/bin/gpushim-cc <<'END'
#!/bin/bash
echo "${0##*/} $*" >>builds
case ${0##*/}/$4 in
gpushim-cc/stuck.cu) exec sleep 600 ;;
gpushim-cc/wrong.cu) exit 1 ;;
esac
END
    chmod +x stage/bin/gpushim-cc
    ln -s gpushim-cc stage/bin/nvcc
    PATH=$scratch/stage/bin:$PATH bench 0 --targets=build
    ratio='gpushim-cc over nvcc, CPU time'
    for source in "$SRCDIR"/bench/{build-time/*,core/kernels}.cu; do
        row "${source##*/}: $ratio" "$number / $number [mu]s" "$number" 'at most 3'
        expect_line builds "^nvcc -O3 -arch=sm_80 -c .*/${source##*/} -o "
        expect_line builds "^gpushim-cc -O3 -arch=sm_80 -c .*/${source##*/} -o "
        "$STAGE/bin/gpushim-cc" -arch=sm_80 -DPARTS=1 -fsyntax-only "$source"
    done
    row "build mean: $ratio" '' "$number" 'at most 1.5'
    row 'branchy.cu: four times the size over once' '.*' '.*' 'at most 5'
    expect_line builds '^gpushim-cc .*/straight.cu .* -DPARTS=1$'

    PATH=$scratch/stage/bin:$PATH bench 0 --targets=build --limit=1 stuck.cu
    row "stuck.cu: $ratio" 'over the time limit' - 'at most 3' NO
    row "build mean: $ratio" '' - 'at most 1.5' NO
    PATH=$scratch/stage/bin:$PATH bench 2 --targets=build wrong.cu
    row "wrong.cu: $ratio" FAILED - 'at most 3' NO
fi

# ---- Faulty peers in the place of ours

cp "$BUILDDIR/bench/run-faulty" scripted/run-gpushim
bench 1 --peers=sound,off core varied tuned
shows '^Results: 34 right, 34 wrong'
row 'geometric mean' '' "$number" WRONG -
shows 'saxpy: 1 of 65536 values are wrong; the first is number 65535'
bench 1 --peers=nan saxpy hex8
shows '^Results: 0 right, 2 wrong'
bench 2 --peers=sound,crash scan
row scan '' "$number" FAILED -
shows 'crash was ended by a signal'
