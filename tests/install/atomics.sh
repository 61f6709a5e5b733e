#!/bin/bash
# Each pair of an atomic operation and a type compiles if the table in docs/kernel-api.md has it,
# and is an error if not. One run of a compiler judges all the errors, each on a line of its own.
# shellcheck source=tests/install/compilers.sh
. "$SRCDIR/tests/install/compilers.sh"

# The types under each of the table's last four columns, and some that it does not have.
columns=('int,unsigned' 'long,unsigned long,long long,unsigned long long' float double)
strangers=(bool char 'unsigned short' 'long double' 'int *' 'struct word')

printf '%s\n' '#include <gpushim/kernel.h>' '#include <stdbool.h>' 'struct word { int bits; };' |
    tee inside.c >outside.c
first_line=4
pairs=0

# pair FILE TYPE OPERATION OPERANDS [QUALIFIER]
pair() {
    local scope
    for scope in '' _block; do
        pairs=$((pairs + 1))
        echo "GPUSHIM_FN void f$pairs($2 ${5-} *p, $2 v) { (void)gpushim_atomic_$3$scope($4); }"
    done >>"$1"
}

# Prints "OPERATION|OPERANDS|yes|yes|no|no" for each row.
table() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -En 's/^\| `([a-z]+)\((p[^)]*)\)` \|.*(( \| (yes|no)){4}) \|$/\1|\2\3/p' \
        "$SRCDIR/docs/kernel-api.md" | tr -d ' '
}

operations=0
while IFS='|' read -ra row; do
    operation=${row[0]} operands=${row[1]/expected/v}
    operations=$((operations + 1))
    for column in "${!columns[@]}"; do
        [[ ${row[column + 2]} == yes ]] && file=inside.c || file=outside.c
        IFS=, read -ra types <<<"${columns[column]}"
        for type in "${types[@]}"; do
            pair "$file" "$type" "$operation" "$operands"
        done
    done
    for type in "${strangers[@]}"; do
        pair outside.c "$type" "$operation" "$operands"
    done
    pair inside.c int "$operation" "$operands" volatile
    [[ $operation == load ]] && file=inside.c || file=outside.c
    pair "$file" int "$operation" "$operands" const
done < <(table)
((operations == 13)) || fail "the table has $operations operations, not 13"

# check_table COMMAND...: it checks one file, reports every error and gives no warnings.
check_table() {
    "$@" -I"$STAGE/include" inside.c || fail "$* refuses a pair that the table has"
    if "$@" -I"$STAGE/include" outside.c >errors 2>&1; then
        fail "$* accepts all that the table lacks"
    fi
    # Compilers write FILE:LINE or FILE(LINE), in an error or in a note on how they came to it.
    grep -Eo 'outside\.c[:(][0-9]+' errors | grep -Eo '[0-9]+' >refused
    awk -v first="$first_line" 'NR == FNR { refused[$1]; next } FNR >= first && !(FNR in refused)' \
        refused outside.c >accepted
    [[ ! -s accepted ]] || fail "$* accepts: $(cat accepted)"
    echo "$* agrees with the table on all $pairs"
}

check_host_compiler() {
    local every_error=(-ferror-limit=0 -fno-caret-diagnostics)
    [[ $1 != gcc ]] || every_error=(-fno-diagnostics-show-caret)
    check_table "$@" -w -fsyntax-only "${every_error[@]}"
}

with_each_compiler check_host_compiler
if [[ -n $NVCC ]]; then
    check_table "$NVCC" -x cu -w -ptx -o pairs.ptx -Xcudafe --error_limit="$((10 * pairs))"
else
    echo "Skipped nvcc: this build has none"
fi
