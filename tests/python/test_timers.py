import asyncio
import threading
from datetime import datetime, timedelta, timezone

import tqd
from support import DaemonTest, until


class Timers(DaemonTest):
    def test_timers_can_be_moved_replaced_and_cancelled(self):
        calls = []
        moved = self.client.timer(calls.append, after="1h", data="moved")
        replaced = self.client.timer(calls.append, after="1h", name="n", data="replaced")
        cancelled = self.client.timer(calls.append, after="1h", data="cancelled")
        cancelled.cancel()
        self.client.timer(calls.append, after=0.001, name="n", data="replacement")
        results = [timer.reschedule(after=0.002) for timer in (replaced, cancelled, moved)]
        self.assertEqual(results, [False, False, True])
        until(lambda: len(calls) == 2)
        self.assertEqual([call.data for call in calls], ["replacement", "moved"])
        self.assertEqual(self.client.stats().timers, 0)
        self.assertRaises(tqd.BadRequest, self.client.timer, print, after="soon")

    def test_a_callback_may_use_the_client_and_close_ends_timers(self):
        timers = []
        self.client.timer(lambda _: timers.append(self.client.timer(print, after="1h")), after=0)
        until(lambda: timers)
        self.client.close()
        until(lambda: self.client.stats().timers == 0)
        self.assertFalse(timers[0].reschedule(after=0))

    def test_timers_outlive_a_kill(self):
        ticks, once = [], []
        at = datetime.now(timezone.utc) + timedelta(seconds=0.4)
        self.client.timer(once.append, at=at)
        self.client.timer(ticks.append, every="50ms", count=8)
        until(lambda: ticks)
        self.daemon.restart()
        until(lambda: ticks[-1].last and once)
        self.assertLessEqual(len(ticks), 8)
        for earlier, later in zip(ticks, ticks[1:]):
            periods = (later.due - earlier.due) / timedelta(milliseconds=50)
            self.assertEqual(round(periods), later.missed + 1)
        self.assertEqual([expiry.due for expiry in once], [at])

    def test_expiries_during_a_slow_callback_become_one(self):
        ticks, go_on = [], threading.Event()

        def slow(tick):
            ticks.append(tick)
            if len(ticks) == 1:
                go_on.wait()
                raise ValueError

        with self.assertLogs("tqd", "ERROR"):
            self.client.timer(slow, every=0.001, count=30)
            until(lambda: self.client.stats().timers == 0)
            self.client.timer(print, after="1h")  # its reply follows the last event
            go_on.set()
            until(lambda: ticks and ticks[-1].last)
        self.assertEqual(len(ticks), 2)
        self.assertGreaterEqual(ticks[1].missed, 28)

    def test_async_callbacks_run_on_the_loop(self):
        async def main():
            calls = asyncio.Queue()
            async with tqd.AsyncClient(self.daemon.socket) as client:
                await client.timer(calls.put_nowait, after=0, data="plain")
                timer = await client.timer(calls.put, after="1h", data="async")
                self.assertTrue(await timer.reschedule(after=0))
                return [(await calls.get()).data for _ in range(2)]

        self.assertEqual(asyncio.run(main()), ["plain", "async"])
