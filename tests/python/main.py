"""Runs the tests, and ends with a line in the form of the C suites', which is what gets counted."""

import os
import sys
import unittest

arguments = sys.argv[1:] or ["discover", "--start-directory", os.path.dirname(__file__)]
result = unittest.main(None, argv=[sys.argv[0], *arguments], exit=False, verbosity=2).result
failed, broken, total = len(result.failures), len(result.errors), result.testsRun
share = 100 * max(total - failed - broken, 0) // total
print(f"{share}%: Checks: {total}, Failures: {failed}, Errors: {broken}")
sys.exit(not result.wasSuccessful())
