# shellcheck shell=bash
# Runs tests that are shell functions named test_*, each in a folder of its own below $work. A test
# fails at its first command that does. ONLY is a pattern for the names of those to run.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Ends the test as skipped.
skip() {
    echo "$1" >"$work/skipped"
    exit 0
}

# run_tests TITLE
run_tests() {
    local passed=0 failed=0 skipped=0 name status
    for name in $(compgen -A function test_ | grep -E "${ONLY:-.}"); do
        mkdir "$work/$name"
        rm -f "$work/skipped"
        (
            set -ex
            cd "$work/$name"
            "$name"
        ) >"$work/log" 2>&1
        # Not `if (...)`, in which bash would switch -e off.
        status=$?
        if ((status != 0)); then
            failed=$((failed + 1))
            echo "FAILED: $name"
            tail -n 30 "$work/log"
        elif [[ -f $work/skipped ]]; then
            skipped=$((skipped + 1))
            echo "Skipped $name: $(<"$work/skipped")"
        else
            passed=$((passed + 1))
        fi
    done
    echo "$1: $passed passed, $failed failed, $skipped skipped"
    ((failed == 0))
}
