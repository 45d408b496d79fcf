#!/usr/bin/env bash
# Builds one file that needs nothing of the host but its kernel, and prints its path.
#
#   static.sh BUILD_DIR [ARCHITECTURE]
#
# Debian has no static cJSON, so it is compiled from Debian's source package, or from the folder $CJSON_SOURCE.
# shellcheck source=tools/package/toolchain.sh
. "$(dirname "$0")/toolchain.sh"

architecture=${2:-$(uname -m)}
if [[ $architecture != "$(uname -m)" ]]; then
    [[ $architecture == aarch64 ]] || { echo "cannot build for $architecture: only for this host, or aarch64" >&2; exit 2; }
    cross_compile
fi

cjson=$(realpath "${CJSON_SOURCE:-$build/cjson-source}")
if [[ ! -f $cjson/cJSON.c ]]; then
    if [[ -n ${CJSON_SOURCE-} ]] || ! command -v apt-get >/dev/null; then
        echo "set CJSON_SOURCE to the folder of cJSON.c, in the version that is installed" >&2
        exit 1
    fi
    debian_source "$cjson" cjson
fi

mkdir -p "$build/static-$architecture/lib"
cd "$build/static-$architecture"
locales=(/usr/lib/locale/C.[uU]*8)
"${compiler[@]}" -O2 -c "$cjson/cJSON.c" -o lib/cJSON.o
"$archiver" crs lib/libcjson.a lib/cJSON.o
"${compiler[@]}" -O2 -D_GNU_SOURCE -Wa,-I"${locales[0]}" -c "$top/tools/package/static_libc.c" -o lib/static_libc.o

[[ -f Makefile ]] || "${configure[@]}" CC="${compiler[*]}" CFLAGS="-O2 -ftree-vectorize" PKG_CONFIG="pkg-config --static"
"${make[@]}" generated/version.h generated/themes.h >/dev/null
rm -f opscope
# The linker warns of dlopen in SQLite, which loads no extension here, and of user names: see static_libc.c.
"${make[@]}" opscope LDFLAGS="-static -s -Llib lib/static_libc.o -Wl,--wrap=_nl_load_locale_from_archive" 2>&1 >/dev/null |
    sed '/: in function `/d; /in statically linked applications/d' >&2
echo "$PWD/opscope"
