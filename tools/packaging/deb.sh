#!/bin/sh
# deb.sh FOLDER
# Builds the Debian package, for the release of Debian or Ubuntu that this machine runs.
set -eu
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/isofd
architecture=$(dpkg --print-architecture)

sh tools/packaging/install.sh "$root/usr"
sh tools/packaging/licences.sh "$root/usr/share/doc/isofd/licences"
rm "$root/usr/share/isofd/installed-files"
gzip -9n "$root"/usr/share/man/man1/*
plugins=$(cd "$work" && find debian -name '*.so')
strip --strip-unneeded "$root/usr/bin/isofd-coord" "$root/usr/bin/isofd-worker"

# The packages that hold the libraries which these files need.
needs() {
    printf 'Source: isofd\n\nPackage: isofd\nArchitecture: any\n' >"$work/debian/control"
    (cd "$work" && dpkg-shlibdeps -O "$@" >needs 2>log) || { cat "$work/log" >&2 && exit 1; }
    sed 's/^shlibs:Depends=//' "$work/needs"
}
mkdir "$root/DEBIAN"
libraries=$(needs debian/isofd/usr/bin/isofd-coord debian/isofd/usr/bin/isofd-worker)
# MPI is loaded only under mpirun, so a single machine need not have it.
# shellcheck disable=SC2086 # one argument for each plugin
mpi=${plugins:+openmpi-bin, $(needs $plugins | sed 's/libc6 ([^)]*), //'), }

cat >"$root/DEBIAN/control" <<END
Package: isofd
Version: $VERSION
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-isofd maintainers} <${DEBEMAIL:-isofd@localhost.invalid}>
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: $libraries, python3 (>= 3.9), python3-numpy, python3-scipy, python3-matplotlib
Recommends: python3-xarray, python3-tqdm, python3-segyio
Suggests: ${mpi}ffmpeg, python3-torch
Section: science
Priority: optional
Description: seismic wave modelling and imaging on GPUs or CPU cores
 Solves the acoustic wave equation in 2D and 3D by finite differences, and
 writes shot gathers and slices of the field. isofd-coord runs a job,
 isofd-invert fits a model to recorded data, and isofd-view draws the results.
END
(cd "$root" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)

mkdir -p "$1"
package=$1/isofd_${VERSION}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "Wrote $package"
