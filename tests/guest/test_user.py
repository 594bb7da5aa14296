"""The user units: a daemon of one's own."""

import os

from client import Client
from machine import ALICE, ServiceTest, run

SOCKET = f"/run/user/{ALICE}/tqd.sock"


class UserUnits(ServiceTest):
    def setUp(self):
        run(f"systemctl start user@{ALICE}")
        run("systemctl --user start tqd", ALICE)

    def test_timers_are_apart_from_the_system_daemon(self):
        run("tqctl --user schedule home --after 1h --name plants", ALICE)
        self.assertIn("plants", run("tqctl --user list home", ALICE))
        self.assertNotIn("plants", run("tqctl list home", ALICE))

    def test_timers_are_stored_in_the_home_folder(self):
        run("tqctl --user schedule home --after 1h --name laundry", ALICE)
        run("systemctl --user stop tqd.service", ALICE)
        self.assertNotEqual(os.listdir("/home/alice/.local/state/tqd"), [])
        self.assertIn("laundry", run("tqctl --user list home", ALICE))

    def test_restart_and_reload_keep_connections(self):
        client = Client(ALICE, path=SOCKET)
        client.call("schedule", name="tea", after="1h")
        run("systemctl --user restart tqd", ALICE)
        run("systemctl --user reload tqd", ALICE)
        self.assertEqual(set(client.timers()), {"tea"})
