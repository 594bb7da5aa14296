"""The system units: starting, the sandbox, failures, and the example worker."""

import glob
import json
import os
import pathlib
import shutil
import time

from client import Client
from machine import ALICE, BOB, ServiceTest, main_pid, run, unit_property, wait_until

WWW_DATA = 33


class Service(ServiceTest):
    def test_start_serves_an_ordinary_user(self):
        self.assertEqual(os.stat("/run/tqd.sock").st_mode & 0o777, 0o666)
        self.assertNotEqual(unit_property("StatusText"), "")
        self.assertEqual(len(run("tqctl tick 100ms --count 3", ALICE).splitlines()), 3)
        run("tqctl schedule mail --after 100ms --data hello", ALICE)
        self.assertIn("hello", run("tqctl take mail --count 1", ALICE))

    def test_first_client_starts_the_service(self):
        run("systemctl stop tqd.service")
        self.assertEqual(unit_property("ActiveState"), "inactive")
        Client(ALICE).call("ping")
        wait_until(lambda: unit_property("ActiveState") == "active")

    def test_daemon_has_no_privileges(self):
        status = pathlib.Path(f"/proc/{main_pid()}/status").read_text()
        self.assertRegex(status, r"Uid:\t[1-9]")
        self.assertRegex(status, r"CapEff:\t0+\n")
        run("systemd-analyze security --threshold=15 tqd.service")
        self.assertEqual(os.stat("/var/lib/tqd").st_mode & 0o777, 0o700)

    def test_sandbox_shows_real_users_and_groups(self):
        Client(ALICE).call("schedule", queue="q", name="private", after="1h")
        Client(ALICE, [2000]).call("schedule", queue="q", gid=2000, name="shared", after="1h")
        self.assertEqual(set(Client(BOB).timers(all=True)), set())
        self.assertEqual(set(Client(BOB, [2000]).timers(all=True)), {"shared"})
        self.assertEqual(set(Client().timers(queue="q", uid=ALICE)), {"private"})

    def test_memory_limit_follows_the_cgroup(self):
        self.reconfigure("MemoryMax=200M")
        run("systemctl restart tqd")
        self.assertEqual(Client().call("stats")["memory"]["limit"], 100 << 20)

    def test_watchdog_spares_an_idle_daemon(self):
        self.reconfigure("WatchdogSec=6s")
        run("systemctl restart tqd")
        pid = main_pid()
        time.sleep(15)
        self.assertEqual(main_pid(), pid)

    def assert_turned_away_once(self, status):
        """This client starts the service. Left waiting, it would start it again and again."""
        with self.assertRaises((AssertionError, ConnectionError)):
            Client(ALICE).call("ping")
        wait_until(lambda: unit_property("ActiveState") == "failed")
        invocation = unit_property("InvocationID")
        time.sleep(3)
        self.assertEqual(unit_property("InvocationID"), invocation)
        self.assertEqual(unit_property("ExecMainStatus"), status)
        return invocation

    def test_bad_option_turns_clients_away(self):
        run("systemctl stop tqd.service")
        self.reconfigure("ExecStart=", "ExecStart=tqd --user-memory lots")
        self.assert_turned_away_once("2")

    def test_damaged_store_is_reported_once_and_left_alone(self):
        Client().call("schedule", queue="q", after="1h")
        run("systemctl stop tqd.service")
        damage = b"not a database " * 1000
        files = [pathlib.Path(name) for name in glob.glob("/var/lib/tqd/*")]
        store = max(files, key=lambda file: file.stat().st_size)
        store.write_bytes(damage)

        invocation = self.assert_turned_away_once("78")
        self.assertEqual(store.read_bytes(), damage)
        errors = f"journalctl -o cat --priority err _SYSTEMD_INVOCATION_ID={invocation}"
        self.assertIn(store.name, run(errors))

        store.rename("/var/tmp/damaged")
        Client(ALICE).call("schedule", queue="q", after="1h")

    def test_example_worker_runs_its_command(self):
        shutil.copy("/usr/share/doc/tqd/examples/tqd-worker.service", "/run/systemd/system")
        run("systemctl start tqd-worker")
        self.addCleanup(run, "systemctl stop tqd-worker")
        run("tqctl schedule jobs --after 0 --data 'first job'", WWW_DATA)
        wait_until(lambda: "first job" in run("journalctl -o cat --identifier tqd-worker"))
        wait_until(lambda: json.loads(run("tqctl stats --json"))["acked"] == 1)
