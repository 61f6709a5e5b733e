#!/bin/bash
# Each line that gpushim-cc changes for clang gets one note. lenient.cu shows that the changes work.
# shellcheck source=tests/compat/common.bash
. "$SRCDIR/tests/compat/common.bash"

nvcc -fsyntax-only "$SRCDIR/tests/compat/language/lenient.cu" 2>log
same "$(sed '/lenient.cu:[0-9]*: note: fix-up/d' log)$(cut -d' ' -f1 log | sort | uniq -d)" ''
once log "'main()' is read as 'int main()'"

# More slips than clang reports in one run, one of them in a header, for two instances.
echo 'template <class T> __global__ void k() { extern __shared__ T part[4]; }' >header.h
{
    echo '#include "header.h"'
    for i in {1..30}; do
        echo "__global__ void k$i() { __device__ __shared__ int x; }"
    done
    echo 'void f() { k<int><<<1, 1>>>(); k<char><<<1, 1>>>(); }'
} >slips.cu
cp slips.cu original
nvcc -Werror -c slips.cu 2>log
same "$(cut -d: -f1-3 log | sort -V | xargs)" "$(echo {./header.h:1,slips.cu:{2..31}}': note')"
cmp slips.cu original
silently nvcc -w -fsyntax-only slips.cu

# Options for the form of messages do not hide the slips.
silently nvcc --disable-warnings -fsyntax-only slips.cu \
    -Xcompiler -Wfatal-errors,-fmessage-length=20,-fno-show-column,-fdiagnostics-color=always

# Beside a real error, a fix-up that helped is noted, and one that did not is dropped.
cat >wrong.cu <<'END'
main() {}
struct S { void f(int); };
void S::f(char) {}
END
refused nvcc -fsyntax-only wrong.cu
once log 'wrong.cu:1: note: fix-up'
once log 'error: out-of-line definition'
sed -i 1d wrong.cu
refused nvcc -fsyntax-only wrong.cu
has log 'error: out-of-line definition'
lacks log fix-up
lacks log __device__
