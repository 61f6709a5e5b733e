#!/bin/bash
# Kernels compile under NVRTC, where detail/nvrtc.h stands in for the system's headers.
# shellcheck source=tests/cuda/toolkit/toolkit.sh
. "$SRCDIR/tests/cuda/toolkit/toolkit.sh"

library=$(toolkit_library libnvrtc.so)
[[ -n $library ]] || skip "the toolkit has no libnvrtc"
"$NVCC" -cudart none "$here/nvrtc.c" -o nvrtc -L"${library%/*}" -lnvrtc
export LD_LIBRARY_PATH=${library%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

./nvrtc -arch=sm_90 "$include" "$here/corners.c"
./nvrtc -arch=sm_75 "$include" "$here/corners.c"
./nvrtc -arch=sm_75 "$include" "$here/twins.c"
for file in "${programs[@]}"; do
    ./nvrtc -arch=sm_90 "$include" "$file" --math-h
done

echo '#include <stdint.h>' >system.c
! ./nvrtc -arch=sm_90 "$include" "$PWD/system.c" 2>/dev/null || fail "NVRTC found a system header"

# After glibc's headers, ours must define each type again as the same, and each constant as equal.
header=$include/gpushim/detail/nvrtc.h
constants=$(sed -n 's/^#define \([A-Z0-9_]*\) .*/\1/p; s/^#define \([A-Z0-9_]*\)(.*/\1(1)/p' "$header")
{
    printf '#include <%s>\n' math.h stddef.h stdint.h type_traits
    for constant in $constants; do
        echo "constexpr auto glibc_${constant%(*} = $constant;"
        echo "#undef ${constant%(*}"
    done
    echo '#define max_align_t our_max_align_t'
    echo "#include \"$header\""
    echo '#undef max_align_t'
    echo 'static_assert(sizeof(max_align_t) == sizeof(our_max_align_t));'
    echo 'static_assert(alignof(max_align_t) == alignof(our_max_align_t));'
    for constant in $constants; do
        theirs=glibc_${constant%(*}
        echo "static_assert(std::is_same<decltype(+$theirs), decltype(+$constant)>::value);"
        echo "static_assert($theirs == $constant || ($theirs != $theirs && $constant != $constant));"
    done
} >compare.cpp
"$NVCC" -std=c++17 -c compare.cpp -o compare.o
