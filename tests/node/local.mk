TESTS += tests/node/run
EXTRA_DIST += tests/node
