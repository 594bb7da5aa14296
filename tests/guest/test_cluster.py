"""The package tqd-cluster and its hardened unit, set up as the manual says."""

import pathlib
import unittest

from machine import ALICE, BOB, install_packages, run, unit_property, wait_until


class Cluster(unittest.TestCase):
    def test_one_line_sets_it_up_and_timers_outlast_a_restart(self):
        install_packages(["tqd", "libtq0", "tqd-cluster"])
        run("systemctl start postgresql")
        run("""sudo -u postgres psql -c "CREATE ROLE tqd LOGIN PASSWORD 's3cret'" """)
        run("sudo -u postgres createdb --owner tqd --encoding UTF8 --locale C"
            " --template template0 tqd")
        config = pathlib.Path("/etc/tqd/cluster.conf")
        config.parent.mkdir(exist_ok=True)
        config.touch(0o600)
        config.write_text("postgresql://tqd:s3cret@localhost/tqd\n")
        run("systemctl enable --now tqd-cluster")
        wait_until(lambda: "this host: serving" in run("tqctl cluster", ALICE, check=False))
        run("tqctl --cluster schedule mail --after 1h --name tea", ALICE)

        run("systemctl restart tqd-cluster")
        wait_until(lambda: "tea" in run("tqctl --cluster list mail", ALICE, check=False))
        self.assertNotIn("tea", run("tqctl --cluster list mail", BOB))
        self.assertNotIn("tea", run("tqctl list mail", ALICE))
        self.assertEqual(unit_property("NRestarts", "tqd-cluster.service"), "0")
        self.assertNotIn("s3cret", run("journalctl --unit tqd-cluster"))
