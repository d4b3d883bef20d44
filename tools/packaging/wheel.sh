#!/bin/sh
# wheel.sh FOLDER FILES
# Builds the wheel around the programs in FILES. auditwheel adds their libraries, and names the wheel
# for the oldest glibc that it runs on.
set -eu
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

sh tools/packaging/libraries.sh >"$work/libraries"
xargs sh tools/packaging/licences.sh "$2/licences" <"$work/libraries"
ISOFD_WHEEL_FILES=$2 hatchling build --target wheel --directory "$work/plain" >"$work/log" 2>&1 ||
    { cat "$work/log" >&2 && exit 1; }
# MPI must be the cluster's own.
auditwheel repair --exclude 'libmpi*' --wheel-dir "$work/whole" "$work"/plain/*.whl \
    >"$work/log" 2>&1 || { cat "$work/log" >&2 && exit 1; }

wheel=$(basename "$work"/whole/*.whl)
mkdir -p "$1"
# So that dist/*.whl names one wheel.
rm -f "$1/isofd-$VERSION"-*.whl
mv "$work/whole/$wheel" "$1"
echo "Wrote $1/$wheel"
