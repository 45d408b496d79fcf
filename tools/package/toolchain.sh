# shellcheck shell=bash
# What the static and the aarch64 builds share. Their scripts take the build folder as their first argument.
set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "$1")
# shellcheck source=tools/package/debian.sh
. "$top/tools/package/debian.sh"

compiler=(cc)
archiver=ar
configure=("$top/configure" --quiet)
make=(make -s -j"$(nproc)")
unset MAKEFLAGS MAKELEVEL

# From here on, build for aarch64 against Debian's arm64 packages, which are unpacked in $sysroot.
cross_compile() {
    local packages
    sysroot=$build/sysroot-aarch64
    packages=$(awk '$2 ~ /^(header|library|archive)$/ && $1 ~ /^(build|check)$/ { print $4 }' "$top/bootstrap")
    if [[ $(cat "$sysroot/packages" 2>/dev/null) != "$packages" ]]; then
        echo "unpacking the arm64 libraries in $sysroot" >&2
        # shellcheck disable=SC2086
        debian_root "$sysroot" arm64 $packages
        echo "$packages" >"$sysroot/packages"
    fi
    # -B: the C library comes from the same place as the others, not from the cross compiler's own copy.
    compiler=(aarch64-linux-gnu-gcc --sysroot="$sysroot" -B"$sysroot/usr/lib/aarch64-linux-gnu")
    archiver=aarch64-linux-gnu-ar
    configure+=(--host=aarch64-linux-gnu --build="$(cc -dumpmachine)")
    export PKG_CONFIG=pkg-config PKG_CONFIG_SYSROOT_DIR=$sysroot
    export PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig
}
