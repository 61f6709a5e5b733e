#!/usr/bin/env bash
# gpu-bundle-cu.sh NVCC SOURCES FOLDER: builds each .cu program under SOURCES/tests with nvcc, into
# FOLDER/bin, unless it is up to date there. FOLDER/list gets a line for each, with these fields
# between tabs:
#
#   SOURCE  program   PROGRAM  [NAME=VALUE...]   it prints "ok"
#   SOURCE  forms     PROGRAM  [NAME=VALUE...]   so does each case that it lists: see tests/check/forms.h
#   SOURCE  refused   WHY                        nvcc does not build it
#   SOURCE  left-out  WHY
set -euo pipefail

nvcc=$1
script=$(readlink -f "${BASH_SOURCE[0]}")
mkdir -p "$3"/{bin,notes}
folder=$(readlink -f "$3")
cd "$2"

# The emulator's __CUDA_ARCH__ is 800. Cards after sm_90 compile the PTX.
cards=(-gencode 'arch=compute_80,code=[sm_80,sm_90,compute_80]')

why_left_out() {
    case $1 in
    tests/check/collectives.cu | tests/check/constructs.cu) echo "nvcc 13.0 lacks GCC's atomic built-ins, and crashes on the rest" ;;
    tests/check/strays.cu) echo "its scenes are judged by the checker, and call the library's C API" ;;
    tests/cmake/* | tests/rdc/program/* | tests/rdc/nested/elsewhere.cu) echo "it is one file of a program that its test builds" ;;
    tests/compat/device/habits.cu) echo "it is C++11 for older toolkits, which CUDA 13's headers refuse" ;;
    tests/compat/runtime/process/*) echo "it is a plug-in, for tests of the emulator's own runtime" ;;
    tests/cublas/* | tests/curand/*) echo "NVIDIA's own library is too large for the bundle" ;;
    tests/cuda/toolkit/*) echo "it has no main, and only its machine code is compared" ;;
    tests/debug/*) echo "it is for gdb and the host's sanitizers, which do not see into a GPU" ;;
    tests/runtime/many-streams.cu) echo "it queues 100,000 launches behind a gate, and a GPU's full queue blocks the host" ;;
    tests/stress/*) echo "it has no main, and serves a test of the emulator's own runtime" ;;
    *) sed -n 's|^// not on a GPU: ||p' "$1" ;;
    esac
}

# is_fresh PROGRAM DEPENDENCIES
is_fresh() {
    local file
    [[ -e $1 && -e $2 ]] || return
    while read -r file; do
        [[ $1 -nt $file && -e $file ]] || return
    done < <(echo "$script" && sed 's/.* : //; s/^ *//; s/ *\\$//; /^$/d' "$2")
}

# build SOURCE NAME: prints its line of the list.
build() {
    local source=$1 program=$folder/bin/$2 notes=$folder/notes/$2 why flags kind=program
    why=$(why_left_out "$source")
    if [[ $why ]]; then
        rm -f "$program"
        printf '%s\tleft-out\t%s\n' "$source" "$why"
        return
    fi

    read -ra flags <<<"$(sed -n 's|^// flags: ||p' "$source")"
    [[ " ${flags[*]}" =~ \ -(arch|gencode) ]] || flags+=("${cards[@]}")
    if [[ $source == tests/check/* ]]; then # their macros, such as T, would break NVIDIA's headers
        mapfile -t -O ${#flags[@]} flags < <(sed -n 's/^#include <\(.*\)>$/-include\n\1/p' "$source")
    fi
    if ! is_fresh "$program" "$notes.d" &&
        ! "$nvcc" -cudart shared "${flags[@]}" -MMD -MF "$notes.d" "$source" -o "$program" \
            >"$notes.log" 2>&1; then
        rm -f "$program"
        why=$(grep -m 1 -i error "$notes.log" || tail -n 1 "$notes.log")
        printf '%s\trefused\t%s\n' "$source" "$why"
        return
    fi
    ! grep -q '/forms\.h' "$notes.d" || kind=forms
    printf '%s\t%s\t%s\t%s\n' "$source" $kind "$2" "$(sed -n 's|^// env: ||p' "$source" | paste -sd ' ')"
}

rm -f "$folder"/notes/*.line
while read -r source; do
    while (($(jobs -pr | wc -l) >= $(nproc))); do wait -n || :; done
    name=${source#tests/}
    name=cu-${name//\//-}
    build "$source" "${name%.cu}" >"$folder/notes/${name%.cu}.line" &
done < <(find tests -name '*.cu')
wait
sort "$folder"/notes/*.line >"$folder/list"
(($(wc -l <"$folder/list") == $(find tests -name '*.cu' | wc -l))) || {
    echo "some .cu files are missing from $folder/list" >&2
    exit 1
}

# Prints how many GPUs the programs would see, or why they cannot run.
cat >"$folder/notes/count.cu" <<'END'
#include <stdio.h>
__global__ void nothing() {}
int main()
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess) {
        nothing<<<1, 1>>>();
        error = cudaGetLastError();
    }
    error == cudaSuccess ? printf("%d\n", count) : puts(cudaGetErrorString(error));
    return error != cudaSuccess;
}
END
"$nvcc" -cudart shared "${cards[@]}" "$folder/notes/count.cu" -o "$folder/bin/count-gpus"
