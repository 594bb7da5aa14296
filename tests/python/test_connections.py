import asyncio
import itertools
import json
import signal
import socket
import threading
from datetime import timedelta

import tqd
from support import PATIENCE, DaemonTest, in_thread, until


class Blocking:
    """Gives an AsyncClient, on a loop in another thread, the interface of Client."""

    def __init__(self, test, *args, **kwargs):
        self.client = tqd.AsyncClient(*args, **kwargs)
        self.loop = asyncio.new_event_loop()
        running = in_thread(self.loop.run_forever)
        test.addCleanup(self.loop.close)
        test.addCleanup(running.result)
        test.addCleanup(self.loop.call_soon_threadsafe, self.loop.stop)
        test.addCleanup(self.close)

    def __getattr__(self, name):
        def call(*args, **kwargs):
            coroutine = getattr(self.client, name)(*args, **kwargs)
            return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(PATIENCE)
        return call


class Connections(DaemonTest):
    def connect(self, path=None, **options):
        client = tqd.Client(path or self.daemon.socket, **options)
        self.addCleanup(client.close)
        return client

    def stand_in(self, *replies):
        """Answers one line on each connection and closes it. Returns a client, and the ops seen."""
        path = f"{self.daemon.folder}/stand-in"
        listener = socket.create_server(path, family=socket.AF_UNIX)

        def serve():
            with listener:
                for reply in replies:
                    with listener.accept()[0] as peer, peer.makefile("rb") as lines:
                        op = json.loads(lines.readline())["op"]
                        peer.sendall(reply)
                    yield op

        return self.connect(path), in_thread(list, serve())

    def test_a_missing_daemon_is_named(self):
        client = self.connect(f"{self.daemon.folder}/none")
        self.assertRaisesRegex(tqd.Unavailable, "/none: No such file", client.ping)
        self.assertRaises(tqd.Unavailable, client.timer, print, after=0)

    def test_an_idle_client_reconnects_and_a_request_outwaits_a_restart(self):
        client = self.connect()
        client.ping()
        self.daemon.restart()
        client.schedule("q", after="1h")
        self.daemon.kill()
        waiting = in_thread(client.schedule, "q", after="1h")
        self.daemon.start()
        waiting.result(PATIENCE)
        self.assertEqual(client.stats().timers, 2)

    def test_a_request_without_a_reply_is_not_sent_again(self):
        client, seen = self.stand_in(b"", b'{"event":"new kind"}\n{"ok":true}\n')
        self.assertRaises(tqd.OutcomeUnknown, client.schedule, "q", after=0)
        client.ping()
        self.assertEqual(seen.result(PATIENCE), ["schedule", "ping"])

    def test_an_integer_too_long_for_int_is_read(self):
        client, _ = self.stand_in(b'{"ok":true,"data":1' + b"0" * 5000 + b"}\n")
        self.assertTrue(client.request("ping")["data"] == 10**5000)

    def test_a_late_reply_goes_to_no_other_request(self):
        client = self.connect(timeout=1.5)
        self.daemon.process.send_signal(signal.SIGSTOP)
        self.assertRaisesRegex(tqd.OutcomeUnknown, "timed out", client.ping)
        self.daemon.process.send_signal(signal.SIGCONT)
        self.client.ping()
        self.assertEqual(client.request("ping", tag="second")["tag"], "second")

    def test_a_timeout_is_checked_before_any_request(self):
        self.connect(timeout=timedelta(minutes=1)).ping()
        for timeout in "5s", 0:
            self.assertRaisesRegex(ValueError, "timeout", self.connect, timeout=timeout)

    def test_a_connection_that_is_turned_away_says_why(self):
        self.daemon.restart("--user-connections", "1")
        self.client.ping()
        self.assertRaises(tqd.QuotaExceeded, self.connect().ping)

    def test_threads_get_their_own_replies(self):
        client = self.connect()

        def ask(thread):
            tags = [f"{thread} {i}" for i in range(100)]
            self.assertEqual([client.request("ping", tag=tag)["tag"] for tag in tags], tags)

        for thread in [in_thread(ask, number) for number in range(8)]:
            thread.result(PATIENCE)

    def test_kills_lose_nothing_confirmed_and_double_nothing(self):
        client = self.connect()
        numbers, confirmed, over = itertools.count(), set(), threading.Event()

        def produce():
            while not over.is_set():
                number = next(numbers)
                try:
                    client.schedule("q", after="1h", data=number)
                    confirmed.add(number)
                except (tqd.OutcomeUnknown, tqd.Unavailable):
                    pass

        producers = [in_thread(produce) for _ in range(4)]
        for _ in range(3):
            goal = len(confirmed) + 50
            until(lambda: len(confirmed) > goal)
            self.daemon.restart()
        over.set()
        for producer in producers:
            producer.result(PATIENCE)
        stored = [entry.data for entry in self.client.list("q")]
        self.assertEqual(len(stored), len(set(stored)))
        self.assertLessEqual(confirmed, set(stored))


class AsyncConnections(Connections):
    def connect(self, path=None, **options):
        return Blocking(self, path or self.daemon.socket, **options)


class Processes(DaemonTest):
    def test_clients_work_on_both_sides_of_a_fork(self):
        self.assert_ends(self.program("""
            import asyncio, os, threading, tqd, warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            client, async_client = tqd.Client(), tqd.AsyncClient()

            def use():
                fired = threading.Event()
                client.timer(lambda _: fired.set(), after=0)
                fired.wait()
                for i in range(100):
                    tag = f"{os.getpid()} {i}"
                    assert client.request("ping", tag=tag)["tag"] == tag
                assert asyncio.run(async_client.request("ping", tag=tag))["tag"] == tag

            use()
            child = os.fork()
            use()
            client.close()
            if child:
                print(os.waitpid(child, 0)[1])
        """), "0\n")

    def test_many_tasks_share_a_connection_in_order(self):
        async def flood():
            async with tqd.AsyncClient(self.daemon.socket) as client:
                cancelled = asyncio.create_task(client.ping())
                await asyncio.sleep(0)
                cancelled.cancel()
                await asyncio.gather(*(
                    client.schedule("q", after="1h", name=str(i % 1500), data=[i, "x" * (i % 3000)])
                    for i in range(3000)
                ))
                self.assertEqual((await client.stats()).connections, 1)
                return sorted([entry.data[0] async for entry in client.list("q")])

        self.assertEqual(asyncio.run(flood()), list(range(1500, 3000)))
