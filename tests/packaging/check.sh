#!/usr/bin/env bash
# Installs and packs the build, and uses each result from outside the checkout.
# `make test-packaging ONLY=tarball` runs the tests whose names match.
# shellcheck disable=SC2317 # the tests are called by name
set -u
checkout=$PWD
build=$ISOFD_BUILD
# shellcheck source=tests/support/runner.sh
source tests/support/runner.sh

run_make() {
    ${MAKE:-make} -C "$checkout" "$@"
}

runs_a_job_and_draws_it() {
    "$1/bin/isofd-coord" --init >run.yaml
    "$1/bin/isofd-coord" run.yaml --set time.duration=0.1 --set boundary.width=4
    "$1/bin/isofd-view" plot out -o wave.png --dpi 40
    grep -q PNG wave.png
    cat >small.yaml <<END
grid: {shape: [30, 20], spacing: 10}
model: {velocity: 2000}
time: {duration: 0.3}
source: {position: [50, 50], wavelet: {frequency: 15}}
receivers: [[250, 50]]
END
    "$1/bin/isofd-coord" small.yaml --overwrite --set model.velocity=2100 --set output.directory=data
    "$1/bin/isofd-invert" small.yaml --overwrite --set observed.file=data \
        --set output.directory=inverted --set inversion.iterations=1
    [[ -s inverted/velocity.npy && -s inverted/report.html ]]
}

# finds_its_program PYTHON TREE: the package that PYTHON imports starts the program within TREE
finds_its_program() {
    local program
    program=$("$1" -B -c 'import isofd._programs as p, isofd_view; print(p.find_program())')
    [[ $program == "$2"/* ]]
    "$program" --version
}

# The Python of the viewer's launcher has NumPy, which the packages need.
tree_has_the_python_package() {
    local python=python3
    python3 -c 'import numpy, matplotlib' || python=/usr/bin/python3
    PYTHONPATH=$1/share/isofd/python finds_its_program $python "$1"
}

test_an_installed_tree_works_after_it_is_moved() {
    run_make install DESTDIR="$PWD/staged here" PREFIX=/opt/isofd
    mv "staged here/opt/isofd" moved
    runs_a_job_and_draws_it "$PWD/moved"
    tree_has_the_python_package "$PWD/moved"
    moved/bin/isofd-coord moved/share/isofd/examples/layered.yaml --check
    grep -q 'json-schema.org' moved/share/isofd/run-file.schema.json
    grep -qF '\-\-resume' moved/share/man/man1/isofd-coord.1
    grep -qF 'run.workers' moved/share/man/man1/isofd-coord.1
}

test_uninstall_removes_what_was_installed_and_nothing_else() {
    run_make install PREFIX="$PWD/tree"
    python3 -m compileall -q tree/share/isofd/python
    touch tree/bin/other tree/share/isofd/examples/mine.yaml
    run_make uninstall PREFIX="$PWD/tree"
    diff <(find tree -type f | sort) <(printf 'tree/%s\n' bin/other share/isofd/examples/mine.yaml)
}

test_completion_offers_options_and_keys() {
    run_make install PREFIX="$PWD/tree"
    # shellcheck source=tools/packaging/completion.bash
    source tree/share/bash-completion/completions/isofd-coord
    _isofd_coord tree/bin/isofd-coord --res run.yaml
    [[ ${COMPREPLY[*]} == --resume ]]
    _isofd_coord tree/bin/isofd-coord run.wor --set || true
    [[ ${COMPREPLY[*]} == run.workers= ]]
}

test_the_debian_package_names_its_libraries_and_runs() {
    run_make deb DIST="$PWD"
    dpkg-deb --field ./*.deb Depends | grep libzmq | grep -v libopenmpi
    dpkg-deb --extract ./*.deb unpacked
    runs_a_job_and_draws_it "$PWD/unpacked/usr"
    tree_has_the_python_package "$PWD/unpacked/usr"
}

unpack_tarball() {
    run_make dist DIST="$PWD" "$@" >said
    mkdir unpacked
    tar -xzf ./*.tar.gz -C unpacked --strip-components=1
}

# Of the libraries that these programs load, only the system's own lie outside the working folder.
carries_its_libraries() {
    ldd "$@" | grep '=>' | grep -v "=> $PWD/" >outside
    diff /dev/null <(grep -Ev "^\s*lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s${ALSO:-})\.so" outside)
}

tarball_is_whole() {
    runs_a_job_and_draws_it "$PWD/unpacked"
    tree_has_the_python_package "$PWD/unpacked"
    carries_its_libraries unpacked/bin/isofd-{coord,worker}
    local licences=unpacked/share/doc/isofd/licences library
    for library in unpacked/lib/isofd/*.so.*; do
        [[ -s $licences/$(sed -n "s/^${library##*/}: \(.*\);.*/\1/p" $licences/README) ]]
    done
}

# newest_version GLIBC FILE...: the newest of those symbol versions that the files need
newest_version() {
    objdump -p "${@:2}" | sed -n "s/.* $1_\([0-9.]*\)$/\1/p" | sort -V | tail -n 1
}

# Rocky Linux 8 has these.
needs_no_more_than_glibc_2_28() {
    local limit
    for limit in GLIBC=2.28 GLIBCXX=3.4.25 CXXABI=1.3.11 GCC=7.0.0; do
        printf '%s\n' "$(newest_version "${limit%=*}" "$@")" "${limit#*=}" | sort -CV
    done
}

# Runs two workers from this bin folder, with glibc 2.28's loader and none of this machine's
# libraries, and compares their results with those of the build.
runs_on_glibc_2_28() {
    local tools=$build/toolchain glibc loader program
    glibc=$(echo "$tools"/*/sysroot/lib64)
    loader=$glibc/ld-2.28.so
    mkdir system
    cp "$tools"/lib/lib{stdc++.so.6,gcc_s.so.1,z.so.1} system
    for program in "$1"/isofd-{coord,worker}; do
        "$tools/bin/patchelf" --set-interpreter "$loader" "$program"
        LD_LIBRARY_PATH=$glibc:$PWD/system "$loader" --list "$program" >loaded
        diff /dev/null <(grep '=>' loaded | grep -vF -e "=> $glibc/" -e "=> $PWD/")
    done
    "$build/bin/isofd-coord" --init >old.yaml
    local job=(old.yaml --set time.duration=0.2 --set boundary.width=4 --set run.backend=cpu
        --set run.workers=2)
    LD_LIBRARY_PATH=$glibc:$PWD/system "$1/isofd-coord" "${job[@]}" --set output.directory=old
    "$build/bin/isofd-coord" "${job[@]}" --set output.directory=new
    "$build/bin/isofd-view" diff old new --tolerance 1e-6
}

test_the_tarball_is_whole_and_runs_on_glibc_2_28() {
    command -v micromamba || skip "micromamba is not installed"
    unpack_tarball
    tarball_is_whole
    needs_no_more_than_glibc_2_28 unpacked/bin/isofd-{coord,worker} unpacked/lib/isofd/*
    diff /dev/null <(objdump -p unpacked/bin/isofd-{coord,worker} | grep "PATH.*$build")
    runs_on_glibc_2_28 "$PWD/unpacked/bin"
    (($(stat -c %s ./*.tar.gz) < 20000000))
}

test_a_tarball_of_this_machines_build_is_whole_and_names_its_glibc() {
    unpack_tarball PORTABLE=0
    tarball_is_whole
    grep -F "needs glibc $(newest_version GLIBC unpacked/bin/isofd-{coord,worker} unpacked/lib/isofd/*) " said
}

pip() {
    venv/bin/pip --quiet --disable-pip-version-check "$@"
}

# A repository of the checkout as it is now, committed or not.
make_repository() {
    git init -q repository
    git -C "$checkout" ls-files -z --cached --others --exclude-standard |
        tar -C "$checkout" --null --ignore-failed-read -T - -cf - | tar -C repository -xf -
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.invalid \
        commit -q --no-gpg-sign -m test
}

venv_works() {
    rm -rf out wave.png
    runs_a_job_and_draws_it "$PWD/venv"
    finds_its_program venv/bin/python "$PWD/venv"
}

# One test, since filling a virtual environment is most of its time.
test_pip_installs_the_wheel_the_viewer_and_a_git_url() {
    git -C "$checkout" rev-parse || skip "this is not a git checkout"
    unset PYTHONPATH
    run_make wheel DIST="$PWD"
    make_repository
    python3 -m venv venv || /usr/bin/python3 -m venv venv
    pip install --no-compile ./*.whl
    venv_works
    venv/bin/isofd-view plot run.yaml -o preview.png --dpi 40

    pip install ./repository/tools
    venv_works
    pip install --force-reinstall --no-deps ./*.whl
    venv_works

    local site
    site=$(echo "$PWD"/venv/lib/python*/site-packages)
    ALSO='|z' carries_its_libraries "$site"/isofd_bin/bin/* # manylinux takes zlib for granted
    [[ -s $site/isofd_bin/licences/README ]]
    if command -v micromamba; then
        needs_no_more_than_glibc_2_28 "$site"/isofd_bin/bin/* "$site"/isofd.libs/*
        runs_on_glibc_2_28 "$site/isofd_bin/bin"
    fi

    pip uninstall --yes isofd isofd-view
    unset MAKEFLAGS MAKELEVEL
    if CPPFLAGS=-nostdinc pip install "git+file://$PWD/repository" 2>said; then
        return 1
    fi
    grep 'apt-get install.* libzmq3-dev libyaml-dev' said
    CUDA=0 CFLAGS=-O0 pip install "git+file://$PWD/repository"
    venv_works
}

# fake_toolkit RELEASE LIB ARCHITECTURE...: enough of one for make to choose, but not to compile
fake_toolkit() {
    unset MAKEFLAGS MAKELEVEL CUDA CUDA_ARCHS
    mkdir -p cuda/bin "cuda/$2"
    touch "cuda/$2/libcudart_static.a"
    cat >cuda/bin/nvcc <<END
#!/bin/sh
case \$1 in
--version) echo "Cuda compilation tools, release $1, V$1.1" ;;
--list-gpu-arch) printf 'compute_%s\n' ${*:3} ;;
--dryrun) echo '#$ TOP=$PWD/cuda/bin/..' >&2 ;;
esac
END
    chmod +x cuda/bin/nvcc
}

test_with_too_old_a_toolkit_the_build_is_for_the_cpu_and_says_so() {
    fake_toolkit 11.5 lib64 70 75 80
    PATH=$PWD/cuda/bin:$PATH run_make info >said
    grep 'is CUDA 11.5, .* needs CUDA 11.7 or later. This build is for the CPU alone' said
    grep 'CUDA: left out' said
    if run_make info NVCC="$PWD/cuda/bin/nvcc" CUDA=1 2>said; then
        return 1
    fi
    grep 'needs CUDA 11.7' said
}

test_a_toolkit_gives_volta_code_and_its_own_runtime_also_behind_a_wrapper() {
    fake_toolkit 12.10 lib 60 70 75 80 86 90
    printf '#!/bin/sh\nexec %s "$@"\n' "$PWD/cuda/bin/nvcc" >wrapper
    chmod +x wrapper
    local nvcc
    for nvcc in cuda/bin/nvcc wrapper; do
        run_make --dry-run NVCC="$PWD/$nvcc" BUILD="$PWD/build" "$PWD/build/bin/isofd-worker" >said
        grep -q 'code=sm_70' said
        grep -q 'hopper_two_steps' said
        grep -q " $PWD/cuda/bin/../lib/libcudart_static.a .*isofd-worker$" said
    done
}

test_a_plain_build_names_the_missing_packages_and_stops() {
    if run_make BUILD="$PWD/build" CPPFLAGS=-nostdinc 2>said; then
        return 1
    fi
    grep 'needs these packages.* libzmq3-dev libyaml-dev' said
}

run_tests packaging
