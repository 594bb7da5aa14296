import inspect
import os
import pickle
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import tqd
from support import DaemonTest

HOUR = timedelta(hours=1)
FAR = datetime(2100, 1, 1, 0, 0, 0, 123457, timezone.utc)


class Requests(DaemonTest):
    def test_times_are_pythons_own(self):
        tokyo = ZoneInfo("Asia/Tokyo")
        naive = FAR.astimezone(tokyo).replace(tzinfo=None)
        for when in {"at": FAR}, {"at": FAR.astimezone(tokyo)}, {"at": naive, "tz": tokyo}:
            self.assertEqual(self.client.schedule("q", **when).due, FAR)
        day = self.client.schedule("q", at=date(2100, 1, 1), tz=timezone.utc).due
        self.assertRaises(ValueError, self.client.schedule, "q", at=naive, tz=timezone(HOUR))
        self.assertEqual(day, FAR.replace(microsecond=0))
        for after in HOUR, 3600, 3600.0, "1h":
            before = datetime.now(timezone.utc) - timedelta(seconds=1)
            due = self.client.schedule("q", after=after).due
            self.assertTrue(before < due - HOUR < datetime.now(timezone.utc) + timedelta(seconds=1))
        for after in -HOUR, 1e-7:
            self.assertLess(self.client.schedule("q", after=after).due, before + HOUR / 2)
        self.client.schedule("r", every=HOUR + timedelta(microseconds=1), until=FAR)
        [entry] = self.client.list("r")
        self.assertEqual((entry.every - HOUR).microseconds, 1)
        self.assertEqual((entry.until, entry.cron, entry.attempts), (FAR, None, 0))

    def test_payloads_come_back_equal(self):
        for data in (
            {"to": "ops", "nested": [1, 2.5, None, True, {"": []}], "due_us": 1},
            [2**53 + 1, -2**64 - 1, 10**400, 1e300, 5e-324, 0.1],
            'line\nbreak \u2028 \0 \U0001f600 ,"data":',
            "x" * (256 * 1024 - 2), "\u00e9" * (128 * 1024 - 1), 0, False, "", None,
        ):
            id = self.client.schedule("q", after=HOUR, data=data).id
            [entry] = self.client.list("q", id=id)
            self.assertEqual(repr(entry.data), repr(data))

    def test_what_cannot_be_sent_is_refused_here(self):
        circle = []
        circle.append(circle)
        requests = self.client.stats().requests
        for value in float("nan"), float("inf"), {1: 2}, (1,), {1}, b"a", FAR, "\ud800", circle:
            with self.assertRaises((TypeError, ValueError)):
                self.client.schedule("q", after=0, data={"value": [value]})
        for naive in FAR.replace(tzinfo=None), FAR.date():
            with self.assertRaisesRegex(ValueError, "naive"):
                self.client.schedule("q", at=naive)
        self.assertRaises(TypeError, self.client.schedule, None, after=0)
        self.assertRaises(TypeError, self.client.schedule, "q", evry=1)
        self.assertRaisesRegex(TypeError, "'ann'", self.client.schedule_many, "q", ["ann"], after=0)
        self.assertRaises(ValueError, self.client.schedule_many, "q", [{"queue": "r"}], after=0)
        self.assertEqual(self.client.stats().requests, requests + 1)

    def test_refusals_have_a_type_and_a_code(self):
        with self.assertRaises(tqd.BadRequest) as caught:
            self.client.schedule("q", cron="61 * * * *")
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).code, "bad_request")
        for size in 300_000, 3_000_000:
            self.assertRaises(tqd.TooLarge, self.client.schedule, "q", after=0, data="x" * size)
        self.daemon.restart("--user-memory", "1M")
        with self.assertRaises(tqd.QuotaExceeded):
            while True:
                self.client.schedule("q", after=HOUR, data="x" * 100_000)

    def test_cancel_reschedule_keep_and_restore(self):
        first = self.client.schedule("q", after=HOUR, name="a:1", data=[2**64])
        kept = self.client.schedule("q", after=0, name="a:1", if_exists="keep")
        self.assertEqual((kept.id, kept.kept, first.kept), (first.id, True, False))
        self.assertEqual(self.client.reschedule("q", names={"a:1", "none"}, at=FAR), 1)
        [entry] = self.client.list()
        cancelled = self.client.cancel("q", prefix="a:")
        self.assertEqual((cancelled, cancelled.in_flight), (1, 0))
        self.client.restore(entry.raw, dry_run=True)
        id = self.client.restore(entry).id
        self.assertEqual([each.raw for each in self.client.list("q")], [{**entry.raw, "id": id}])

    def test_a_groups_queue_is_another_queue(self):
        self.client.schedule("q", after=HOUR, gid=os.getgid())
        self.assertEqual(list(self.client.list("q")), [])
        self.assertEqual(next(self.client.list("q", gid=os.getgid())).gid, os.getgid())

    def test_preview_and_stats(self):
        berlin = ZoneInfo("Europe/Berlin")
        times = self.client.preview("30 2 * * *", tz=berlin, start=date(2026, 3, 28), count=2)
        self.assertEqual([time.timestamp() for time in times], [1774661400, 1774746000])
        self.client.schedule("q", after=HOUR)
        stats = self.client.stats()
        self.assertEqual((stats.queues[0].queue, stats.queues[0].pending), ("q", 1))
        self.assertGreater(stats.uptime, stats.lateness.max)
        self.assertIn("memory=Memory(used=", repr(stats))
        self.assertRaises(AttributeError, getattr, stats, "misspelt")

    def test_help_shows_the_parameters(self):
        self.assertEqual(next(iter(inspect.signature(self.client.schedule).parameters)), "queue")
