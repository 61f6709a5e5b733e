#!/bin/bash
# gpushim-profile reads version 1 of the format, for ever, and says what is wrong with other files.
# Never regenerate version-1.jsonl: a new version gets a file of its own.
# shellcheck source=tests/profile-command/common.bash
. "$SRCDIR/tests/profile-command/common.bash"

cp "$here/version-1.jsonl" good
show 0 --lines=all good
cp said report
expect_line report "^/project/faults.cu:[0-9]+:[0-9]+: warning: in kernel 'tile', shared stores to 'tile' take 32 wavefronts a request, where 2 would do \\[bank-conflict\\]\$"
expect_line report '^ +1 +128 +0% +1,088 +88% +100% +32 +0 +tile$'
show 0 --lines=2 good
diff <(head -n 4 said) <(head -n 4 report)
expect_line said '^[0-9]+ more; --lines=all'

# Worst first: these waste 960, 896 and 2 sectors or wavefronts.
order=$(grep -oE "warning: in kernel '(axes|tile|shifted)'" report | cut -d "'" -f 2 | uniq | xargs)
[[ $order == 'tile axes shifted' ]] || fail "the order is $order"

same_report() {
    show 0 --lines=all "$@"
    diff report said || fail "$* gives another report"
}

sed 's/$/\r/' good >crlf
same_report crlf
{ printf '\xef\xbb\xbf' && sed 5G crlf && printf '\r\n '; } >from-an-editor
same_report --lines=ALL from-an-editor
head -c -1 good >no-newline
same_report no-newline
sed 's/^{/{"new":[{"a":1.5}],/; s/"worst":{/&"new":null,/; 2i{"kind":"new","line":"any"}' good >newer
same_report newer

# Files add up, whether they are named or joined.
sectors() {
    show 0 --metrics "$@"
    awk '$1 == "axes" && /sectors.*ld/ { print $3 }' said
}
cat good good >joined
[[ "$(sectors good) $(sectors good good) $(sectors joined)" == '1024 2048 2048' ]] || fail "wrong sums"

# A crash in the middle of a write loses that launch alone.
lines=$(wc -l <good)
{ cat good && sed -n 2,3p good && sed -n 4p good | head -c 30; } >crashed
[[ $(sectors crashed) == 1024 ]] || fail "the lost launch was counted"
expect_line said "^crashed:$((lines + 1)): warning: the profile was cut short"
cat crashed from-an-editor >joined
[[ $(sectors joined) == 2048 ]] || fail "the profile after a crashed one was lost"
expect_line said "^joined:$((lines + 1)): warning: the profile was cut short"
head -n 1 good >no-launches
show 0 no-launches
expect_line said '^No kernel was counted'

sed '/"kernel":"axes".*"launch"/s/"blocks":1/"blocks":50/' good >sampled
show 0 sampled
expect_line said "remark: kernel 'axes' was sampled: its counts are of 1 of its 50 blocks"
expect_line said 'axes \(sampled\)$'
[[ $(head -n 1 said) == *"'axes'"* ]] || fail "sampled waste was not scaled up for the ranking"

# refused SED_SCRIPT LINE WORDS
refused() {
    sed "$1" good >bad
    show 2 bad
    expect_line said "^bad:$2: error: .*$3"
    (($(wc -l <said) == 1)) || fail "it says more: $(cat said)"
}

at=$(grep -n -m 1 global-load good | cut -d : -f 1)
refused d 1 'is empty'
refused 1d 1 'not a profile'
refused '1s/.*/{"traceEvents":[/' 1 'not a profile'
refused '1s/"version":1/"version":2/' 1 'version 2.*newer'
refused '1s/"version":1/"version":"1"/' 1 "'version'"
refused '5s/.$//' 5 damaged
refused '5s/./\x00/g' 5 damaged
refused '5s/.*/[]/' 5 'not a record'
refused '5s/"kernel":"/&\xff/' 5 damaged
refused '5s/"kernel":"[a-z_]*"/"kernel":7/' 5 "'kernel' must be a string"
refused '5s/"requests"/"other"/' 5 "no 'requests'"
refused '5s/"requests":/&-/' 5 "'requests' must be an integer"
refused '5s/"requests":/&99999999999999999999/' 5 damaged
refused "${at}s/\"ideal_sectors\":/&999/" "$at" "more than 'sectors'"
refused "${at}s/\"width\":[0-9]*/\"width\":12/" "$at" "'width' must be a power of two"
refused "${at}s/\"offsets\":\\[/&0,/" "$at" "'offsets' must be an array of 32"
refused "${at}s/\"block_dim\":\\[[0-9]*/\"block_dim\":[0/" "$at" "'block_dim'"
show 2 /dev/zero
expect_line said '^/dev/zero:1: error: .*not a profile'
show 2 missing
expect_line said "cannot read 'missing'"
show 2 .
expect_line said "cannot read '.'"

# Names cannot drive a terminal, nor fake a line.
sed 's/"kernel":"axes"/"kernel":"a\\u001b[2J\\nb%s"/' good >escapes
show 0 escapes
expect_line said "kernel 'a\\?\\[2J\\?b%s'"

for arguments in '' '--lines=many good' '--limit=0.5 good' '--limit=speed=2 good' '--wrong good'; do
    read -ra words <<<"$arguments"
    show 2 "${words[@]}"
done
! gpushim-profile good >/dev/full 2>said || fail "a full disk went unnoticed"
