"""Runs, inside the guest, the test module that the kernel's command line names."""

import termios
import unittest

import machine

module = "test_" + machine.boot_argument("test")
suite = unittest.defaultTestLoader.loadTestsFromName(module)
result = unittest.TextTestRunner(verbosity=2, warnings="ignore").run(suite)
failed = len({test.id() for test, _ in result.failures + result.errors})
if failed:
    print(machine.run("journalctl --no-pager --lines 60 -o short-monotonic --unit tqd*"))
termios.tcdrain(1)
machine.tell_host(f"done {max(result.testsRun - failed, 0)} {failed}")
