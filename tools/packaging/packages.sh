#!/bin/sh
# packages.sh name|install GROUP...
# Names, or installs, the Debian packages of these groups that the machine lacks. It looks for what
# a package provides, so that the same thing from another source counts too.
set -eu

#  group  package             what to look for
table() {
    cat <<END
    build  make                command make
    build  gcc                 command ${CC:-cc}
    build  libc6-dev           header  stdio.h
    build  libzmq3-dev         header  zmq.h
    build  libyaml-dev         header  yaml.h
    build  libjansson-dev      header  jansson.h
    build  libxxhash-dev       header  xxhash.h
    build  libkissfft-dev      header  kiss_fftr.h
    build  libhdf5-dev         header  hdf5.h
    build  zlib1g-dev          header  zlib.h
    cuda   g++                 command g++
    view   python3-numpy       module  numpy
    view   python3-matplotlib  module  numpy matplotlib
    test   libcriterion-dev    header  criterion/criterion.h
    extra  python3-xarray      module  numpy matplotlib xarray
    extra  python3-pytest      module  numpy matplotlib xarray pytest
    extra  python3-segyio      module  numpy matplotlib xarray pytest segyio
    extra  python3-tqdm        module  numpy matplotlib xarray pytest tqdm
    extra  python3-scipy       module  numpy matplotlib xarray pytest scipy
    extra  python3-torch       module  numpy matplotlib xarray pytest torch
    extra  python3-pip         module  numpy matplotlib xarray pytest pip
    extra  python3-setuptools  module  numpy matplotlib xarray pytest setuptools
    extra  python3-wheel       module  numpy matplotlib xarray pytest wheel
    extra  universal-ctags     command ctags-universal
    extra  openmpi-bin         command mpirun
    extra  libopenmpi-dev      mpi
    fuzz   clang               command clang
    fuzz   libclang-rt-dev     fuzzer
    lint   clang-format        command clang-format
    lint   clang-tidy          command clang-tidy
    lint   libomp-dev          openmp
    lint   shellcheck          command shellcheck
    venv   python3-venv        module  ensurepip
    deb    dpkg-dev            command dpkg-shlibdeps
    slurm  slurmctld           command /usr/sbin/slurmctld
    slurm  slurmd              command /usr/sbin/slurmd
    slurm  slurm-client        command srun
    slurm  munge               command /usr/sbin/munged
    ci     chromium            command chromium
    ci     ffmpeg              command ffprobe
END
}

has_command() {
    command -v "$1"
}

# shellcheck disable=SC2086 # CC and CPPFLAGS may hold several words
has_header() {
    echo "#include <$1>" |
        ${CC:-cc} ${CPPFLAGS:-} -idirafter /usr/include/kissfft -idirafter /usr/include/hdf5/serial \
            -E -x c -
}

# The modules must be in one Python: either of the two that the viewer's launcher tries.
has_module() {
    look='import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
    python3 -c "$look" "$@" || /usr/bin/python3 -c "$look" "$@"
}

has_mpi() {
    echo '#include <mpi.h>' | mpicc -E -x c -
}

has_fuzzer() {
    find "$(clang -print-resource-dir)/lib/" -name 'libclang_rt.fuzzer*' | grep .
}

has_openmp() {
    find /usr/lib/llvm-*/lib/clang -name omp.h | grep .
}

missing_packages() {
    table | while read -r group package kind names; do
        # shellcheck disable=SC2086 # one argument for each name
        case " $* " in
        *" $group "*) "has_$kind" $names </dev/null >/dev/null 2>&1 || printf ' %s' "$package" ;;
        esac
    done
}

refuse() {
    echo "isofd needs these packages, as Debian and Ubuntu name them:$missing" >&2
    echo "  hint: $1" >&2
    exit 1
}

action=$1
shift
missing=$(missing_packages "$@")
[ -n "$missing" ] || exit 0

command -v apt-get >/dev/null || refuse "install their counterparts; see docs/installing.md"
if [ "$action" = name ] || [ "${INSTALL_PACKAGES:-1}" = 0 ]; then
    refuse "sudo apt-get install$missing"
fi
sudo=
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || refuse "there is no sudo here; as root: apt-get install$missing"
    sudo=sudo
fi

echo "Installing missing packages with ${sudo:+sudo }apt-get:$missing"
apt_get() {
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}
# One broken third-party source fails the update, and need not stop the installation.
apt_get update || echo "apt-get update failed; going on with the package lists at hand" >&2
# shellcheck disable=SC2086 # one argument for each package
apt_get install -y --no-install-recommends $missing ||
    refuse "apt-get could not install them, for the reason above"
