TESTS += tests/python/run
EXTRA_DIST += tests/python
