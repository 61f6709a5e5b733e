# Writes each fenced block of Markdown pages to a file in the current folder, named PAGE-LINE.LANGUAGE.
#
# A fragment has a comment before it, which readers do not see, with the text that surrounds it:
#
#     <!-- compiled as: void release(void *piece) { ... } -->
#
# The block takes the place of "...". If there are several, each but the last takes one paragraph.

function complain(text) {
    printf "%s:%d: %s\n", FILENAME, FNR, text
    failed = 1
}

function mark(line) {
    if (language ~ /^(c|cpp|cuda)$/)
        printf "#line %d \"%s\"\n", line, FILENAME >file
}

function write_block(    parts, count, part, at) {
    file = FILENAME
    sub(/.*\//, "", file)
    file = file "-" first "." (language == "cuda" ? "cu" : language)
    if (frame != "" && language ~ /^(c|cpp)$/)
        print "#include <gpushim/kernel.h>\n#include <stdio.h>" >file

    count = split(frame == "" ? "..." : frame, parts, /\.\.\./)
    if (count < 2)
        complain("the comment before this block has no ...")
    at = first + 1
    for (part = 1; part < count; part++) {
        print parts[part] >file
        mark(at)
        do
            print lines[at] >file
        while (++at < FNR && (part == count - 1 || lines[at] != ""))
    }
    print parts[count] >file
    close(file)
}

first && $0 ~ "^ *" fence " *$" {
    write_block()
    first = 0
    frame = ""
    split("", lines)
    next
}

first {
    lines[FNR] = $0
    next
}

match($0, /^ *(```+|~~~+)/) {
    first = FNR
    fence = substr($0, 1, RLENGTH)
    gsub(/ /, "", fence)
    language = substr($0, RLENGTH + 1)
    if (language !~ /^(c|cpp|cuda|cmake|autoconf|sh|text|json)$/)
        complain("a block must be marked c, cpp, cuda, cmake, autoconf, sh, text or json")
    next
}

sub(/^ *<!-- compiled as: */, "") || in_comment {
    in_comment = !sub(/ *-->$/, "")
    frame = frame $0 "\n"
    next
}

frame != "" && NF {
    complain("no block follows the comment")
    frame = ""
}

END {
    if (first)
        complain("a block has no end")
    exit failed
}
