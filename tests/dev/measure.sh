# shellcheck shell=bash
# The commands that run for as long as they are told to: the benchmark, the fuzzers and the soak.

needs bench @libraries beanstalkd redis-server redis-tools
needs fuzz @libraries clang libclang-rt-dev

run_bench() {
    if declare -F "bench_${1:-}" >/dev/null; then
        install_for build "$1"
        "bench_$1" "${@:2}"
        return
    fi
    install_for build bench
    build release all
    build release tqd-bench
    exec build-release/tqd-bench "$@"
}

run_fuzz() {
    install_for build fuzz
    exec tests/fuzz/run "$@"
}

run_soak() {
    install_for build libraries
    build release tqd tqd-soak
    exec build-release/tqd-soak "$@"
}
