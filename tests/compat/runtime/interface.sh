#!/bin/bash
# What the CUDA runtime exports, and what its headers accept and refuse in host files.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

need nm
headers=$STAGE/include/gpushim/cuda

exports() {
    nm -D --defined-only "$STAGE/lib/$1" | awk '$2 != "A" { print $3 }' | sort
}

nm "$STAGE/lib/libgpushim.so" >core
expect_line core ' gpushim_sync$'
if grep -E ' _*cuda[A-Z]' core; then
    fail "a name of the CUDA runtime is in the core library"
fi

exports libgpushim-cuda.so >exported
awk '/^GPUSHIM_/ { node = $1 } /^ +[A-Za-z_]/ { sub(/;/, ""); print $1 "@@" node }' \
    "$SRCDIR/compat/gpushim-cuda.sym" | sort | diff - exported ||
    fail "the library does not export exactly compat/gpushim-cuda.sym"

# Every call that is declared, under either meaning of stream 0, is exported.
for stream in -U -D; do
    echo '#include <cuda_profiler_api.h>' |
        "${cc[@]}" -E -P -I"$headers" "${stream}CUDA_API_PER_THREAD_DEFAULT_STREAM" - | tr '\n' ' ' |
        tr ';' '\n' | sed -nE '/visibility/ { s/" "//; s/.*__asm__ *[(]"(\w+)".*/\1/p; t
            s/__attribute__[(][(][^()]*[)][)]//g
            s/.*"default"[)]+[^(]*\b(\w+)[(].*/\1/p }'
done | sort -u >declared
expect_line declared '^cudaMemcpy_per_thread$'
missing=$(sed 's/@.*//' exported | sort | comm -13 - declared)
[[ -z $missing ]] || fail "declared but not exported: $missing"

# An object that names one of these may have been built for another struct or other arguments.
read -ra libraries < <(pkg-config --libs gpushim-cuda)
for symbol in cudaGetDeviceProperties{,_v2} cudaMemAdvise cudaMemPrefetchAsync \
    cudaGraph{ExecUpdate,GetEdges,AddNode} cudaStreamGetCaptureInfo; do
    echo "int $symbol(void); int main(void) { return $symbol(); }" >old.c
    "${cc[@]}" old.c -o old "${libraries[@]}" 2>err && fail "a call of $symbol links"
    expect_line err "undefined.*$symbol"
done

# A program may include our headers in any order, so no two of them define one macro. Those that
# pass macros to each other count as one. The prelude of C kernels meets none of CUDA's headers.
shared=$(grep -rEo '^# *(define|undef) +GPUSHIM__\w+' --exclude='prelude*' \
    "$SRCDIR/compat/include" "$SRCDIR/include" |
    sed -E 's/:# *\w+ +/ /; s,.*/(cuda_[bfp]+16|float16)\.h ,halves ,; s,.*/cublas\w*\.h ,cublas ,
        s,.*/include/gpushim[./]\S* ,kernel ,' | sort -u | awk '{ print $NF }' | sort | uniq -d)
[[ -z $shared ]] || fail "several headers define: $shared"

# refused LINE FEATURE: a file fails to build, with the number of that line and the feature.
refused() {
    printf '%s\n' '#include <cuda.h>' '#include <cuda_runtime.h>' "$1" >user.c
    "${compile[@]}" -c user.c 2>err && fail "${compile[*]} accepts: $1"
    expect_line err 'user\.c:3'
    expect_line err "error: .*gpushim does not support .*$2"
}

printf '#include <%s>\n' cuda.h cuda_runtime.h cuda_profiler_api.h device_functions.h >fine.c
for compiler in "${cc[*]} -std=c99" "$clang -std=c11" "g++ -x c++" "$clang -x c++ -std=c++11"; do
    read -ra compile <<<"$compiler"
    if ! echo '#include <stdlib.h>' | "${compile[@]}" -E - >/dev/null 2>&1; then
        echo "Skipped $compiler: it is not installed"
        continue
    fi
    compile+=(-I"$headers")
    "${compile[@]}" -Wall -Wextra -Wpedantic -Werror -fsyntax-only fine.c
    refused 'void f(cudaGraph_t g) { cudaGraphConditionalHandleCreate(0, g); }' 'conditional nodes'
    refused 'void f(cudaArray_t a) { cudaArrayGetSparseProperties(0, a); }' 'sparse arrays'
    refused 'void f(void) { cuModuleLoad(0, 0); }' 'driver API'
done
