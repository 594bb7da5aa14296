"""A restart keeps every connection with all its state. Any other ending closes them."""

import fcntl
import os
import resource
import signal
import socket
import termios
import time

from client import Client, encode
from machine import ALICE, BOB, ServiceTest, main_pid, run, unit_property, wait_until


def restart():
    before = main_pid()
    run("systemctl restart tqd")
    assert main_pid() not in (0, before)


def unread_by_daemon(client):
    return any(fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4)))


def without_due(timers):
    """An elapsed-time deadline is shown by the wall clock, so two daemons may round it apart."""
    return {name: {**timer, "due_us": None} for name, timer in timers.items()}


class Restart(ServiceTest):
    def assert_same_timers(self, before, after):
        self.assertEqual(without_due(before), without_due(after))
        for name in before:
            self.assertAlmostEqual(before[name]["due_us"], after[name]["due_us"], delta=50_000)

    def test_keeps_connection_timers(self):
        client = Client(ALICE)
        client.call("schedule", name="after", after="1h", data={"cups": 2}, slack="1s")
        client.call("schedule", name="at", at="2090-01-01T00:00Z")
        client.call("schedule", name="every", every="1h", count=3, jitter="1min")
        client.call("schedule", name="cron", cron="0 0 29 2 *", tz="Asia/Tokyo")
        before = client.timers()
        restart()
        self.assert_same_timers(before, client.timers())
        fresh = client.call("schedule", after="1h")["id"]
        self.assertNotIn(fresh, [timer["id"] for timer in before.values()])
        client.call("reschedule", id=before["after"]["id"], after=0)
        self.assert_has(client.event(), name="after", data={"cups": 2})

    def test_keeps_identity(self):
        client = Client(ALICE, [2000])
        client.call("ping")
        restart()
        client.call("schedule", queue="q", name="own", after="1h")
        client.call("schedule", queue="q", gid=2000, name="shared", after="1h")
        self.assertEqual(set(Client(ALICE).timers(all=True)), {"own"})

    def test_keeps_a_half_read_request(self):
        client = Client(ALICE)
        request = encode("schedule", name="split", after=0)
        client.write(request[:20])
        wait_until(lambda: not unread_by_daemon(client))
        restart()
        client.write(request[20:])
        self.assert_has(client.event(), name="split", id=client.reply()["id"])

    def test_keeps_unsent_output(self):
        client, payload = Client(ALICE), "x" * 100_000
        client.call("schedule", name="large", after="1h", data=payload)
        client.write(b"".join(encode("list", tag=tag) for tag in range(40)))
        wait_until(lambda: not unread_by_daemon(client))
        restart()
        for tag in range(40):
            reply = client.reply()
            self.assertEqual((reply["tag"], reply["timers"][0]["data"]), (tag, payload))
        self.assert_has(client.call("ping", tag="end"), tag="end")

    def test_keeps_a_half_closed_connection_until_its_last_event(self):
        client = Client(ALICE)
        client.call("schedule", name="last", after="10s")
        client.socket.shutdown(socket.SHUT_WR)
        restart()
        self.assert_has(client.event(), name="last")
        self.assertTrue(client.is_closed())

    def test_keeps_subscriptions_and_receipts(self):
        worker = Client(ALICE)
        worker.call("subscribe", queue="durable")
        worker.call("subscribe", queue="volatile")
        worker.call("schedule", queue="durable", names=["a", "b"], after=0)
        worker.call("schedule", queue="volatile", names=["a", "b"], after=0, durable=False)
        held = [worker.event()["receipt"], worker.event()["receipt"]]
        restart()
        worker.call("ping")
        self.assertEqual(list(worker.events), [])
        self.assert_has(worker.call("ack", receipts=held), acked=2)
        for event in worker.event(), worker.event():
            self.assert_has(event, name="b", attempt=1)
            self.assertNotIn(event["receipt"], held)

    def test_keeps_queue_timers_that_are_not_durable(self):
        client = Client(ALICE)
        client.call("schedule", queue="q", name="later", after="1h", durable=False, data=[1])
        client.call("schedule", queue="q", name="ready", after=0, durable=False)
        wait_until(lambda: client.timers(queue="q", state="ready"))
        before = client.timers(queue="q")
        client.socket.shutdown(socket.SHUT_RDWR)
        restart()
        self.assert_same_timers(before, Client(ALICE).timers(queue="q"))

    def test_keeps_more_connections_than_one_user_may_have(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (20_000, 20_000))
        clients = [Client(uid) for uid in (ALICE, BOB) for _ in range(8_500)]
        for number, client in enumerate(clients):
            client.write(encode("schedule", name=str(number), after="1h"))
        for client in clients:
            client.reply()
        restart()
        for number, client in enumerate(clients):
            client.write(encode("cancel", name=str(number)))
        self.assertEqual(sum(client.reply()["cancelled"] for client in clients), len(clients))

    def test_quick_restarts_lose_and_double_no_tick(self):
        client, period_us = Client(ALICE), 20_000
        expected = client.call("schedule", every=f"{period_us}us")["due_us"]
        for _ in range(12):
            run("systemctl restart tqd")
        end_us = time.time() * 1e6
        while expected < end_us:
            event = client.event()
            expected += event.get("missed", 0) * period_us
            self.assertAlmostEqual(event["due_us"], expected, delta=period_us / 4)
            expected += period_us

    def test_quick_restarts_answer_and_deliver_everything_once(self):
        client, names = Client(ALICE), []
        client.call("subscribe", queue="q", prefetch=10_000)
        for turn in range(12):
            batch = [f"{turn}.{number}" for number in range(100)]
            names += batch
            client.write(b"".join(
                encode("schedule", name=name, tag=name, after=number / 50,
                       queue="q" if number % 2 else None)
                for number, name in enumerate(batch)))
            run("systemctl restart tqd")
        self.assertEqual([client.reply()["tag"] for _ in names], names)
        self.assertCountEqual([client.event()["name"] for _ in names], names)
        client.call("ping")
        self.assertEqual(list(client.events), [])


class OtherEndings(ServiceTest):
    def assert_only_the_disk_survives(self, end):
        client = Client(ALICE)
        client.call("schedule", name="connection", after="1h")
        client.call("schedule", name="volatile", after="1h", queue="q", durable=False)
        client.call("schedule", name="durable", after="1h", queue="q")
        # A handover that has been used must neither hold the connection open nor be used again.
        restart()
        client.call("ping")
        end()
        self.assertTrue(client.is_closed())
        self.assertEqual(set(Client(ALICE).timers(all=True)), {"durable"})

    def kill_and_await_successor(self, number):
        pid = main_pid()
        os.kill(pid, number)
        wait_until(lambda: main_pid() not in (0, pid))

    def test_stop(self):
        self.assert_only_the_disk_survives(lambda: run("systemctl stop tqd.service"))

    def test_crash(self):
        self.assert_only_the_disk_survives(lambda: self.kill_and_await_successor(signal.SIGKILL))

    def test_watchdog(self):
        self.reconfigure("WatchdogSec=6s")
        self.assert_only_the_disk_survives(lambda: self.kill_and_await_successor(signal.SIGSTOP))
        self.assertIn("Watchdog timeout", run("journalctl --unit tqd.service"))

    def test_successor_that_cannot_start(self):
        client = Client(ALICE)
        client.call("schedule", after="1h")
        self.reconfigure("ExecStart=", "ExecStart=tqd --no-such-option")
        run("systemctl restart tqd", check=False)
        self.assertTrue(client.is_closed())
        self.assertEqual(unit_property("ActiveState"), "failed")
