#!/bin/sh
# toolchain.sh FOLDER
# Installs conda-forge's compiler and libraries for glibc 2.28, with which the portable packages are
# built. It does nothing where FOLDER was made by this very script.
set -eu
prefix=$1
cmp -s "$0" "$prefix/made-by" && exit 0

if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba, which a package for glibc 2.28 needs." >&2
    exit 1
fi
case $(uname -m) in
x86_64) platform=linux-64 ;;
*) platform=linux-$(uname -m) ;;
esac
echo "Installing a compiler and libraries for glibc 2.28 from conda-forge into $prefix"
rm -rf "$prefix"
# ZeroMQ 4.3.5 brings Kerberos and needs a newer libstdc++. HDF5 has an archive only up to 1.12.
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "sysroot_$platform=2.28" "gcc_impl_$platform=12" "libstdcxx-devel_$platform=12" patchelf \
    zeromq=4.3.4 yaml=0.2 jansson=2.14 xxhash=0.8 hdf5-static=1.12 zlib

# KISS FFT is this machine's own, which needs little of glibc. The link fails if it needs too much.
kissfft=$(readlink -e "$(cc -print-file-name=libkissfft-float.so)")
ln -s "$kissfft" "$prefix/lib/libkissfft-float.so"

# Most licences are only in micromamba's cache, which may be cleaned. GCC installs its own.
for record in "$prefix"/conda-meta/*.json; do
    cached=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)".*/\1/p' "$record")
    {
        sed -n 's/^ *"license": "\(.*\)".*/Licence: \1/p' "$record"
        find "$cached" -type f -regex '.*/\(info\|share\)/\(licenses/\|LICENSE\).*' -exec cat {} +
    } >"${record%.json}.licence"
done
cp "$0" "$prefix/made-by"
