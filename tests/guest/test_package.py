"""The Debian packages: install, upgrade, a change of the zone database, remove and purge."""

import os
import pathlib
import shutil
import tempfile
import unittest

from client import Client
from machine import ALICE, install_packages, main_pid, run, unit_property, wait_until


def install_zone(copy_of):
    """Installs a package that, like tzdata, has a file in the zone database."""
    with tempfile.TemporaryDirectory() as scratch:
        root = pathlib.Path(scratch, "root")
        (root / "DEBIAN").mkdir(parents=True)
        (root / "DEBIAN/control").write_text(
            "Package: test-zone\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n")
        (root / "usr/share/zoneinfo/Test").mkdir(parents=True)
        shutil.copy(f"/usr/share/zoneinfo/{copy_of}", root / "usr/share/zoneinfo/Test/Zone")
        run(f"dpkg-deb -Znone --build {root} {scratch}/zone.deb")
        run(f"dpkg --install {scratch}/zone.deb")


class Package(unittest.TestCase):
    def setUp(self):
        install_packages()
        self.addCleanup(run, "dpkg --purge tqd libtq0")

    def test_install_enables_and_starts_the_service(self):
        for unit in "tqd.service", "tqd.socket":
            self.assertEqual(unit_property("ActiveState", unit), "active")
            self.assertEqual(unit_property("UnitFileState", unit), "enabled")
        run("tqctl sleep 100ms", ALICE)

    def test_python_module_reaches_the_daemon(self):
        install_packages(["python3-tqd"])
        run("""python3 -I -c 'import tqd; tqd.Client().schedule("q", after="1h", name="py")'""",
            ALICE)
        self.assertEqual(set(Client(ALICE).timers(queue="q")), {"py"})

    def test_cluster_is_off_once_installed_and_stops_when_removed(self):
        install_packages(["tqd-cluster"])
        for unit in "tqd-cluster.service", "tqd-cluster.socket":
            self.assertEqual(unit_property("ActiveState", unit), "inactive")
            self.assertEqual(unit_property("UnitFileState", unit), "disabled")
        run("systemctl start tqd-cluster.socket")
        run("dpkg --purge tqd-cluster")
        self.assertFalse(os.path.exists("/run/tqd-cluster.sock"))

    def test_upgrade_keeps_a_live_connection(self):
        client = Client(ALICE)
        client.call("schedule", name="tea", after="1h")
        pid, socket = main_pid(), unit_property("InvocationID", "tqd.socket")
        install_packages()
        self.assertNotEqual(main_pid(), pid)
        self.assertEqual(os.readlink(f"/proc/{main_pid()}/exe"), "/usr/sbin/tqd")
        self.assertEqual(unit_property("InvocationID", "tqd.socket"), socket)
        self.assertEqual(set(client.timers()), {"tea"})

    def test_zone_update_moves_calendar_timers(self):
        install_zone("Etc/UTC")
        client = Client(ALICE)
        due_us = client.call("schedule", name="leap", cron="0 12 29 2 *", tz="Test/Zone")["due_us"]
        install_zone("Etc/GMT+1")
        wait_until(lambda: client.timers()["leap"]["due_us"] == due_us + 3600 * 10**6)

    def test_remove_keeps_the_timers_and_purge_does_not(self):
        client = Client(ALICE)
        client.call("schedule", queue="q", name="stored", after="1h")
        run("dpkg --remove tqd")
        self.assertTrue(client.is_closed())
        self.assertFalse(os.path.exists("/run/tqd.sock"))
        install_packages()
        self.assertEqual(set(Client(ALICE).timers(queue="q")), {"stored"})
        run("dpkg --purge tqd")
        self.assertFalse(os.path.lexists("/var/lib/tqd"))
        self.assertFalse(os.path.exists("/var/lib/private/tqd"))
