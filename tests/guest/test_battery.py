"""A machine without a battery: it boots with an old time, and the clock is corrected later.

This module runs once for each boot. The note is the boot's number and the true time at the cut.
"""

import calendar
import os
import time
import unittest

from client import Client
from machine import ALICE, boot_argument, cut_power, install_packages, run

HOUR, DAY = 3600, 86400
NOON = calendar.timegm((2030, 9, 15, 12, 0, 0))
FIRST_OF_OCTOBER = calendar.timegm((2030, 10, 1, 3, 0, 0))
BEHIND = [8 * HOUR, 200 * DAY]


class Battery(unittest.TestCase):
    def assert_pending(self, timer, due):
        self.assertEqual(timer["state"], "pending", timer)
        self.assertAlmostEqual(timer["due_us"] / 1e6, due, delta=60, msg=timer)

    def assert_right_deadlines(self):
        timers = Client(ALICE).timers(queue="q")
        self.assertEqual(set(timers), {"after", "every", "at", "cron"})
        for name in "after", "every", "at":
            self.assert_pending(timers[name], NOON + 2 * HOUR)
        self.assert_pending(timers["cron"], FIRST_OF_OCTOBER)
        self.assertEqual(Client().call("stats")["expired"], 0)

    def schedule(self):
        install_packages()
        time.clock_settime(time.CLOCK_REALTIME, NOON)
        client = Client(ALICE)
        client.call("schedule", queue="q", name="after", after="2h")
        client.call("schedule", queue="q", name="every", every="2h")
        client.call("schedule", queue="q", name="at", at=NOON + 2 * HOUR)
        client.call("schedule", queue="q", name="cron", cron="0 3 1 * *", tz="UTC")

    def correct_the_clock(self, true_time, behind):
        """The daemon has loaded its timers by the wrong clock before it is corrected."""
        client = Client(ALICE)
        client.call("ping")
        self.assertAlmostEqual(time.time(), true_time - behind, delta=HOUR)
        client.call("schedule", name="own", after="1h")
        time.clock_settime(time.CLOCK_REALTIME, time.time() + behind)
        self.assert_pending(client.timers()["own"], time.time() + HOUR)

    def test_deadlines_are_right_once_the_clock_is(self):
        boot, true_time = map(int, (boot_argument("note") or "0,0").split(","))
        if boot == 0:
            self.schedule()
        else:
            self.correct_the_clock(true_time, BEHIND[boot - 1])
        self.assert_right_deadlines()
        run("systemctl restart tqd")
        self.assert_right_deadlines()
        if boot < len(BEHIND):
            os.sync()
            cut_power(f"{boot + 1},{time.time():.0f}", time.time() - BEHIND[boot])
