# shellcheck shell=bash
# The steps that run the C suites: as they are, and under the sanitizers.

needs build autoconf automake libtool make gcc libc6-dev pkg-config \
    libjson-c-dev libsqlite3-dev libsystemd-dev tzdata
# All that any C file needs, be it in an optional program, a test or the benchmark.
needs libraries check g++ libev-dev libpq-dev libssl-dev

add_step test suites @libraries jq nodejs python3 python3-jsonschema socat zsh
add_step check asan @suites
add_step check tsan @libraries

run_test() {
    perform_group test "$@"
}

# Counts one test program from Check's closing lines. One that fails without a failed test to
# show for it, or passes without having run any, is a failure too.
tally_suite() {
    local passed failed
    if grep -qsx ':test-result: SKIP' "$1.trs"; then
        note "skip ${1#*/}: $(head -n 1 "$1.log")"
        return
    fi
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

# perform_suites FLAVOUR [PROGRAM...]
perform_suites() {
    local folder=build-$1 suites=("${@:2}") suite status=0
    if (($# > 1)); then
        build "$1" tqd tqctl "${suites[@]}"
    else
        build "$1" check TESTS=
        # shellcheck disable=SC2016
        mapfile -t suites < <(make_words "$1" '$(TESTS)')
    fi
    # The suites spend much of their time waiting for timers, so run more of them than cores.
    make -s -C "$folder" -j$(($(nproc) + 1)) check-TESTS TESTS="${suites[*]}" \
        check_PROGRAMS= || status=$?
    for suite in "${suites[@]}"; do tally_suite "$folder/$suite"; done
    return "$status"
}

step_suites() {
    perform_suites plain
}

step_asan() {
    CK_TIMEOUT_MULTIPLIER=3 UBSAN_OPTIONS=print_stacktrace=1 perform_suites asan
}

# ThreadSanitizer dies at its start where addresses are as random as on Ubuntu 24.04.
step_tsan() {
    LOG_COMPILER='setarch -R' CK_TIMEOUT_MULTIPLIER=3 TSAN_OPTIONS=halt_on_error=1 \
        perform_suites tsan test-libtq
}
