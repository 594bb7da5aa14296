import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import tqd
from support import PATIENCE, DaemonTest, until


class Work(DaemonTest):
    def test_jobs_run_once_each_as_many_at_a_time_as_allowed(self):
        done, together, slots = [], threading.Barrier(4), threading.Semaphore(4)

        def handle(job):
            assert slots.acquire(blocking=False)
            together.wait(PATIENCE)
            done.append(job.data)
            slots.release()

        self.due(200)
        self.work(handle, concurrency=4, prefetch=20)
        self.await_empty()
        self.assertEqual((sorted(done), self.client.stats().retried), (list(range(200)), 0))

    def test_each_way_in_which_a_handler_ends(self):
        errors = {
            "raises": OSError("no\nroom \udc80"),
            "long": ValueError("x" * 1_000_000),
            "gives up": tqd.GiveUp("no such user"),
            "retries": tqd.Retry("busy", after="1h"),
            "later": tqd.Later(0.005),
        }

        def handle(job):
            if job.name in errors:
                raise errors.pop(job.name)
            job.result = f"attempt {job.attempt}"

        self.client.configure("q", backoff=0.001)
        self.client.schedule_many("q", [{"name": name} for name in errors], after=0)
        with self.assertLogs("tqd", "ERROR") as logs:
            self.work(handle)
            until(lambda: self.client.stats().acked == 3)
        self.assertEqual(len(logs.records), 2)
        first, second = self.runs("raises")
        self.assertRegex(first.reason, "^OSError: no room")
        self.assertRegex(first.result, r"(?s)^Traceback.*test_work.py.*in handle")
        self.assertEqual((first.outcome, second.result), ("retried", "attempt 2"))
        self.assertEqual(self.outcomes("long"), ["retried", "acked"])
        self.assertEqual([run.result for run in self.runs("later")], ["attempt 1"])
        left = sorted((entry.state, entry.reason) for entry in self.client.list("q"))
        self.assertEqual(left, [("failed", "no such user"), ("pending", "busy")])

    def test_a_chain_is_scheduled_with_success_only(self):
        errors = {"raises": KeyError(), "bad delay": tqd.Later("soon"), "odd": tqd.Later(object())}

        def handle(job):
            job.chain("next", after="1h", data=job.name)
            if job.name == "refused":
                job.chain("next", after="soon")
            if job.name in errors:
                raise errors[job.name]

        names = ["good", "refused", *errors]
        self.client.schedule_many("q", [{"name": name} for name in names], after=0, max_attempts=1)
        self.work(handle)
        until(lambda: self.client.stats().failed == 4)
        self.assertEqual([entry.data for entry in self.client.list("next")], ["good"])
        self.assertIn("BadRequest", self.runs("refused")[0].reason)

    def test_a_coroutine_from_the_handler_is_run(self):
        async def handle(job):
            job.result = await asyncio.sleep(0, "ran")

        self.due(1)
        self.work(lambda job: handle(job))
        self.await_empty()
        self.assertEqual(self.runs()[0].result, "ran")

    def test_a_kill_of_the_daemon_makes_no_job_run_again(self):
        started, gates = [], [threading.Event() for _ in range(3)]

        def handle(job):
            started.append(job.data)
            job.chain("next", after="1h")
            gates[job.data].wait(PATIENCE)

        self.due(3)
        self.work(handle, concurrency=2, prefetch=3)
        self.await_leased(3)
        until(lambda: len(started) == 2)
        self.daemon.kill()
        gates[0].set()  # one ends while the daemon is away, one after, and one has not begun
        self.daemon.start()
        gates[2].set()
        until(lambda: len(list(self.client.list("next"))) == 2)
        gates[1].set()
        self.await_empty()
        self.assertEqual((sorted(started), len(list(self.client.list("next")))), ([0, 1, 2], 3))

    def test_kills_under_load_lose_no_job_and_double_no_chain(self):
        calls = []

        def handle(job):
            calls.append(job.data)
            time.sleep(0.001)
            job.chain("next", after="1h", data=job.data)

        self.due(600)
        self.work(handle, concurrency=4)
        for goal in 100, 300:
            until(lambda: len(calls) > goal)
            self.daemon.restart()
        self.await_empty()
        self.assertEqual(sorted(entry.data for entry in self.client.list("next")), [*range(600)])

    def test_a_job_that_cannot_be_reclaimed_is_told(self):
        jobs = []
        self.client.schedule("q", after=0, durable=False)
        self.work(lambda job: jobs.append(job) or until(lambda: job.lost))
        until(lambda: jobs)
        self.assertFalse(jobs[0].lost)
        self.daemon.restart()
        until(lambda: jobs[0].lost)

    def test_stopping_ends_running_jobs_and_hands_back_the_rest(self):
        started, go_on = threading.Event(), threading.Event()
        self.due(50)
        stop = self.work(lambda job: started.set() or go_on.wait(PATIENCE), prefetch=5)
        started.wait(PATIENCE)
        self.await_leased(5)
        worker = stop()
        self.await_leased(1)
        go_on.set()
        worker.result(PATIENCE)
        left = [(entry.state, entry.attempts) for entry in self.client.list("q")]
        self.assertEqual(left, [("ready", 0)] * 49)

    def test_a_worker_waits_for_the_daemon_but_not_with_bad_options(self):
        self.assertRaises(tqd.BadRequest, self.client.work, "", print)
        self.assertRaises(tqd.BadRequest, self.client.work, "q", print, lease="soon")
        self.assertRaises(ValueError, self.client.work, "q", print, concurrency=0)
        self.daemon.kill()
        with tqd.Client(self.daemon.socket) as self.client, self.assertLogs("tqd") as logs:
            self.work(bool)
            until(lambda: logs.records)
            self.daemon.start()
            self.due(1)
            self.await_empty()


class Slips(DaemonTest):
    """Each test has the blocking client, and then the one for asyncio."""

    def outcome(self, handler):
        """Has each client run one job, and returns the outcome, reason and result of both."""
        async def work():
            stop = asyncio.Event()
            async with tqd.AsyncClient(self.daemon.socket) as client:
                worker = asyncio.create_task(client.work("async", handler, stop=stop))
                await asyncio.to_thread(until, lambda: any(self.client.history("async", id=second)))
                stop.set()
                await worker

        first, second = (
            self.client.schedule(queue, after=0, max_attempts=1).id for queue in ("q", "async")
        )
        stop = self.work(handler)
        until(lambda: any(self.client.history("q", id=first)))
        stop().result(PATIENCE)
        asyncio.run(work())
        runs = [*self.client.history("q", id=first), *self.client.history("async", id=second)]
        [outcome] = {run.outcome for run in runs}
        return f"{outcome} " + "\n".join(run.reason or run.result or "" for run in runs)

    def test_work_that_is_returned_is_waited_for(self):
        def send(job):
            time.sleep(0.02)
            job.result = "ran"

        async def forgets_await(job):
            return asyncio.to_thread(send, job)

        self.assertEqual(self.outcome(forgets_await), "acked ran\nran")
        with ThreadPoolExecutor() as pool:
            self.assertEqual(self.outcome(lambda job: pool.submit(send, job)), "acked ran\nran")

    def test_a_generator_or_a_verdict_that_is_returned_is_no_success(self):
        self.assertRegex(self.outcome(lambda job: (n for n in [job])), "^failed .*generator")
        self.assertEqual(self.outcome(lambda job: tqd.GiveUp("no")), "failed no\nno")

    def test_odd_errors_and_results_leave_no_job_leased(self):
        class Unprintable:
            def __str__(self):
                raise ValueError

        self.assertRegex(self.outcome(lambda job: next(iter(()))), "^failed StopIteration")
        outcome = self.outcome(lambda job: setattr(job, "result", Unprintable()))
        self.assertRegex(outcome, "^acked <unprintable")

    def test_a_chain_that_comes_too_late_is_refused(self):
        jobs = []
        self.outcome(jobs.append)
        for job in jobs:
            self.assertRaisesRegex(RuntimeError, "had ended", job.chain, "next", after=0)

    def test_a_worker_that_is_stopped_or_could_not_work_takes_no_job(self):
        def generator(job):
            yield

        async def main():
            client = tqd.AsyncClient(self.daemon.socket)
            for handler in None, generator, lambda: 0, lambda job, done: 0:
                self.assertRaisesRegex(TypeError, "handler", self.client.work, "q", handler)
                with self.assertRaisesRegex(TypeError, "handler"):
                    await client.work("q", handler)
            self.assertRaisesRegex(TypeError, "AsyncClient", self.client.work, "q", asyncio.sleep)
            with self.assertRaisesRegex(TypeError, "threading.Event"):
                self.client.work("q", bool, stop=asyncio.Event())
            with self.assertRaisesRegex(TypeError, "asyncio.Event"):
                await client.work("q", bool, stop=threading.Event())
            stopped, async_stopped = threading.Event(), asyncio.Event()
            stopped.set()
            async_stopped.set()
            self.client.work("q", bool, stop=stopped)
            await client.work("q", bool, stop=async_stopped)

        self.due(1)
        asyncio.run(main())
        self.assertEqual([entry.attempts for entry in self.client.list("q")], [0])


class WorkerProcesses(DaemonTest):
    """Each worker has a handler that blocks until its input ends."""

    FORMS = {
        "blocking": "tqd.Client().work('q', handle, **options)",
        "in a thread": "asyncio.run(tqd.AsyncClient().work('q', handle, **options))",
        "blocking the loop": "asyncio.run(tqd.AsyncClient().work('q', handle_async, **options))",
    }

    def start(self, form, **options):
        child = self.program(f"""
            import asyncio, sys, tqd
            def handle(job):
                print("started")
                sys.stdin.read()
            async def handle_async(job):
                handle(job)
            options = {options}
            {self.FORMS[form]}
            print("stopped")
        """)
        self.assertEqual(child.stdout.readline(), "started\n")
        return child

    def test_leases_are_extended_and_sigterm_is_graceful(self):
        self.due(6)
        children = [self.start(form, lease="3s", prefetch=2) for form in self.FORMS]
        time.sleep(3.5)
        for child in children:
            child.terminate()
        self.await_unsubscribed()
        for child in children:
            self.assert_ends(child, "stopped\n")
        self.assertEqual(self.outcomes(), ["acked"] * 3)

    def test_a_second_signal_ends_it_and_the_job_goes_to_another(self):
        self.due(1)
        child = self.start("blocking")
        child.terminate()
        self.await_unsubscribed()
        child.terminate()
        self.assertEqual(child.wait(PATIENCE), -signal.SIGTERM)
        self.work(bool)
        self.await_empty()
        self.assertEqual(self.runs()[-1].attempt, 2)

    def test_a_job_whose_lease_lapsed_does_not_run_beside_itself(self):
        self.due(1)
        child = self.start("blocking", lease=2, concurrency=2)
        child.send_signal(signal.SIGSTOP)
        until(lambda: "lapsed" in self.outcomes())
        requests = self.client.stats().requests
        child.send_signal(signal.SIGCONT)
        polls = iter(range(1, 1_000_000))
        until(lambda: self.client.stats().requests - next(polls) > requests + 1)  # it extends again
        child.terminate()
        self.assert_ends(child, "stopped\n")
        self.await_empty()

    def test_a_handlers_child_keeps_no_lease_and_dies_of_sigterm(self):
        self.due(1)
        child = self.program("""
            import os, signal, sys, tqd, warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            def handle(job):
                if not os.fork():
                    print(signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)
                sys.stdin.read()
                os._exit(0)
            tqd.Client().work("q", handle)
        """)
        self.assertEqual(child.stdout.readline(), "True\n")
        child.kill()
        self.await_leased(0)

    def test_a_handlers_child_can_exit(self):
        self.due(1)
        self.assert_ends(self.program("""
            import os, sys, tqd, warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            def handle(job):
                if not os.fork():
                    sys.exit(3)
                print(os.waitstatus_to_exitcode(os.wait()[1]))
                client.close()
            client = tqd.Client()
            client.work("q", handle)
        """), "3\n")
        self.assertEqual(self.outcomes(), ["acked"])


class AsyncWork(DaemonTest):
    def test_cancelling_is_graceful_and_cancelling_again_is_not(self):
        async def main():
            started, go_on = asyncio.Queue(), asyncio.Event()

            async def handle(job):
                started.put_nowait(job.data)
                await (asyncio.Future() if job.data else go_on.wait())

            async with tqd.AsyncClient(self.daemon.socket) as client:
                worker = asyncio.create_task(client.work("q", handle, concurrency=2, prefetch=3))
                self.assertEqual([await started.get(), await started.get()], [0, 1])
                worker.cancel()
                await asyncio.to_thread(self.await_unsubscribed)
                go_on.set()
                await asyncio.to_thread(self.await_leased, 1)
                self.assertFalse(worker.done())
                worker.cancel()
                await asyncio.wait([worker])
                self.assertTrue(worker.cancelled())
                await asyncio.to_thread(self.await_leased, 0)

        self.due(5)
        asyncio.run(main())
        self.assertEqual(self.outcomes(), ["acked", "retried"])

    def test_a_job_whose_task_is_cancelled_before_it_begins_is_handed_back(self):
        def cancel_first(loop, coroutine, **options):
            loop.set_task_factory(None)
            task = asyncio.Task(coroutine, loop=loop, **options)
            task.cancel()
            return task

        async def main():
            async def handle(job):
                job.result = f"attempt {job.attempt}"
                await client.close()

            client = tqd.AsyncClient(self.daemon.socket)
            asyncio.get_running_loop().set_task_factory(cancel_first)
            await client.work("q", handle)

        self.due(1)
        asyncio.run(main())
        self.assertEqual([run.result for run in self.runs()], ["attempt 1"])

    def test_a_handler_in_a_thread_outlasts_the_main_task_and_is_acknowledged(self):
        started = threading.Event()

        def handle(job):
            started.set()
            self.await_unsubscribed()

        async def main():
            worker = asyncio.create_task(tqd.AsyncClient(self.daemon.socket).work("q", handle))
            await asyncio.to_thread(started.wait, PATIENCE)
            self.assertFalse(worker.done())

        self.due(1)
        asyncio.run(main())
        self.assertEqual(self.outcomes(), ["acked"])
