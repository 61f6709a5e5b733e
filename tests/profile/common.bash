# Sourced by the profiler's tests, each of which has a cache of its own.
# shellcheck shell=bash disable=SC2016 source=tests/common.sh
. "$SRCDIR/tests/common.sh"
need jq
[[ -n $CLANG ]] || skip "this build has no LLVM"
export XDG_CACHE_HOME=$scratch/cache
here=$SRCDIR/tests/profile

need_cu() {
    [[ -x $STAGE/lib/libgpushim/cuda/bin/nvcc ]] || skip "this build cannot compile .cu files"
}

# build SOURCE [OPTION...] makes a program of that name. The profiler needs none of the usual code.
build() {
    "$STAGE/bin/gpushim-cc" --gpu-arch=none --no-warp --no-check "$here/$1" "${@:2}" -o "${1%.*}"
}

# holds PROFILE FILTER: jq finds it true of the array of records.
holds() {
    jq -se ".[1:] | $2" "$1" >/dev/null ||
        fail "line ${BASH_LINENO[0]}: this is not so: $2, in: $(head -c 20000 "$1")"
}

# agrees PROFILE: each line of standard input is an object. The records that have its `key` add up
# to its `counts`.
agrees() {
    local wrong
    wrong=$(jq -sr --slurpfile records "$1" '
        if length == 0 then "nothing was expected" else .[] end | . as $wanted
        | [$records[1:][] | select(. as $record | $wanted.key | to_entries | all(.value == $record[.key]))]
        as $found | .counts | with_entries(.key as $name | .value = ([$found[][$name]] | add // 0))
        | select(. != $wanted.counts) | "\($wanted) has \(.)"')
    [[ -z $wrong ]] || fail "in $1: $wrong"
}

# has_counts SOURCE PROFILE: for each comment `count: KIND FIELD=NUMBER...` on a line. A `;` starts
# another kind, and `width` picks records.
has_counts() {
    jq -Rc --arg file "$here/$1" 'input_line_number as $line | capture("count: (?<all>[a-z].*=[0-9]+)").all
        | split("; ")[] | split(" ") | (.[1:] | map(split("=") | {(.[0]): .[1] | tonumber}) | add) as $fields
        | {key: ({$line, kind: .[0]} + ($fields | with_entries(select(.key == "width")))),
           counts: $fields | del(.width)}' "$here/$1" | agrees "$2"
}

# is_alike PROFILE SETTINGS COMMAND...: it writes that same file with each of the settings.
is_alike() {
    local way
    for way in $2; do
        expect_ok env "$way" GPUSHIM_PROFILE=again.jsonl "${@:3}"
        diff "$1" again.jsonl || fail "the profile of ${*:3} differs with $way"
    done
}

# is_alike_everywhere PROFILE COMMAND...: on either engine, with any number of workers, under a seed.
is_alike_everywhere() {
    is_alike "$1" "GPUSHIM_THREADS=1 GPUSHIM_THREADS=5 GPUSHIM_ENGINE=thread GPUSHIM_SEED=3" "${@:2}"
}
