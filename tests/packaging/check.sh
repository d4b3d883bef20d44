#!/usr/bin/env bash
# Installs and packs the build, and uses each result from outside the checkout.
# shellcheck disable=SC2317 # the tests are called by name
set -u
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

run_make() {
    ${MAKE:-make} -C "$checkout" "$@"
}

runs_a_job_and_draws_it() {
    "$1/bin/isofd-coord" --init >run.yaml
    "$1/bin/isofd-coord" run.yaml --set time.duration=0.1 --set boundary.width=4
    "$1/bin/isofd-view" plot out -o wave.png --dpi 40
    grep -q PNG wave.png
}

test_an_installed_tree_works_after_it_is_moved() {
    run_make install DESTDIR="$PWD/staged here" PREFIX=/opt/isofd
    mv "staged here/opt/isofd" moved
    runs_a_job_and_draws_it "$PWD/moved"
    moved/bin/isofd-coord moved/share/isofd/examples/layered.yaml --check
    grep -q 'json-schema.org' moved/share/isofd/run-file.schema.json
    grep -qF '\-\-resume' moved/share/man/man1/isofd-coord.1
    grep -qF 'run.workers' moved/share/man/man1/isofd-coord.1
}

test_uninstall_removes_what_was_installed_and_nothing_else() {
    run_make install PREFIX="$PWD/tree"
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
}

test_the_tarball_runs_on_its_own_libraries_and_has_their_licences() {
    run_make dist DIST="$PWD"
    mkdir unpacked
    tar -xzf ./*.tar.gz -C unpacked --strip-components=1
    runs_a_job_and_draws_it "$PWD/unpacked"
    ldd unpacked/bin/isofd-{coord,worker} | grep '=>' | grep -v "$PWD/unpacked" >outside
    diff /dev/null <(grep -Ev '^\s*lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so' outside)
    local licences=unpacked/share/doc/isofd/licences library
    for library in unpacked/lib/isofd/*.so.*; do
        [[ -f $licences/$(sed -n "s/^${library##*/}: \(.*\);.*/\1/p" $licences/README) ]]
    done
}

test_a_plain_build_names_the_missing_packages_and_stops() {
    if run_make BUILD="$PWD/build" CPPFLAGS=-nostdinc 2>said; then
        return 1
    fi
    grep 'needs these packages.* libzmq3-dev libyaml-dev' said
}

passed=0 failed=0
for name in $(compgen -A function test_); do
    mkdir "$work/$name"
    (
        set -ex
        cd "$work/$name"
        "$name"
    ) >"$work/log" 2>&1
    # Not `if (...)`, in which bash would switch -e off.
    status=$?
    if ((status == 0)); then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $name"
        tail -n 30 "$work/log"
    fi
done
echo "packaging: $passed passed, $failed failed"
((failed == 0))
