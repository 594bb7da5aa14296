"""An upgrade from the packages of version 0.1.0, while its daemon serves a client."""

import json
import unittest

from client import Client
from machine import ALICE, BOB, install_packages, run

TEAM = 2000
TIMERS = {
    "after": {"after": "2h", "data": {"to": "ops"}},
    "at": {"at": "2100-01-01T00:00:00Z", "max_attempts": 3},
    "every": {"every": "1h", "count": 5},
    "cron": {"cron": "0 3 29 2 *", "tz": "Europe/Berlin"},
    "ready": {"after": 0, "data": "waiting"},
}


def stored():
    return {**Client(ALICE).timers(queue="q"), **Client(BOB, [TEAM]).timers(queue="q", gid=TEAM)}


class Upgrade(unittest.TestCase):
    def assert_kept(self, before):
        after = stored()
        self.assertEqual(set(after), set(before))
        for name, old in before.items():
            self.assertAlmostEqual(after[name]["due_us"], old["due_us"], delta=10**5)
            for field in old.keys() - {"due_us"}:
                self.assertEqual(after[name].get(field), old[field], f"{field} of {name}")

    def test_stored_timers_survive_and_connections_are_closed(self):
        install_packages(folder="packages/first")
        self.assertEqual(run("tqd --version"), "tqd 0.1.0")
        client = Client(ALICE, [TEAM])
        for name, fields in TIMERS.items():
            client.call("schedule", queue="q", name=name, **fields)
        client.call("schedule", queue="q", gid=TEAM, name="shared", after="1h")
        client.call("schedule", name="unstored", after="1h")
        before = stored()
        self.assertEqual(set(before), {*TIMERS, "shared"})

        install_packages()
        self.assertNotEqual(run("tqd --version"), "tqd 0.1.0")
        self.assertTrue(client.is_closed())
        self.assert_kept(before)
        run("systemctl stop tqd.service")
        self.assert_kept(before)

        worker = Client(ALICE)
        worker.call("subscribe", queue="q")
        event = worker.event()
        self.assertEqual(event["data"], "waiting")
        worker.call("ack", receipt=event["receipt"])
        self.assertEqual(json.loads(run("tqctl stats --json"))["acked"], 1)
