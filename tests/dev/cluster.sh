# shellcheck shell=bash
# Clusters on a private PostgreSQL. The quick tests run with the suites.

needs suites postgresql openssl

add_step check faults @libraries python3 postgresql pgbouncer iproute2 libfaketime
step_faults() {
    build plain tqd tqctl tqd-cluster
    local checks failures errors
    TQD_BUILD_DIR=build-plain tests/cluster/run test_faults | tee build-plain/faults.log || true
    IFS=' ,' read -r _ _ checks _ failures _ errors < <(grep '%: Checks: ' build-plain/faults.log)
    tally $((checks - failures - errors)) $((failures + errors))
    ((failures + errors == 0))
}

add_step demo cluster @libraries python3 postgresql
demo_cluster() {
    build plain tqd tqctl tqd-cluster
    TQD_BUILD_DIR=build-plain python3 -B tests/cluster/demo.py
}

add_step bench cluster @libraries python3 postgresql nodejs node-typescript npm
bench_cluster() {
    local scripts=build-release/cluster-bench
    node -e 'if (parseInt(process.versions.node) < 22) process.exit(1)' ||
        echo "graphile-worker and pg-boss ask for Node 22; put one first in PATH if they fail." >&2
    build release tqd tqd-cluster tqd-delay
    tests/node/install-tools tests/cluster/bench "$scripts"
    tests/node/stage "$scripts"
    cp tests/cluster/bench/*.mjs tests/node/bench/{measure,tqd}.mjs "$scripts"
    TQD_BUILD_DIR=build-release python3 -B tests/cluster/benchmark.py "$@"
}
