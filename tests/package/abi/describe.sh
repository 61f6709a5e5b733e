#!/bin/bash
# describe.sh PREFIX FOLDER: writes the ABI of the installation in PREFIX to FOLDER, as abidw's XML.
#
# The libraries give their sonames, symbols and versions. Types do not come from their debugging
# information, which varies with the compiler and its flags, is full of private types, and lacks
# those that programs pass as plain integers. They come from a probe that is made from the installed
# headers: it has one pointer to each exported thing, and one to each struct and enum.
set -euo pipefail
export LC_ALL=C
prefix=$1 folder=$2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Less the attributes that say nothing here, which are a third of it.
describe() {
    abidw --no-architecture --no-corpus-path --no-comp-dir-path --no-elf-needed --no-show-locs \
        --no-parameter-names --no-write-default-sizes --type-id-style hash "$1" |
        sed -E "s/ (access|binding|visibility|mangled-name)='[^']*'//g; s/  / /g"
}

# An enum without a tag is named after its first constant.
declarations() {
    gcc -E -P -I"$prefix/include" -I"$prefix/include/gpushim/cuda" - <<'END' |
#include <cuda_profiler_api.h>
#include <gpushim/detail/check.h>
#include <gpushim/detail/cuda_report.h>
#include <gpushim_cuda/module.h>
enum gpushim__versions { LIBRARY_ABI = GPUSHIM__ABI, CUDA_ABI = GPUSHIM__CUDA_ABI };
enum gpushim__absent { HIGH = GPUSHIM__ABSENT >> 32, LOW = GPUSHIM__ABSENT & UINT32_MAX };
END
        sed -zE 's/\benum\s*[{]\s*(GPUSHIM_\w+)/enum gpushim__with_\1 { \1/g'
}

statements() {
    tr '\n;' ' \n' <"$work/probe.h"
}

# An exported name is the first word after its mark that has a parenthesis or an attribute next.
pointers() {
    statements | sed -nE '/"default"/ { s/.*"default"[)]+( *__attribute__[(]+\w+[)]+)*//
        s/ *([(]|__attribute__).*//; s/.*\b(\w+)$/__typeof__(\1) *to_\1;/p }'
    statements | grep -oE '\b(struct|union|enum) +(gpushim|cuda)\w+ *[{]' |
        sed -E 's/(\w+) +(\w+).*/\1 \2 *to_\1_\2;/'
}

mkdir -p "$folder"
for library in libgpushim libgpushim-cuda; do
    strip -o "$work/stripped.so" "$prefix/lib/$library.so"
    describe "$work/stripped.so" | grep -v "version='GPUSHIM_PRIVATE_" >"$folder/$library.abi"
done

declarations >"$work/probe.h"
pointers >"$work/probe.c"
(cd "$work" && gcc -std=gnu11 -gdwarf-4 -w -shared -nostdlib -include probe.h -o probe.so probe.c)
describe "$work/probe.so" >"$folder/types.abi"
