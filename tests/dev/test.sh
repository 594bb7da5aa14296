# shellcheck shell=bash disable=SC2154 # cores and lint_steps come from build.sh and lint.sh
# The steps that run tests.

run_test() {
    (($#)) || set -- "${lint_steps[@]}" plain asan tsan dist
    run_steps "$@"
}

# Counts one test program from Check's closing lines. One that fails without a failed test to
# show for it, or passes without having run any, is a failure too.
tally_suite() {
    local passed failed
    read -r passed failed < <(awk -F '[:,] *' '
        /^[0-9]+%: Checks: / { passed += $3 - $5 - $7; failed += $5 + $7 }
        END { print passed + 0, failed + 0 }' "$1.log" || echo 0 0)
    if ((failed == 0)) && ! { ((passed)) && grep -qx ':test-result: PASS' "$1.trs"; }; then
        failed=1
    fi
    ((failed == 0)) || tail -n 40 "$1.log" || true
    echo "$1: $passed passed, $failed failed"
    tally "$passed" "$failed"
}

# run_suites FLAVOUR [PROGRAM...]
run_suites() {
    local folder=build-$1 suites=("${@:2}") suite status=0
    if (($# > 1)); then
        build "$1" all
        build "$1" "${suites[@]}"
    else
        build "$1" check TESTS=
        # shellcheck disable=SC2016
        mapfile -t suites < <(make_words "$1" '$(TESTS)')
    fi
    # The suites spend much of their time waiting for timers, so run more of them than cores.
    make -s -C "$folder" -j$((cores + 1)) check-TESTS TESTS="${suites[*]}" \
        check_PROGRAMS= || status=$?
    for suite in "${suites[@]}"; do tally_suite "$folder/$suite"; done
    return "$status"
}

step_plain() {
    run_suites plain
}

step_asan() {
    CK_TIMEOUT_MULTIPLIER=3 UBSAN_OPTIONS=print_stacktrace=1 run_suites asan
}

step_tsan() {
    CK_TIMEOUT_MULTIPLIER=3 TSAN_OPTIONS=halt_on_error=1 run_suites tsan test-libtq
}

# distcheck also runs tests/install/check on what the tarball installs, here outside the checkout.
step_dist() {
    local source=$PWD
    scratch=$(mktemp -d)
    trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
    cd "$scratch" || return
    "$source/configure"
    make -j$((cores + 1)) distcheck VERBOSE=1
}
