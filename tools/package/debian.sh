# shellcheck shell=bash
# Downloads from the Debian mirrors that this host already uses. It needs no root, and leaves the host's apt as it is.

# private_apt DIR deb|deb-src ARCHITECTURE ARGUMENT...: apt-get in DIR, with its own lists and nothing installed.
private_apt() (
    local dir=$1 kind=$2 architecture=$3
    mkdir -p "$dir"/{lists,archives}/partial "$dir/none"
    cd "$dir" || exit
    : >status
    # Each line is "libc6 | VERSION | MIRROR SUITE/COMPONENT ARCHITECTURE Packages".
    apt-cache madison libc6 | awk -v kind="$kind" '{ sub(/\/[^\/]*$/, "", $6); print kind, $5, $6, "main" }' |
        sort -u >sources.list
    if [[ ! -s sources.list ]]; then
        echo "apt knows no mirror: run apt-get update" >&2
        exit 1
    fi
    cat >apt.conf <<END
Dir::State { Lists "$PWD/lists"; Status "$PWD/status"; Extended_States "$PWD/states"; };
Dir::Etc { SourceList "$PWD/sources.list"; SourceParts "$PWD/none"; };
Dir::Cache "$PWD";
#clear APT::Architectures;
#clear APT::Update;
APT { Architecture "$architecture"; Architectures { "$architecture"; }; Sandbox::User "$(id -un)"; };
Acquire::Languages "none";
Debug::NoLocking "true";
END
    apt-get -qq -c apt.conf update --error-on=any && apt-get -qq -c apt.conf "${@:4}"
)

# debian_source DIR PACKAGE: the package's source, with Debian's patches.
debian_source() {
    rm -rf "$1.apt"
    private_apt "$1.apt" deb-src "$(dpkg --print-architecture)" source --download-only "$2"
    # apt has checked the files against the mirror's signed index.
    dpkg-source --no-check --no-copy --extract "$1.apt"/*.dsc "$1" >/dev/null
    rm -rf "$1.apt"
}

# debian_root DIR ARCHITECTURE PACKAGE...: the files of the packages and of all that they depend on.
debian_root() {
    local file
    rm -rf "$1" "$1.apt"
    private_apt "$1.apt" deb "$2" install --download-only --no-install-recommends "${@:3}"
    for file in "$1.apt"/archives/*.deb; do
        dpkg-deb --extract "$file" "$1"
    done
    # An absolute link would lead out to the host's files.
    find "$1" -lname '/*' | while read -r file; do
        ln -sfnr "$1$(readlink "$file")" "$file"
    done
    rm -rf "$1.apt"
}
