#!/bin/sh
# dist.sh FOLDER
# Builds a tarball that runs where it is unpacked. The programs look in ../lib/isofd first.
set -eu
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
name=isofd-$VERSION-linux-$(uname -m)
root=$work/$name

sh tools/packaging/install.sh "$root"
rm "$root/share/isofd/installed-files"
strip --strip-debug "$root/bin/isofd-coord" "$root/bin/isofd-worker"
if [ -n "$PORTABLE_TOOLS" ]; then
    # shellcheck disable=SC2016 # the loader expands it
    "$PORTABLE_TOOLS/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../lib/isofd' \
        "$root/bin/isofd-coord" "$root/bin/isofd-worker"
fi

sh tools/packaging/libraries.sh >"$work/libraries"
while read -r library file; do
    install -D -m 644 "$file" "$root/lib/isofd/$library"
done <"$work/libraries"
xargs sh tools/packaging/licences.sh "$root/share/doc/isofd/licences" <"$work/libraries"

glibc=$(objdump -T "$root/bin/isofd-coord" "$root/bin/isofd-worker" "$root"/lib/isofd/* |
    sed -n 's/.*GLIBC_\([0-9.]*\).*/\1/p' | sort -V | tail -n 1)
mkdir -p "$1"
tar -C "$work" --owner=0 --group=0 --sort=name -czf "$work/archive" "$name"
mv "$work/archive" "$1/$name.tar.gz"
echo "Wrote $1/$name.tar.gz, which needs glibc $glibc or later"
