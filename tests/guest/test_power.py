"""Power cuts under load. This module runs once for each boot, and the host carries a note across.

Each boot loads a queue of its own with a fixed sequence of steps, so that the number of confirmed
steps says which timers must exist afterwards and which must not. Step n schedules "keep-n" and
"drop-n", and cancels "drop-(n - 1)"; meanwhile a second connection works through due timers.
"""

import itertools
import os
import threading
import time
import unittest

from client import Client, encode
from machine import ALICE, boot_argument, cut_power, install_packages

CUTS = 3
WINDOW = 32


def step(queue, number):
    return (encode("schedule", queue=queue, name=f"keep-{number}", after="1h", data=number)
            + encode("schedule", queue=queue, name=f"drop-{number}", after="1h")
            + encode("cancel", queue=queue, name=f"drop-{number - 1}"))


class Load:
    def __init__(self, boot):
        self.boot = boot
        self.steps = self.acked = self.last_id = 0

    def schedule(self):
        client, queue = Client(ALICE), f"steps-{self.boot}"
        client.write(b"".join(step(queue, number) for number in range(WINDOW)))
        for number in itertools.count(WINDOW):
            replies = [client.reply() for _ in range(3)]
            self.last_id = replies[1]["id"]
            self.steps += 1
            client.write(step(queue, number))

    def work(self):
        client, queue = Client(ALICE), f"jobs-{self.boot}"
        client.call("subscribe", queue=queue)
        for number in itertools.count():
            client.call("schedule", queue=queue, name=str(number), after=0)
            client.call("ack", receipt=client.event()["receipt"])
            self.acked += 1

    def run_until_the_cut(self, note):
        threads = [threading.Thread(target=job, daemon=True) for job in (self.schedule, self.work)]
        for thread in threads:
            thread.start()
        while self.steps < 700 * (self.boot + 1) or self.acked < 10:
            assert all(thread.is_alive() for thread in threads)
            time.sleep(0.1)
        cut_power(f"{note}{self.steps},{self.acked},{self.last_id}/")


class Power(unittest.TestCase):
    def assert_survived(self, boot, steps, acked, last_id):
        client = Client(ALICE)
        timers = client.timers(queue=f"steps-{boot}")
        for number in range(steps):
            self.assertEqual(timers[f"keep-{number}"]["data"], number)
            self.assertNotIn(f"drop-{number - 1}", timers)
        # Across a reboot, an elapsed-time deadline keeps its place on the wall clock.
        self.assertTrue(2400 < timers["keep-0"]["due_us"] / 1e6 - time.time() < 3600)
        self.assertEqual([name for name in client.timers(queue=f"jobs-{boot}")
                          if int(name) < acked], [])
        fresh = client.call("schedule", queue="fresh", after="1h")["id"]
        self.assertNotIn(fresh, {last_id} | {timer["id"] for timer in timers.values()})
        print(f"cut {boot + 1}: all {steps} confirmed steps and {acked} acks survived")

    def test_nothing_confirmed_is_lost(self):
        note = boot_argument("note")
        cuts = note.split("/")[:-1]
        if not cuts:
            install_packages()
            os.sync()
        for boot, counts in enumerate(cuts):
            self.assert_survived(boot, *map(int, counts.split(",")))
        if len(cuts) < CUTS:
            Load(len(cuts)).run_until_the_cut(note)
