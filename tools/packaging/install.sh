#!/bin/sh
# install.sh FOLDER
# Lays out the built programs and their files. Nothing in the tree names FOLDER, so it can be moved.
set -eu
umask 022
root=$1
manifest=$root/share/isofd/installed-files
coord=$BUILD/bin/isofd-coord

# put MODE FILE PLACE
put() {
    echo "$3" >>"$manifest"
    install -D -m "$1" "$2" "$root/$3"
}

# put_output PLACE COMMAND...
put_output() {
    place=$1
    shift
    "$@" >"$work/output"
    put 644 "$work/output" "$place"
}

# put_files FOLDER PLACE TEST...: the files below FOLDER that pass find's TEST
put_files() {
    folder=$1 place=$2
    shift 2
    (cd "$folder" && find . -type f "$@") | sort | while read -r file; do
        put 644 "$folder/$file" "$place/${file#./}"
    done
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$root/share/isofd"
: >"$manifest"

launchers=$(basename --suffix=.sh tools/isofd-*.sh)
for program in isofd-coord isofd-worker $launchers; do
    put 755 "$BUILD/bin/$program" "bin/$program"
done
if [ -d "$BUILD/lib/isofd" ]; then
    put_files "$BUILD/lib/isofd" lib/isofd -name '*.so'
fi
put_files "$BUILD/share/isofd/python" share/isofd/python ! -name '*.pyc'
put_files config/examples share/isofd/examples ! -path './out*/*' ! -size +256k
put_output share/isofd/run-file.schema.json "$coord" --schema

"$coord" --help >"$work/help"
put_output share/man/man1/isofd-coord.1 \
    awk -v version="$VERSION" -f tools/packaging/man.awk "$work/help"
for program in isofd-invert isofd-view isofd-worker; do
    put_output "share/man/man1/$program.1" sed "s/@VERSION@/$VERSION/" "tools/packaging/$program.1"
done
for program in isofd-coord isofd-invert isofd-view; do
    put 644 tools/packaging/completion.bash "share/bash-completion/completions/$program"
done
put 644 README.md share/doc/isofd/README.md
put_files docs share/doc/isofd/docs
