"""Real steps of the wall clock, a real suspend, and a change of the host's zone."""

import calendar
import pathlib
import time

from client import Client
from machine import ALICE, ServiceTest, run, wait_until

HOUR = 3600
NOON = calendar.timegm((2030, 1, 15, 12, 0, 0))


def set_clock(seconds):
    time.clock_settime(time.CLOCK_REALTIME, seconds)


def step_clock(seconds):
    set_clock(time.time() + seconds)


def elapsed():
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Clock(ServiceTest):
    def setUp(self):
        set_clock(NOON)
        super().setUp()
        self.client = Client(ALICE)

    def assert_due_at_elapsed(self, timer, deadline):
        self.assertAlmostEqual(timer["due_us"] / 1e6 - time.time(), deadline - elapsed(), delta=5)

    def test_step_forward_fires_only_wall_clock_timers(self):
        self.client.call("schedule", name="at", at=NOON + HOUR)
        self.client.call("schedule", name="cron", cron="30 13 * * *")
        self.client.call("schedule", name="after", after=HOUR)
        self.client.call("schedule", name="every", every=HOUR)
        deadline = elapsed() + HOUR
        step_clock(2 * HOUR)
        self.assert_has(self.client.event(), name="at", due_us=(NOON + HOUR) * 10**6)
        self.assert_has(self.client.event(), name="cron", due_us=(NOON + 5400) * 10**6)
        timers = self.client.timers()
        self.assertEqual(list(self.client.events), [])
        self.assert_due_at_elapsed(timers["after"], deadline)
        self.assert_due_at_elapsed(timers["every"], deadline)

    def test_step_back_delays_only_wall_clock_timers(self):
        set_clock(NOON)
        self.client.call("schedule", name="at", at=NOON + 8)
        self.client.call("schedule", name="cron", cron="8 0 12 * * *")
        self.client.call("schedule", name="every", every="4s", count=2)
        self.client.call("schedule", name="after", after="10s")
        step_clock(-HOUR)
        self.assertEqual([self.client.event()["name"] for _ in range(3)],
                         ["every", "every", "after"])
        set_clock(NOON + 7)
        for name in "at", "cron":
            self.assert_has(self.client.event(), name=name, due_us=(NOON + 8) * 10**6)
            self.assertGreaterEqual(time.time(), NOON + 8)

    def test_small_step_back_repeats_no_expiry_and_a_large_one_starts_afresh(self):
        self.client.call("schedule", name="daily", cron="0 13 * * *")
        set_clock(NOON + HOUR)
        self.assert_has(self.client.event(), due_us=(NOON + HOUR) * 10**6)
        set_clock(NOON + HOUR - 1)
        self.client.call("schedule", name="marker", after="3s")
        self.assert_has(self.client.event(), name="marker")

        set_clock(NOON - 48 * HOUR)
        wait_until(lambda: self.client.timers()["daily"]["due_us"] == (NOON - 47 * HOUR) * 10**6)

    def test_after_keeps_its_deadline_through_steps_and_restarts(self):
        self.client.call("schedule", name="connection", after=HOUR)
        deadline = elapsed() + HOUR
        self.client.call("schedule", name="durable", after=HOUR, queue="q")
        for step in 5 * HOUR, -10 * HOUR:
            step_clock(step)
            run("systemctl restart tqd")
            self.assert_due_at_elapsed(self.client.timers()["connection"], deadline)
        for step in 20 * HOUR, -40 * HOUR:
            run("systemctl stop tqd.service")
            step_clock(step)
            self.assert_due_at_elapsed(Client(ALICE).timers(queue="q")["durable"], deadline)

    def test_suspend_counts_as_elapsed_time(self):
        self.client.call("subscribe", queue="q")
        self.client.call("schedule", name="after", after="20s")
        self.client.call("schedule", name="at", at=time.time() + 20)
        self.client.call("schedule", name="every", after="15s", every="2s", count=1)
        self.client.call("schedule", name="stale", after="15s", max_late="5s", queue="q")
        awake, start = time.monotonic(), elapsed()
        run("rtcwake --mode mem --seconds 30")
        events = {event["name"]: event for event in (self.client.event() for _ in range(3))}

        self.assertGreater(elapsed() - start, 25)
        self.assertLess(time.monotonic() - awake, 15, "a timer waited for 15 s of time awake")
        self.assertEqual(set(events), {"after", "at", "every"})
        self.assertGreaterEqual(events["every"]["missed"], 4)
        wait_until(lambda: self.client.call("stats")["skipped"] == 1)
        self.assertEqual(list(self.client.events), [])

    def test_reload_follows_the_host_zone(self):
        self.client.call("schedule", name="local", cron="0 23 * * *")
        self.client.call("schedule", name="utc", cron="0 23 * * *", tz="UTC")
        self.assertEqual(self.client.timers()["local"]["due_us"], (NOON + 11 * HOUR) * 10**6)
        self.addCleanup(run, "ln -sf /usr/share/zoneinfo/Etc/UTC /etc/localtime")
        run("timedatectl set-timezone Asia/Tokyo")
        self.assertEqual(pathlib.Path("/etc/localtime").resolve().name, "Tokyo")
        run("systemctl reload tqd")
        wait_until(lambda: self.client.timers()["local"]["due_us"] == (NOON + 2 * HOUR) * 10**6)
        self.assertEqual(self.client.timers()["utc"]["due_us"], (NOON + 11 * HOUR) * 10**6)
