# shellcheck shell=bash
# Running a tree's tests, and summing them up. Needs build.sh.

# Shows why tests failed or skipped, from the result file and the log that automake keeps of each.
report_tests() {
    local passed=0 failed=0 skipped=0 skips=() result name line
    while IFS= read -r result; do
        name=${result%.trs}
        case $(sed -n 's/^:test-result: //p' "$result") in
        PASS | XFAIL)
            passed=$((passed + 1))
            while IFS= read -r line; do
                skips+=("$name: $line")
            done < <(grep -aiE '^skip(ped)?\b' "$name.log" | sort -u)
            ;;
        SKIP)
            skipped=$((skipped + 1))
            skips+=("$name: $(sed '$d' "$name.log" | tail -n 1)") # the last line is automake's
            ;;
        *)
            failed=$((failed + 1))
            printf '\n==== %s ====\n' "$PWD/$name.log"
            cat "$name.log"
            ;;
        esac
    done < <(find . -name '*.trs' -printf '%P\n' | sort)

    if ((${#skips[@]} > 0)); then
        printf '\nSkipped, in whole or in part:\n'
        printf '  %s\n' "${skips[@]}"
    fi
    printf '\n%d passed, %d failed, %d skipped\n' "$passed" "$failed" "$skipped"
}

# run_tests TREE
run_tests() {
    cd "$1" || exit
    rm -f test-suite.log
    find . -name '*.trs' -delete

    local status=0
    make_in . check || status=1
    [[ -e test-suite.log ]] || die "the tests did not all build"
    report_tests
    return "$status"
}
