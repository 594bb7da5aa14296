import asyncio
from datetime import timedelta

import tqd
from support import DaemonTest, until


class Queues(DaemonTest):
    def test_schedule_many_takes_any_mix_of_jobs(self):
        jobs = [{"data": {"i": i}} for i in range(2500)]
        jobs += [{}, {"name": "named", "data": 2**64}, {"after": None, "at": "2100-01-01"}]
        jobs += [{"max_attempts": 2}, {"after": None, "cron": "@yearly"}]
        jobs += [{"data": "\u00e9" * 120_000}] * 5
        ids = self.client.schedule_many("q", iter(jobs), after=timedelta(hours=1))
        entries = {entry.id: entry for entry in self.client.list("q")}
        self.assertEqual(len(entries), len(jobs))
        for id, job in zip(ids, jobs):
            for field in "data", "name", "cron":
                self.assertEqual(getattr(entries[id], field), job.get(field))
        self.assertEqual(self.client.schedule_many("q", []), [])

    def test_schedule_many_tells_how_far_it_came(self):
        def asynchronously(*args, **kwargs):
            return asyncio.run(tqd.AsyncClient(self.daemon.socket).schedule_many(*args, **kwargs))

        for queue, schedule_many, bad, kind in (
            ("refused", self.client.schedule_many, {"after": "soon"}, tqd.BadRequest),
            ("unsendable", asynchronously, {"data": float("nan")}, ValueError),
        ):
            jobs = (bad if i == 2100 else {"data": i} for i in range(5000))
            with self.assertRaises(kind) as caught:
                schedule_many(queue, jobs, after="1h")
            entries = sorted(self.client.list(queue), key=lambda entry: entry.data)
            self.assertEqual(len(entries), 2048)
            self.assertEqual([entry.id for entry in entries], caught.exception.scheduled)

    def test_configure_unique_and_trigger(self):
        per = timedelta(milliseconds=250)
        settings = self.client.configure("q", paused=True, rate=5, per=per)
        self.assertEqual((settings.paused, settings.rate, settings.per), (True, 5, per))
        id = self.client.schedule("q", after="1h", name="n", unique="1d").id
        self.assertTrue(self.client.schedule("q", after="1h", name="n", unique="1d").kept)
        self.assertIs(self.client.trigger("q", id=id), True)
        self.assertIs(self.client.trigger("q", name="none"), False)
        until(lambda: self.client.stats().queues[0].ready)
        self.assertEqual(self.client.stats().queues[0].settings.per, per)

    def test_history_is_read_across_pages(self):
        self.client.configure("q", history=1000)
        self.due(400)
        self.work(lambda job: setattr(job, "result", "x" * 4000), prefetch=50)
        self.await_empty()
        runs = list(self.client.history("q", outcome="acked"))
        self.assertEqual(len({run.id for run in runs}), 400)
        self.assertGreater(runs[0].ended, runs[-1].ended)

    def test_observe_takes_nothing(self):
        events = self.client.observe("q")
        self.client.schedule("q", after=0, data="x")
        event = next(events)
        self.assertEqual((event.what, event.data), ("expired", "x"))
        self.assertEqual(self.client.stats().queues[0].ready, 1)
        self.daemon.kill()
        self.assertRaises(tqd.Unavailable, list, events)

    def test_async_observe(self):
        async def main():
            async with tqd.AsyncClient(self.daemon.socket) as client:
                with self.assertRaises(tqd.BadRequest):
                    await anext(client.observe(""))
                first = asyncio.ensure_future(anext(client.observe("q")))
                while not first.done():
                    await client.schedule("q", after=0, data="x")
                return first.result().data

        self.assertEqual(asyncio.run(main()), "x")
