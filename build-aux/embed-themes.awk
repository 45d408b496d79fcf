# Prints each theme file as an initialiser row: {"name", "its JSON"},
FNR == 1 {
    name = FILENAME
    sub(/.*\//, "", name)
    sub(/\.json$/, "", name)
    printf "%s{\"%s\",\n", NR == 1 ? "" : "},\n", name
}
{
    gsub(/[\\"]/, "\\\\&")
    gsub(/  +/, " ")
    print "\"" $0 "\""
}
END { print "}," }
