# Fills the manual's template from the explorer's own tables.
# Usage: awk -v version=V -v themedir=DIR -v docdir=DIR -f fill-manual.awk keys.def commands.def opscope.1.in
function roff(text) {
    gsub(/-/, "\\-", text)
    gsub(/\^/, "\\(ha", text)
    return "\\&" text
}

# mandoc wants lines of text within 80 bytes. A break before a dot or a quote would start a request.
function fold(text,    head) {
    if (length(text) <= 78 || !match(substr(text, 1, 78), /^.* [^.' ]/))
        return text
    head = substr(text, 1, RLENGTH - 2)
    return head "\n" fold(substr(text, RLENGTH))
}

function entry(label, help) {
    return ".TP\n\\fB" roff(label) "\\fR\n" fold(roff(help) ".") "\n"
}

FILENAME ~ /\.def$/ {
    split($0, quoted, "\"")
    if (/^KEY_GROUP\(/)
        keys = keys ".SS " quoted[2] "\n"
    else if (/^KEY\(/)
        keys = keys entry(quoted[4], quoted[6]) "Action: \\fI" roff(quoted[2]) "\\fR.\n"
    else if (/^COMMAND\(/)
        commands = commands entry(":" substr($1, 9, length($1) - 9) " " quoted[2], quoted[4])
    next
}
$0 == "@KEYS@" { printf "%s", keys; next }
$0 == "@COMMANDS@" { printf "%s", commands; next }
{
    sub(/@VERSION@/, version)
    sub(/@THEMEDIR@/, themedir)
    sub(/@DOCDIR@/, docdir)
    in_example = /^\.EX/ || (in_example && !/^\.EE/)
    print in_example || /^\./ ? $0 : fold($0)
}
