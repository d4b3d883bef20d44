#!/bin/sh
# licences.sh FOLDER [NAME FILE]...
# Writes the licences of what is linked into the programs, and of the libraries given, into FOLDER.
set -eu
licences=$1
shift

# Debian lists a file under /lib or under /usr/lib, whichever the package chose.
debian_package() {
    { dpkg-query --search "$1" || dpkg-query --search "${1#/usr}"; } 2>/dev/null |
        sed -n '/^diversion/d; s/[:,].*//p' | head -n 1
}

add_licence() {
    real=$(readlink -f "$2")
    if [ -n "$PORTABLE_TOOLS" ] && inside=$(realpath --relative-base="$PORTABLE_TOOLS" "$real") &&
        [ "$inside" != "$real" ]; then
        record=$(grep -lF "\"$inside\"" "$PORTABLE_TOOLS"/conda-meta/*.json | head -n 1)
        package=$(basename "$record" .json)
        licence=${record%.json}.licence
        origin="conda-forge's $package"
    else
        package=$(debian_package "$real")
        licence=/usr/share/doc/$package/copyright
        # shellcheck source=/dev/null
        origin="source $(dpkg-query --show --showformat '${source:Package} ${Version}' \
            "$package:$(dpkg --print-architecture)" || true) of $(. /etc/os-release && echo "$PRETTY_NAME")"
    fi
    if [ ! -s "$licence" ]; then
        echo "cannot find the licence of $2 (package: ${package:-none})" >&2
        echo "  hint: make packages on Debian or Ubuntu, with the libraries from their packages" >&2
        exit 1
    fi
    cp "$licence" "$licences/$package.txt"
    echo "$1: $package.txt; $origin" >>"$licences/README"
}

mkdir -p "$licences"
echo "Each library in this package, with its licence and where it comes from." >"$licences/README"
sh tools/packaging/cuda-licence.sh "$licences"
[ -z "$HDF5_ARCHIVE" ] || add_licence "HDF5, linked in" "$HDF5_ARCHIVE"
# The licences of shared libraries refer to these for their full texts.
[ $# = 0 ] || cp -RL /usr/share/common-licenses "$licences"
while [ $# -gt 0 ]; do
    add_licence "$1" "$2"
    shift 2
done
