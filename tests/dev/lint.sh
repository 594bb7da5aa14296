# shellcheck shell=bash
# The linters, one step each. What they accept changes with their versions, so they are always
# those of Debian 12: the host's if it is that release, and otherwise a root's.

add_step lint warnings @libraries
add_step lint format clang-format-14
add_step lint tidy @libraries clang-14 clang-tidy-14
add_step lint shell shellcheck
add_step lint flake8 flake8
add_step lint man mandoc
add_step lint units @libraries systemd

run_lint() {
    if [[ $(host_system) == debian12 ]]; then
        PATH=/usr/bin:$PATH perform_group lint "$@"
    else
        run_in debian12 lint "$@"
    fi
}

# The linters get a process of their own, because left of || a function would ignore set -e.
run_check() {
    local status=0
    (($#)) || ./dev lint || status=1
    perform_group check "$@"
    return "$status"
}

# Lists the project's files whose path matches a regular expression.
sources() {
    find dev .ci debian man proto src systemd tests \
        -regex '.*/\(node_modules\|build\|dist\|__pycache__\|\..*_cache\)' -prune -o -type f -print |
        grep -E "$1" | sort
}

step_warnings() {
    build plain check TESTS=
    build plain tqd-bench tqd-soak
}

step_format() {
    sources '\.(c|cc|cpp|h)$' | xargs clang-format-14 --dry-run --Werror
}

step_tidy() {
    configure_flavour plain
    # shellcheck disable=SC2016
    make_words plain '$(DEFS) -I. -I../src/libtq $(AM_CPPFLAGS) $(LINT_CPPFLAGS)' \
        >build-plain/compile_flags.txt
    # One file a process: the analyser loses track of va_start in every file after its first.
    sources '\.(c|cc|cpp)$' | xargs -P "$(nproc)" -n 1 tests/dev/tidy build-plain
}

step_shell() {
    sources . | grep -v '\.md$' |
        xargs grep -lIE '^(#!.*[/ ](ba)?sh\b|# shellcheck shell=)' | xargs shellcheck -x
}

step_flake8() {
    sources '\.py$' | xargs -r flake8
}

step_man() {
    build plain man/tqd-protocol.7
    sources '^man/.*\.[1-8]$' | xargs mandoc -T lint -W warning build-plain/man/tqd-protocol.7
}

# systemd-analyze wants the programs that units name, so this checks an installed copy.
step_units() {
    local prefix=$PWD/build-plain/installed unit
    rm -rf "$prefix"
    build plain
    build plain install prefix="$prefix"
    for unit in "$prefix"/lib/systemd/{system,user}/* "$prefix"/share/doc/tqd/examples/*.service; do
        PATH=$prefix/bin:$PATH systemd-analyze verify --recursive-errors=no --man=no "$unit"
    done
    systemd-analyze security --offline=true --threshold=15 "$prefix/lib/systemd/system/tqd.service"
}
