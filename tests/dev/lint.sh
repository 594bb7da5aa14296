# shellcheck shell=bash disable=SC2154 # cores comes from build.sh
# The linters, one step each.

lint_steps=(warnings format tidy analyser shell python examples man units)

run_lint() {
    (($#)) || set -- "${lint_steps[@]}"
    run_steps "$@"
}

# Lists the project's files whose path matches a regular expression.
sources() {
    find dev .ci debian man proto src systemd tests -type f | grep -E "$1" | sort
}

step_warnings() {
    build plain check TESTS=
    build plain tqd-bench tqd-soak
}

step_format() {
    sources '\.(c|cc|cpp|h)$' | xargs clang-format --dry-run --Werror
}

# tidy FILE-PATTERN [OPTION...]
tidy() {
    configure_flavour plain
    # shellcheck disable=SC2016
    make_words plain '$(DEFS) -I. -I../src/libtq $(AM_CPPFLAGS)' >build-plain/compile_flags.txt
    # One file a process: the analyser loses track of va_start in every file after its first.
    sources "$1" | xargs -P "$cores" -n 1 clang-tidy --quiet -p build-plain "${@:2}" 2>&1 |
        sed -E '/^[0-9]+ warnings? generated/d'
}

step_tidy() {
    tidy '\.(c|cc|cpp)$'
}

step_analyser() {
    # The opt-in checks are about style, and the last one asks for C11's Annex K, which glibc lacks.
    tidy '^src/.*\.c$' --checks='-*,clang-analyzer-*,-clang-analyzer-optin.*,
        -clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling'
}

step_shell() {
    sources . | xargs grep -lIE '^(#!.*[/ ](ba)?sh\b|# shellcheck shell=)' | xargs shellcheck -x
}

step_python() {
    sources '\.py$' | xargs -r flake8
}

step_examples() {
    [[ ! -e proto/examples/lint ]] || proto/examples/lint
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
