#!/bin/sh
# libraries.sh
# Prints the name and the file of each library that a package must carry for the built programs.
set -eu

# These must be the machine's own, since the GPU driver and MPI are built against them.
SYSTEM='^(lib(c|m|dl|rt|pthread|resolv|util|mvec|stdc\+\+|gcc_s)\.so|ld-linux|/)'

ldd "$BUILD/bin/isofd-coord" "$BUILD/bin/isofd-worker" | awk '$2 == "=>" { print $1, $3 }' |
    grep -Ev "$SYSTEM" | sort -u
