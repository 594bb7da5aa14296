"""Crontabs on a machine that is off from 12:00 to 12:20. This module runs once for each boot."""

import os
import unittest

from machine import ALICE, BOB, boot_argument, cut_power, install_packages, run, wait_until
from test_cron import ALICE_HOME, BOB_HOME, NOON, history, install, lines, set_clock


class Reboot(unittest.TestCase):
    def prepare(self):
        install_packages()
        set_clock(NOON)
        install("@reboot echo up >> boots\n10 12 * * * echo ran >> missed\n", ALICE)
        install("5,10 12 * * * echo ran >> missed\n", BOB, "--catch-up")
        run("systemctl enable --now tqd-runner@alice tqd-runner@bob")
        self.restart_runner()
        self.assertEqual(lines(ALICE_HOME / "boots"), [])
        os.sync()

    def restart_runner(self):
        run("systemctl restart tqd-runner@alice")
        (ALICE_HOME / "started").unlink(missing_ok=True)
        run(f"tqctl run --after 1s -- touch {ALICE_HOME}/started", ALICE)
        wait_until((ALICE_HOME / "started").exists)

    def test_reboot_lines_run_once_and_missed_runs_only_with_catch_up(self):
        if not boot_argument("note"):
            self.prepare()
            cut_power("second", NOON + 1200)
        wait_until(lambda: lines(ALICE_HOME / "boots") and lines(BOB_HOME / "missed"))
        wait_until(lambda: any(each["outcome"] == "skipped" for each in history(ALICE)))
        self.restart_runner()
        self.assertEqual(lines(ALICE_HOME / "boots"), ["up"])
        self.assertEqual(lines(ALICE_HOME / "missed"), [])
        self.assertEqual(lines(BOB_HOME / "missed"), ["ran"])
