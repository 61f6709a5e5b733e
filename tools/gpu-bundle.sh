#!/usr/bin/env bash
# Makes build/gpu-bundle, which runs from any path on an x86-64 Linux host with an NVIDIA driver:
#   run      gpu-bundle-run.sh
#   judge    gpu-bundle-judge.sh, which `run` calls with cu.list
#   counts   gpu-bundle-counts.sh, which it calls with profiled/, the emulator's counts
#   bin/     the programs
#   lib/     libgpushim, and the other libraries that they need beyond glibc
#   glibc/   this machine's glibc, for hosts with an older one
#   compat/  the programs again, or scripts that start them, set to use that
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"
# shellcheck source=tools/build.sh
source "$root/tools/build.sh"
root=$(plain_root "$root")

tree=$root/build/gpu-bundle-tree # a build of its own, since its flags differ
draft=$tree/bundle
bundle=$root/build/gpu-bundle
most_bytes=60000000
loader=ld-linux-x86-64.so.2
driver=libcuda.so.1 # always the host's own

# All of glibc that a program or the driver may load. Its parts must be of one version.
glibc=("$loader" libc.so.6 libdl.so.2 libm.so.6 libmvec.so.1 libpthread.so.0 librt.so.1)

build_programs() {
    configure_tree "$tree" --with-nvcc CFLAGS=-O2
    make_in "$tree" OPENMP_PEER_FLAGS='-O3 -fno-math-errno' CONFORMANCE_GPU_ARCH= bundle-programs
    bash "$root/tools/gpu-bundle-cu.sh" "$(find_nvcc)" "$root" "$tree/cu"
    awk -F '\t' '$2 == "refused" { print "dev: nvcc does not build " $1 ": " $3 }' "$tree/cu/list" >&2
}

copy_programs() {
    cp "$tree"/bench/{gpushim-bench,run-*} "$tree/tests/conformance/conformance" \
        "$tree"/tests/programs/program-* "$draft/bin"
    cp "$tree/cu/list" "$draft/cu.list"
    awk -F '\t' '$2 == "program" || $2 == "forms" { print $3 } END { print "count-gpus" }' \
        "$draft/cu.list" | (cd "$tree/cu/bin" && xargs cp -t "$draft/bin")
    strip "$draft"/bin/*
}

# The emulator's counts for the programs that ask for it, under the names of nvcc's builds of them.
profile_programs() {
    local source kind name
    while IFS=$'\t' read -r source kind name _; do
        if [[ $kind == program ]] && grep -qx '// compare with ncu' "$root/$source"; then
            rm -f "$tree/profiled.jsonl"
            "$tree/stage/bin/gpushim-cc" -O2 "$root/$source" -o "$tree/profiled"
            GPUSHIM_PROFILE=$tree/profiled.jsonl "$tree/profiled" >/dev/null
            "$tree/stage/bin/gpushim-profile" --metrics "$tree/profiled.jsonl" >"$draft/profiled/$name"
        fi
    done <"$draft/cu.list"
}

copy_libraries() {
    local name path
    for name in "${glibc[@]}"; do
        cp "$(cc -print-file-name="$name")" "$draft/glibc"
    done
    getconf GNU_LIBC_VERSION >"$draft/glibc/version"

    local toolkit # nvcc's programs do not say where its libraries are
    toolkit=$("$(find_nvcc)" -dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p')
    LD_LIBRARY_PATH=$toolkit/lib64:$toolkit/lib ldd "$draft"/bin/* |
        sed -n 's/^\t\(.*\) => \(.*\) (0x.*/\1 \2/p' | sort -u |
        while read -r name path; do
            [[ -e $draft/glibc/$name || $name == "$driver" ]] || cp "$path" "$draft/lib/$name"
        done
}

# DT_RPATH rather than DT_RUNPATH: it also serves the libraries' own needs, and those of libcuda,
# and it comes before LD_LIBRARY_PATH.
# shellcheck disable=SC2016 # $ORIGIN is the loader's
relocate() {
    local file
    for file in "$draft"/lib/*; do
        patchelf --remove-rpath "$file"
    done
    cp "$draft"/bin/* "$draft/compat"
    rm "$draft"/compat/cu-*
    for file in "$draft"/bin/*; do
        patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$file"
    done
    for file in "$draft"/compat/*; do
        patchelf --force-rpath --set-rpath '$ORIGIN/../glibc:$ORIGIN/../lib' "$file"
        patchelf --set-interpreter "glibc/$loader" "$file"
    done

    # The .cu programs are too many to have twice. They start no others, so a script will do.
    for file in "$draft"/bin/cu-*; do
        printf '#!/bin/sh\nexec glibc/%s --library-path glibc:lib "bin/${0##*/}" "$@"\n' "$loader" |
            install /dev/stdin "$draft/compat/${file##*/}"
    done
}

# Runs in the bundle once it has moved from where it was put together. Each program must take all
# its libraries but the driver from there, except that those in bin/ use the host's glibc.
check_relocated() {
    local program name path
    for program in bin/* compat/*; do
        [[ $program != compat/cu-* ]] || continue
        while read -r name path; do
            [[ $name != "$driver" ]] || continue
            [[ $path == "$(pwd -P)/${program%/*}/../"* || ($program == bin/* && -e glibc/$name) ]] ||
                die "$program takes $name from outside the bundle: $path"
        done < <(LD_TRACE_LOADED_OBJECTS=1 "$program" | sed -n 's/^\t\(lib.*\) => /\1 /p')
    done
    for program in bin/gpushim-bench compat/gpushim-bench; do
        "$program" --peers=emu,openmp --shrink=4 --rounds=1 reduce >/dev/null ||
            die "$program does not run"
    done
}

(($# == 0)) || die "gpu-bundle takes no arguments"
[[ $(uname -m) == x86_64 ]] || die "the bundle is for x86-64, and must be built on it"
[[ $(find_nvcc) ]] || die "the bundle needs GPU code, and so nvcc: install the CUDA toolkit"
need_compilers "$tree" -- check libjansson-dev ocl-icd-opencl-dev patchelf

build_programs
rm -rf "$draft" "$bundle"
mkdir -p "$draft"/{bin,compat,glibc,lib,profiled}
copy_programs
profile_programs
copy_libraries
relocate
install "$root/tools/gpu-bundle-run.sh" "$draft/run"
install "$root/tools/gpu-bundle-judge.sh" "$draft/judge"
install "$root/tools/gpu-bundle-counts.sh" "$draft/counts"
echo "libgpushim $(git -C "$root" describe --always --dirty 2>/dev/null || :)," \
    "built with $("$(find_nvcc)" --version | grep release)" >"$draft/version"

mv "$draft" "$bundle"
trap 'rm -rf "$bundle"' EXIT
cd "$bundle"
check_relocated
bytes=$(du --summarize --bytes . | cut -f 1)
((bytes < most_bytes)) || die "the bundle has $bytes bytes, but must have under $most_bytes"
trap - EXIT
echo "Made $bundle ($((bytes / 1000000 + 1)) MB). Copy it to the GPU host and start its 'run'."
