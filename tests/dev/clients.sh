# shellcheck shell=bash
# The Python and Node packages. Their suites are among Automake's TESTS.

needs suites python3 nodejs node-typescript
needs bench python3-rq python3-hiredis nodejs node-typescript npm

add_step lint mypy mypy
step_mypy() {
    MYPYPATH=src/python mypy --strict --python-version 3.10 --cache-dir build-mypy \
        src/python/tqd tests/python/typed.py
}

# The package asks for Node 20, but its tools and its tarball also work with Debian 12's Node 18.
need_node_18() {
    node -e 'if (parseInt(process.versions.node) < 18) process.exit(1)' ||
        skip "it needs Node 18 or later"
}

add_step check eslint nodejs npm
step_eslint() {
    need_node_18
    tests/node/lint
}

add_step check tarball nodejs npm
step_tarball() {
    need_node_18
    build plain tqd
    TQD=$PWD/build-plain/tqd tests/node/package
}

add_step check wheel flit git python3-pip
step_wheel() {
    build plain tqd
    TQD=$PWD/build-plain/tqd tests/python/package
}
