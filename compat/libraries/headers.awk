# Usage: [FOLDER=PATH] awk -f headers.awk names/LIBRARY.txt...
# Writes the headers of the libraries whose calls we lack. With no folder, it prints their names.
#
# A statement goes on over indented lines. In its words, a{b,c} stands for ab and ac, as in a shell.
#
#   library NAME                    for messages
#   headers FILE...                 what follows goes into the first, and the others include that
#   guards MACRO...                 the include guard, and other empty macros that programs test
#   include FILE...
#   define MACRO=VALUE...
#   handles TYPE=TAG...             pointers to structs that are never defined
#   enum TAG TYPE...: NAME[=VALUE]...       with - for no tag
#   names FUNCTION TYPE             a function that gives the name of an enumerator of that type
#   property FUNCTION STATUS SUCCESS FAILURE MAJOR MINOR PATCH      a function that gives a version
#   calls RESULT: NAME[(TYPE)]...   functions that are refused. Most take any arguments, but those
#                                   that serve as deleters in templates need their true type
#   failing RESULT STATUS: NAME...  functions of any arguments that only give that status
#   // ...                          a comment
#
# Any other statement is C.

function put(text) {
    if (folder != "")
        print text >path
}

# Adds all that a word stands for to `items`.
function expand(word,    start, from, depth, i, c, choices, count) {
    start = from = index(word, "{")
    if (!start) {
        items[++item_count] = word
        return
    }
    for (i = start; i == start || (depth > 0 && i <= length(word)); i++) {
        c = substr(word, i, 1)
        depth += (c == "{") - (c == "}")
        if (depth == 0 || (depth == 1 && c == ",")) {
            choices[++count] = substr(word, from + 1, i - from - 1)
            from = i
        }
    }
    if (depth > 0) {
        print FILENAME ": a brace is not closed in " word >"/dev/stderr"
        exit 1
    }
    for (i = 1; i <= count; i++)
        expand(substr(word, 1, start - 1) choices[i] substr(word, from + 1))
}

function end_header() {
    if (path != "") {
        put("#ifdef __cplusplus\n}\n#endif\n#endif")
        close(path)
    }
    path = ""
}

function begin_headers(    i) {
    end_header()
    for (i = item_count; i >= 1; i--) {
        if (folder == "")
            print items[i]
        path = folder "/" items[i]
        if (i > 1) {
            put("#include <" items[1] ">")
            close(path)
        }
    }
    put("/* The names of " library ", for libgpushim. Its docs/libraries.md says what works. */")
}

function put_guards(    i) {
    put("#ifndef " items[1])
    for (i = 1; i <= item_count; i++)
        put("#define " items[i])
    put("#pragma GCC system_header\n#include <gpushim_cuda/refuse.h>\n#include <stdint.h>")
    put("#ifdef __cplusplus\nextern \"C\" {\n#endif")
}

function put_includes(    i) {
    put("#ifdef __cplusplus\n}\n#endif")
    for (i = 1; i <= item_count; i++)
        put("#include <" items[i] ">")
    put("#ifdef __cplusplus\nextern \"C\" {\n#endif")
}

function put_pairs(pattern,    i, at) {
    for (i = 1; i <= item_count; i++) {
        at = index(items[i], "=")
        put(pattern == "define" ? "#define " substr(items[i], 1, at - 1) " " substr(items[i], at + 1) \
            : "typedef struct " substr(items[i], at + 1) " *" substr(items[i], 1, at - 1) ";")
    }
}

function put_enum(head,    words, count, i, types, name) {
    count = split(head, words)
    put((count > 1 ? "typedef " : "") "enum " (words[1] == "-" ? "" : words[1] " ") "{")
    for (i = 1; i <= item_count; i++) {
        put("    " items[i] ",")
        name = items[i]
        sub(/=.*/, "", name)
        enumerators[words[count]] = enumerators[words[count]] " " name
    }
    for (i = 2; i <= count; i++)
        types = types (i > 2 ? ", " : " ") words[i]
    put("}" types ";")
}

# Not a switch, since a value may have several names. The first is given.
function put_namer(function_name, type,    names, count, i) {
    put("static __inline__ const char *" function_name "(" type " status)\n{")
    count = split(enumerators[type], names)
    for (i = 1; i <= count; i++)
        put("    if (status == " names[i] ") return \"" names[i] "\";")
    put("    return \"unrecognized error code\";\n}")
}

function put_property() {
    put("static __inline__ " items[2] " " items[1] "(libraryPropertyType type, int *value)\n{")
    put("    const int parts[] = {" items[5] ", " items[6] ", " items[7] "};")
    put("    if (!value || (unsigned)type > PATCH_LEVEL) return " items[4] ";")
    put("    *value = parts[type];\n    return " items[3] ";\n}")
}

function put_calls(result,    i, last) {
    for (i = 1; i <= item_count; i++) {
        if (index(items[i], "("))
            put("GPUSHIM__NO_CALL(\"this call of " library "\") " result " " items[i] ";")
        else
            last = i
    }
    if (last)
        put("GPUSHIM__NO_CALLS(" result ", \"this call of " library "\")")
    for (i = 1; i <= last; i++)
        if (!index(items[i], "("))
            put("    " items[i] (i < last ? "," : ";"))
}

# All are names for one symbol, since C warns of arguments that a definition lacks.
function put_failing(head,    words, i, giver) {
    split(head, words)
    giver = "gpushim__give_" words[2]
    put("__attribute__((weak)) " words[1] " " giver "(void) { return " words[2] "; }")
    for (i = 1; i <= item_count; i++)
        put("extern GPUSHIM__ANY_CALL(" words[1] ") " items[i] " __asm__(\"" giver "\");")
}

function carry_out(statement,    keyword, head, rest, words, count, i) {
    keyword = rest = statement
    sub(/ .*/, "", keyword)
    sub(/^[^ ]* */, "", rest)
    if (keyword ~ /^(enum|calls|failing)$/) {
        head = substr(rest, 1, index(rest, ":") - 1)
        rest = substr(rest, index(rest, ":") + 1)
    }
    item_count = 0
    count = keyword ~ /^(headers|guards|include|define|handles|enum|names|property|calls|failing)$/ ? split(rest, words) : 0
    for (i = 1; i <= count; i++)
        expand(words[i])

    if (keyword == "library") library = rest
    else if (keyword == "headers") begin_headers()
    else if (keyword == "guards") put_guards()
    else if (keyword == "include") put_includes()
    else if (keyword == "define" || keyword == "handles") put_pairs(keyword)
    else if (keyword == "enum") put_enum(head)
    else if (keyword == "names") put_namer(items[1], items[2])
    else if (keyword == "property") put_property()
    else if (keyword == "calls") put_calls(head)
    else if (keyword == "failing") put_failing(head)
    else if (keyword != "//" && keyword != "") put(statement)
}

BEGIN {
    folder = ENVIRON["FOLDER"]
}

/^ / {
    sub(/^ +/, " ")
    pending = pending $0
    next
}

{
    carry_out(pending)
    pending = $0
}

END {
    carry_out(pending)
    end_header()
}
