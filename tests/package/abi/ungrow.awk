# awk -v sized='NAME...' -f ungrow.awk OLD NEW
# Prints NEW without the growth that old programs cannot notice, for abidiff to judge the rest. Its
# own rule for members at the end would also hide any other change to the same struct.
#
# A struct in `sized` travels with its size, and may grow beyond that: old programs leave its padding
# undefined. One that is compiled into programs may grow beyond its last member, under a new version.

function attribute(name,    rest) {
    rest = substr($0, index($0, " " name "='") + length(name) + 3)
    return substr(rest, 1, index(rest, "'") - 1)
}

function is_growth(offset) {
    if (!(type in old_last))
        return 0
    if (index(" " sized " ", " " type " "))
        return offset >= old_size[type]
    if (type !~ /^gpushim__/ || type ~ /^gpushim__report/)
        return 0
    return offset > old_last[type] && raised[type ~ /^gpushim__cuda_/ ? "CUDA_ABI" : "LIBRARY_ABI"]
}

BEGIN { ARGV[ARGC++] = ARGV[2] } # NEW is read twice, since its versions may come last
FNR == 1 { pass++ }

/<class-decl / { type = attribute("name") }
/<union-decl / { type = "" }
/<data-member / { offset = attribute("layout-offset-in-bits") + 0 }

/<enumerator name='(LIBRARY|CUDA)_ABI'/ {
    name = attribute("name")
    if (pass == 1)
        old_version[name] = attribute("value") + 0
    else if ((raised[name] = attribute("value") + 0 > old_version[name]))
        sub(/value='[0-9]+'/, "value='" old_version[name] "'")
}

pass == 1 && /<class-decl .*size-in-bits/ { old_size[type] = attribute("size-in-bits") + 0 }
pass == 1 && /<data-member / && type != "" { old_last[type] = offset }
pass == 2 && /<data-member / { new_last[type] = offset }

pass == 3 {
    if (/<class-decl / && is_growth(new_last[type]))
        sub(/size-in-bits='[0-9]+'/, "size-in-bits='" old_size[type] "'")
    if (/<data-member /)
        dropping = is_growth(offset)
    if (!dropping)
        print
    if (/<\/data-member>/)
        dropping = 0
}
