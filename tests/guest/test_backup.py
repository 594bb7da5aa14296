"""The steps of docs/operations.md for an exact backup, run as they are written there."""

import pathlib
import re

from client import Client
from machine import ALICE, ServiceTest, run


def follow(introduction):
    """Runs the commands of the first code block after those words."""
    page = pathlib.Path("docs/operations.md").read_text()
    for command in re.search(introduction + r".*?```sh\n(.*?)```", page, re.S)[1].splitlines():
        run(command)


class Backup(ServiceTest):
    def test_restored_folder_has_the_timers_of_the_backup_and_takes_new_ones(self):
        Client(ALICE).call("schedule", queue="q", name="saved", after="1h")
        follow("For an exact backup")
        for _ in range(2):
            Client(ALICE).call("schedule", queue="q", name="later", after="1h")
            follow("To restore it")
            self.assertEqual(set(Client(ALICE).timers(queue="q")), {"saved"})
        Client(ALICE).call("schedule", queue="q", name="new", after="1h")
        run("systemctl stop tqd.service")
        self.assertEqual(set(Client(ALICE).timers(queue="q")), {"saved", "new"})

    def test_backup_replaces_a_damaged_store(self):
        Client(ALICE).call("schedule", queue="q", name="saved", after="1h")
        follow("For an exact backup")
        run("systemctl stop tqd.service")
        pathlib.Path("/var/lib/tqd/tqd.db").write_bytes(b"not a database " * 1000)
        with self.assertRaises(AssertionError):
            run("systemctl start tqd")
        follow("To restore it")
        self.assertEqual(set(Client(ALICE).timers(queue="q")), {"saved"})
