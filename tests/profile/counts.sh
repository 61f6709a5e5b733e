#!/bin/bash
# Each line of these programs gets the counts that its comment gives, and their results stay right.
# shellcheck source=tests/profile/common.bash
. "$SRCDIR/tests/profile/common.bash"

counts() {
    build "$@"
    expect_ok env GPUSHIM_PROFILE=profile.jsonl "./${1%.*}"
    has_counts "$1" profile.jsonl
}

counts patterns.c
holds profile.jsonl 'map(select(.kernel == "transpose" and .array == "plain" and .kind == "shared-store"))
    | length == 1 and (.[0] | .row_bytes == 128 and .element_bytes == 4 and .worst ==
        {block: [0, 0, 0], block_dim: [32, 32, 1], warp: 0, cost: 32, ideal: 1, phase_lanes: 32,
         start: 0, offsets: [range(32) * 128]})'

need_cu
counts patterns.cu
counts rules.cu
is_alike_everywhere profile.jsonl ./rules
holds profile.jsonl 'any(.array == "steps")'
holds profile.jsonl 'map(select(.array == "matrix"))[0].worst | .step_loop == 4 and .step_y == 4096'

counts textures.cu
is_alike_everywhere profile.jsonl ./textures

counts language.cu -rdc=true
is_alike_everywhere profile.jsonl ./language

# Kernels of one name are kept apart, in whatever order they come. None keeps a descriptor.
mkdir other
echo 'static __global__ void fill(int *p) { p[1] = 1; } void other(int *p) { fill<<<1, 4>>>(p); }' >other/more.cu
build names.cu other/more.cu
expect_ok env GPUSHIM_PROFILE=profile.jsonl ./names
holds profile.jsonl 'map(select(.kind == "global-store") | [.kernel, .lanes]) ==
    [["fill(float*)", 2], ["fill(int*) in more.cu", 4], ["fill(int*) in names.cu", 1]]'
is_alike profile.jsonl GPUSHIM_ENGINE=auto ./names backwards

# Another engine or a seed gives warps their turns in another order, and so other tickets.
counts waits.cu
holds profile.jsonl 'map(select(.kernel == "trying" and .kind == "global-atomic").requests) | add < 4000'
is_alike profile.jsonl "GPUSHIM_THREADS=1 GPUSHIM_THREADS=7" ./waits
expect_ok env GPUSHIM_ENGINE=thread GPUSHIM_PROFILE=threads.jsonl ./waits
has_counts waits.cu threads.jsonl

if [[ $(uname -m) == x86_64 ]] && command -v qemu-x86_64 >/dev/null && qemu-x86_64 ./waits >/dev/null; then
    is_alike profile.jsonl GPUSHIM_ENGINE=auto qemu-x86_64 -cpu Nehalem ./waits
else
    echo "no qemu-x86_64 that runs this build, so a CPU without AVX2 has not been tried"
fi
