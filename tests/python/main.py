"""Runs the tests, and ends with a line in the form of the C suites', which is what gets counted."""

import io
import multiprocessing
import os
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor

# The tests mostly wait, each for a daemon of its own.
PROCESSES = 6


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def run(index):
    result = unittest.TextTestRunner(io.StringIO(), warnings="default").run(tests[index])
    return [[trace for _, trace in problems] for problems in (result.failures, result.errors)]


loader = unittest.defaultTestLoader
names, folder = sys.argv[1:], os.path.dirname(__file__)
tests = list(flatten(loader.loadTestsFromNames(names) if names else loader.discover(folder)))
passed = failed = broken = 0
with ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("fork")) as pool:
    for test, (failures, errors) in zip(tests, pool.map(run, range(len(tests)))):
        print(test.id(), "FAILED" if failures or errors else "ok", *failures, *errors, flush=True)
        passed += not (failures or errors)
        failed += len(failures)
        broken += len(errors)
print(f"{100 * passed // len(tests)}%: Checks: {len(tests)}, Failures: {failed}, Errors: {broken}")
sys.exit(passed < len(tests))
