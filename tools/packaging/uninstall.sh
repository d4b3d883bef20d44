#!/bin/sh
# uninstall.sh FOLDER
# Removes the files that install.sh listed, and those of isofd's own folders that are then empty.
set -eu
root=$1
manifest=$root/share/isofd/installed-files
if [ ! -f "$manifest" ]; then
    echo "isofd is not installed in $root; give the PREFIX and DESTDIR that it was installed with"
    exit 0
fi

while read -r file; do
    rm -f "$root/$file"
done <"$manifest"
rm "$manifest"
find "$root/share/isofd" -path '*/share/isofd/python/*' -name __pycache__ -prune -exec rm -r {} +
for folder in lib/isofd share/isofd share/doc/isofd; do
    [ ! -d "$root/$folder" ] || find "$root/$folder" -type d -empty -delete
done
echo "Removed isofd from $root"
