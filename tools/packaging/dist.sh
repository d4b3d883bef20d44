#!/bin/sh
# dist.sh FOLDER
# Builds a tarball that runs where it is unpacked. The programs look in ../lib/isofd first.
set -eu
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
name=isofd-$VERSION-linux-$(uname -m)
root=$work/$name
licences=$root/share/doc/isofd/licences

# These must be the machine's own, since the GPU driver and MPI are built against them.
SYSTEM='^(lib(c|m|dl|rt|pthread|resolv|util|mvec|stdc\+\+|gcc_s)\.so|ld-linux|/)'

# Debian lists a file under /lib or under /usr/lib, whichever the package chose.
package_of() {
    real=$(readlink -f "$1")
    { dpkg-query --search "$real" || dpkg-query --search "${real#/usr}"; } 2>/dev/null |
        sed -n '/^diversion/d; s/[:,].*//p' | head -n 1
}

add_licence() {
    package=$(package_of "$2")
    if [ ! -f "/usr/share/doc/$package/copyright" ]; then
        echo "cannot find the licence of $2 (package: ${package:-none})" >&2
        echo "  hint: run make dist on Debian or Ubuntu, with the libraries from their packages" >&2
        exit 1
    fi
    cp "/usr/share/doc/$package/copyright" "$licences/$package.txt"
    dpkg-query --show --showformat "$1: \${Package}.txt; source \${source:Package} \${Version}\\n" \
        "$package:$(dpkg --print-architecture)" >>"$licences/README"
}

sh tools/packaging/install.sh "$root"
sh tools/packaging/cuda-licence.sh "$licences"
rm "$root/share/isofd/installed-files"
strip --strip-debug "$root/bin/isofd-coord" "$root/bin/isofd-worker"
mkdir -p "$root/lib/isofd" "$licences"
# shellcheck source=/dev/null
echo "The libraries in lib/isofd are unchanged from $(. /etc/os-release && echo "$PRETTY_NAME")." \
    >"$licences/README"

ldd "$root/bin/isofd-coord" "$root/bin/isofd-worker" | awk '$2 == "=>" { print $1, $3 }' |
    grep -Ev "$SYSTEM" | sort -u >"$work/libraries"
while read -r library file; do
    install -m 644 "$file" "$root/lib/isofd/$library"
    add_licence "$library" "$file"
done <"$work/libraries"
# Debian's copyright files refer to these for their full texts.
cp -RL /usr/share/common-licenses "$licences"

mkdir -p "$1"
tar -C "$work" --owner=0 --group=0 --sort=name -czf "$work/archive" "$name"
mv "$work/archive" "$1/$name.tar.gz"
echo "Wrote $1/$name.tar.gz"
