#!/bin/sh
# Prints version.h. Usage: version.sh SOURCE_DIR VERSION
# A release tarball has no repository, and carries its commit in the file .commit instead.
set -eu
if [ -e "$1/.git" ] && commit=$(git -C "$1" rev-parse --short=12 HEAD 2>/dev/null); then
    :
elif [ -f "$1/.commit" ]; then
    commit=$(cat "$1/.commit")
else
    commit=unknown
fi
printf '#define OPSCOPE_VERSION "%s"\n#define OPSCOPE_COMMIT "%s"\n' "$2" "$commit"
