#!/bin/bash
# Limits, and the comparison with a saved profile.
# shellcheck source=tests/profile-command/common.bash
. "$SRCDIR/tests/profile-command/common.bash"

# write FILE RECORD...: the profile of kernel k. A record is LINE KIND ARRAY REQUESTS COST IDEAL.
write() {
    local record line kind array requests cost ideal unit
    {
        echo '{"format":"gpushim-profile","version":1}'
        for record in "${@:2}"; do
            read -r line kind array requests cost ideal <<<"$record"
            [[ $kind == global-* ]] && unit=sectors || unit=wavefronts
            echo "{'kernel':'k','file':'k.cu','line':$line,'kind':'$kind','array':'$array'," \
                "'requests':$requests,'$unit':$cost,'ideal_$unit':$ideal}"
        done
        echo "{'kernel':'k','file':'k.cu','line':1,'kind':'launch','directory':'/$1'," \
            "'requests':1,'blocks':1,'counted_blocks':1,'warps':${warps:-10}}"
    } | tr "'" '"' >"$1"
}

write saved '5 global-load a 100 400 400' '6 global-load b 10 80 40' '7 shared-store s 10 20 10'

show 0 --limit=2 saved
expect_line said '^Over a limit: 0 of 1 kernel\.$'
show 1 --limit=1.999 saved
expect_line said "^/saved/k.cu:1: error: kernel 'k' has 2.000 times .* by wavefronts.*\\[over-limit\\]"
expect_line said '^/saved/k.cu:7: warning: '
expect_no_line said 'sectors'
show 0 --limit=1.1 --limit=wavefronts=2 saved
show 1 --limit=Sectors=1.05x saved
expect_line said '^/saved/k.cu:6: warning: '

cp "$here/version-1.jsonl" real
show 1 --limit=contention=16 real
expect_line said "kernel 'total' has 32 times"
show 1 --limit=divergence=1.9 real
expect_line said "kernel 'parity' has 2 times"
expect_no_line said "'edges'"

# compare STATUS RECORD...
compare() {
    write new "${@:2}"
    show "$1" --compare=saved new
}

# These are no worse: moved, reordered and split lines; a larger problem; a renamed array; and the
# removal of accesses that wasted nothing.
compare 0 '70 global-load b 5 40 20' '71 global-load b 5 40 20' '9 global-load a 100 400 400' \
    '2 shared-store s 10 20 10'
expect_line said '^Worse than saved: 0 of 1 kernel\.$'
compare 0 '5 global-load a 900 3600 3600' '6 global-load b 90 720 360' '7 shared-store s 90 180 90'
compare 0 '5 global-load a 100 400 400' '6 global-load renamed 10 80 40'
compare 0 '6 global-load renamed 10 80 40'

# A small array does not hide behind a large one, nor a loss behind a gain.
compare 1 '5 global-load a 100 400 400' '16 global-load b 10 90 40' '7 shared-store s 10 10 10'
expect_line said "^/new/k.cu:1: error: .* loads from 'b' went from 2 to 2.25 times .*\\[regression\\]"
expect_line said '^/new/k.cu:16: warning: '
show 0 --tolerance=15 --compare=saved new
show 1 --tolerance=10% --compare=saved new
warps=1 compare 1 '5 global-load a 10 320 40'
# Nor does it hide behind more warps that do less each.
warps=160 compare 1 '6 global-load b 10 320 40'
compare 1 '5 global-load a 100 400 400' '8 shared-load s 10 320 10'

# A check that has nothing to judge does not pass.
sed 's/"k"/"other"/' saved >other
show 2 --compare=saved other
expect_line said 'no counted kernel in common'
show 0 --compare=saved saved other
expect_line said "no counts for kernel 'other'"
show 0 --compare=saved --compare=other saved
expect_line said "kernel 'other' is only in the saved profile"
sed -n '1p; s/"counted_blocks":1/"counted_blocks":0,"uncounted":"it is old"/p' saved >uncounted
show 2 --limit=9 uncounted
show 1 --limit=9 uncounted other
expect_line said '^Over a limit or not counted: 1 of 2 kernels\.$'
sed 's/"file":"k.cu","line":1/"file":"","line":0/' uncounted >nowhere
show 0 nowhere
expect_line said "^gpushim-profile: remark: kernel 'k' was not counted"
show 1 --compare=saved uncounted
expect_line said "error: kernel 'k' was not counted: it is old"
show 2 --compare=missing saved
