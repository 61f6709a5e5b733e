#!/bin/bash
# The libraries and their headers keep the ABI of the last release, which is described in abi/.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

need abidw abidiff gcc strip
here=$SRCDIR/tests/package/abi
sized=$(sed -n 's/.*sizeof(\(gpushim_\w*\)).*/\1/p' "$STAGE/include/gpushim.h" | xargs)

# keeps BASELINE PREFIX: abidiff's report is left in `report`.
keeps() {
    local name status=0
    bash "$here/describe.sh" "$2" new || fail "cannot describe $2"
    awk -v sized="$sized" -f "$here/ungrow.awk" "$1/types.abi" new/types.abi >ungrown ||
        fail "ungrow.awk failed"
    mv ungrown new/types.abi
    for name in libgpushim libgpushim-cuda types; do
        abidiff --no-added-syms --leaf-changes-only "$1/$name.abi" "new/$name.abi" || status=1
    done >report
    return "$status"
}

keeps "$here" "$STAGE" || fail "programs built for the last release would break: $(cat report)"

# The rest shows that the comparison can tell, on a copy that is changed from today's ABI.
bash "$here/describe.sh" "$STAGE" today

fresh_copy() {
    rm -rf copy
    mkdir -p copy/lib
    cp -R "$STAGE/include" copy
    cp "$STAGE"/lib/libgpushim{,-cuda}.so copy/lib
}

# change HEADER SED_SCRIPT
change() {
    sed -zE "$2" "copy/include/$1" >changed
    ! cmp -s changed "copy/include/$1" || fail "'$2' does not change $1"
    mv changed "copy/include/$1"
}

# append HEADER STRUCT MEMBER
append() {
    change "$1" "s/(struct $2 [{][^}]*)[}]/\\1 $3; }/"
}

raise_version() {
    change gpushim/detail/abi.h 's/(#define GPUSHIM__ABI )/\11 + /'
}

# breaks NAME...: the report names each.
breaks() {
    local name
    ! keeps today copy || fail "a change to $* went unseen"
    for name; do
        expect_line report "\\b$name\\b"
    done
    fresh_copy
}

fresh_copy
raise_version
append gpushim/detail/abi.h gpushim__kernel 'uint32_t more'
append gpushim/detail/check.h gpushim__site 'void *more'
append gpushim.h gpushim_config 'size_t more'
change gpushim/detail/ops.h 's/GPUSHIM__REAL [}];/GPUSHIM__REAL, MORE }; struct gpushim__new { int a; };/'
keeps today copy || fail "additions count as a break: $(cat report)"

change gpushim/detail/check.h 's/line, column;/column, line;/' # in a struct that has also grown
change gpushim/detail/abi.h 's/struct gpushim__code [{]/& void *first;/'
change gpushim/detail/abi.h 's/GPUSHIM__STOP = 4/GPUSHIM__STOP = 8/; s/GPUSHIM__FLAT,/GPUSHIM__NEW, &/'
change gpushim.h 's/(gpushim_fill[(][^)]*)size_t/\1int/'
breaks gpushim__site gpushim__code GPUSHIM__STOP GPUSHIM__FLAT to_gpushim_fill

append gpushim/detail/abi.h gpushim__warp_code 'void *more' # with no new version
append gpushim/cuda/gpushim_cuda/properties.h cudaDeviceProp 'size_t more'
breaks gpushim__warp_code cudaDeviceProp

cp copy/lib/libgpushim.so copy/lib/libgpushim-cuda.so
breaks SONAME cudaMalloc
