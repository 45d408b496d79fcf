#!/bin/sh
# Each layer includes only those below it, and only tui includes curses. Usage: check-layers.sh SOURCE_DIR
set -eu
cd "$1"
find src include/opscope -type f \( -name '*.[ch]' -o -name '*.def' -o -name '*.inc' \) -exec awk '
    function refuse(place, reason) { print place ": " reason; refused = 1 }
    function layer_of(path) { sub(/^(src|include\/opscope)\//, "", path); sub(/\/.*/, "", path); return path }
    function brings_curses(header,    i) {
        if (header in curses) return curses[header]
        curses[header] = header ~ /^(ncursesw?\/)?(n?curses|term)\.h$/
        for (i = 1; i <= count; i++)
            if (from[i] == "include/" header && brings_curses(to[i])) curses[header] = 1
        return curses[header]
    }
    BEGIN { for (n = split("base table read query profile analyse tui cli", names); n; n--) height[names[n]] = n }
    FNR == 1 && !(layer_of(FILENAME) in height) { refuse(FILENAME, layer_of(FILENAME) " is not a layer") }
    /^[ \t]*#[ \t]*include/ { split($0, parts, /["<>]/); from[++count] = FILENAME; line[count] = FNR; to[count] = parts[2] }
    END {
        for (n = 1; n <= count; n++) {
            layer = layer_of(from[n])
            place = from[n] ":" line[n]
            if (to[n] ~ /\.\.\//)
                refuse(place, to[n] " is not named from include/")
            else if (to[n] ~ /^opscope\// && height[layer_of("include/" to[n])] > height[layer])
                refuse(place, to[n] " is above " layer)
            else if (layer != "tui" && brings_curses(to[n]))
                refuse(place, to[n] " brings curses outside tui")
        }
        exit refused
    }' {} + >&2
