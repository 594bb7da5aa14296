"""Each test does harm to a cluster of three hosts under load. The checker judges them all."""
import os
import shutil
import signal
import subprocess
import time
import unittest
from contextlib import contextmanager
from pathlib import Path

import network
from checker import check
from hosts import Site, leader_of
from postgres import AS_OWNER, PASSWORD, make_folder, url_of
from process import Process, free_port, wait_for
from proxy import Proxy
from workload import QUEUE, Load

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"), None)
PGBOUNCER = shutil.which("pgbouncer", path=os.defpath + ":/usr/sbin")
needs_namespaces = unittest.skipUnless(network.is_available(), "needs network namespaces")


class Trial(Site):
    def __init__(self):
        super().__init__()
        self.unreachable = set()
        self.skew = 0

    def start_database(self, *settings):
        self.database = self.postgres().create(*settings)
        return self.database

    def start_hosts(self, *endpoints):
        """All at once, on an empty database."""
        for _ in range(3):
            self.host(url_of(*endpoints or [self.database.endpoint()]))

    def start_in_namespaces(self, prepare=None):
        self.network = network.Network(self)
        self.database = self.postgres(address=network.DATABASE_ADDRESS,
                                      wrapper=self.network.hub.wrapper).create()
        if prepare:
            prepare()
        for _ in range(3):
            node = self.network.add()
            self.host(url_of(self.database.endpoint()), options=[],
                      wrapper=node.wrapper).node = node

    @contextmanager
    def under_load(self):
        """Gives the leader and the other hosts. Afterwards every host must be served again."""
        leader_of(self.hosts)
        self.load = Load(self.hosts)
        self.callback(self.load.stop)
        self.load.await_progress(self.hosts)
        leader = leader_of(self.hosts)
        yield leader, [host for host in self.hosts if host is not leader]
        self.load.await_progress(self.hosts)
        self.load.finish()
        self.judge()

    def judge(self):
        with leader_of(self.hosts).connect() as connection:
            listed = {timer["name"] for timer in connection.list(queue=QUEUE)}
        in_sql = set(self.database.sql("SELECT name FROM tqd.timer").split())
        jobs = list(self.load.jobs.values())
        for stored in listed, in_sql:
            faults = check(jobs, stored, self.unreachable, self.skew)
            assert not faults, "\n".join(faults[:10])

    def go_on_without(self, host):
        others = [other for other in self.hosts if other is not host]
        self.unreachable.add(host.name)
        leader_of(others)
        self.load.await_progress(others)


class Hosts(unittest.TestCase):
    @contextmanager
    def cluster(self):
        with Trial() as trial:
            trial.start_database()
            trial.start_hosts()
            with trial.under_load() as (leader, others):
                yield trial, leader, others

    def test_the_leaders_host_dies(self):
        with self.cluster() as (trial, leader, _):
            leader.kill()
            trial.go_on_without(leader)
            leader.start()

    def test_the_leaders_daemon_and_then_its_store_is_killed(self):
        with self.cluster() as (trial, _, _):
            for name in "tqd", "tqd-store":
                os.kill(leader_of(trial.hosts).process.descendant(name), signal.SIGKILL)
                trial.load.await_progress(trial.hosts)

    def test_the_leaders_host_freezes_and_thaws(self):
        with self.cluster() as (trial, leader, _):
            leader.process.signal_all(signal.SIGSTOP)
            trial.go_on_without(leader)
            leader.process.signal_all(signal.SIGCONT)

    def test_only_the_leaders_agent_freezes(self):
        with self.cluster() as (trial, leader, _):
            os.kill(leader.process.pid, signal.SIGSTOP)
            trial.go_on_without(leader)
            os.kill(leader.process.pid, signal.SIGCONT)

    def test_a_workers_host_dies(self):
        with self.cluster() as (trial, _, others):
            others[0].kill()
            trial.go_on_without(others[0])
            others[0].start()

    def test_all_hosts_restart_in_turn(self):
        with self.cluster() as (trial, leader, others):
            for host in leader, *others:
                host.stop()
                host.start()
                trial.load.await_progress(trial.hosts)

    @unittest.skipUnless(FAKETIME and os.geteuid() == 0, "needs libfaketime and root")
    def test_clocks_differ(self):
        with Trial() as trial:
            url = url_of(trial.start_database().endpoint())
            trial.skew = 0.7
            hosts = []
            for offset, uptime in ("-0.7", 0), ("+0.7", 86400), ("+3600", 500):
                hosts.append(trial.host(url, wrapper=[
                    "unshare", "--time", f"--boottime={uptime}", "env", f"LD_PRELOAD={FAKETIME}",
                    f"FAKETIME={offset}", "FAKETIME_DONT_FAKE_MONOTONIC=1"]))
                leader_of(hosts)
            slow, fast, wrong = hosts
            with trial.under_load():
                for host, successor in (slow, fast), (fast, slow):
                    host.stop()
                    self.assertIs(leader_of([successor, wrong]), successor)
                    host.start()
                    trial.load.await_progress(hosts)
            self.assertIn("clock is over a second ahead", wrong.status()["trouble"])
            self.assertNotIn("this host leads", wrong.log.read_text())


@needs_namespaces
class Partitions(unittest.TestCase):
    @contextmanager
    def leader_cut_off(self, from_database, from_peers):
        with Trial() as trial:
            trial.start_in_namespaces()
            with trial.under_load() as (leader, others):
                far_side = ([trial.network.hub] * from_database
                            + [host.node for host in others] * from_peers)
                network.cut(leader.node, far_side)
                yield trial, leader, others
                network.mend(leader.node, far_side)

    def test_the_leader_loses_the_database(self):
        with self.leader_cut_off(from_database=True, from_peers=False) as (trial, _, others):
            leader_of(others)
            trial.load.await_progress(trial.hosts)

    def test_the_leader_loses_its_peers(self):
        with self.leader_cut_off(from_database=False, from_peers=True) as (trial, leader, _):
            trial.go_on_without(leader)
            self.assertIn("resigning: most hosts can't reach", leader.log.read_text())
            wait_for(lambda: "port blocked" in leader.tqctl("cluster").stdout, "the cause")

    def test_another_host_loses_the_database(self):
        with Trial() as trial:
            trial.start_in_namespaces()
            with trial.under_load() as (_, others):
                network.cut(others[0].node, [trial.network.hub])
                wait_for(lambda: "database" in others[0].status().get("trouble", ""), "the loss")
                trial.load.await_progress(trial.hosts)
                network.mend(others[0].node, [trial.network.hub])

    def test_the_leader_loses_both(self):
        """It can't know that it has been replaced, and must neither answer nor make offers."""
        with Trial() as trial:
            trial.start_in_namespaces()
            with trial.under_load() as (leader, others), leader.connect() as stale:
                far_side = [trial.network.hub, *(host.node for host in others)]
                stale.call("schedule", queue="fence", name="old", after=3)
                stale.call("subscribe", queue="fence")
                network.cut(leader.node, far_side)
                trial.go_on_without(leader)
                others[0].call("cancel", queue="fence", name="old")
                others[0].call("schedule", queue="fence", name="new", after=3600)
                stale.send({"op": "cancel", "queue": "fence", "name": "new"})
                self.assertRaises(TimeoutError, stale.receive, timeout=1)
                network.mend(leader.node, far_side)
                self.assertRaises(ConnectionError, stale.receive)


class Databases(unittest.TestCase):
    def test_it_crashes_and_restarts(self):
        with Trial() as trial:
            trial.start_database()
            trial.start_hosts()
            with trial.under_load() as (leader, _):
                trial.database.crash()
                wait_for(lambda: "refusing durable timers" in leader.log.read_text(), "the loss")
                trial.database.start()

    @needs_namespaces
    def test_its_disk_fills(self):
        with Trial() as trial:
            disk = make_folder(trial.folder / "disk")

            def use_small_disk():
                trial.network.hub.run(f"mount -t tmpfs -o size=8m,uid=65534,mode=700 disk {disk}")
                trial.database.sql(f"CREATE TABLESPACE small LOCATION '{disk}';"
                                   "GRANT CREATE ON TABLESPACE small TO tqd;"
                                   "ALTER DATABASE tqd SET default_tablespace = small")
            trial.start_in_namespaces(use_small_disk)
            with trial.under_load() as (leader, others):
                trial.network.hub.run(f"! cat /dev/zero >{disk}/filler 2>/dev/null")
                wait_for(lambda: "No space left" in leader.log.read_text(), "the disk to fill")
                with others[0].connect() as connection:
                    refusal = connection.ask("schedule", queue="full", after=1)
                self.assertEqual(refusal["error"], "storage_failed")
                trial.network.hub.run(f"rm {disk}/filler")

    def test_it_fails_over_to_a_synchronous_standby(self):
        with Trial() as trial:
            # The leader's commits must wait for the standby even so.
            primary = trial.start_database("synchronous_commit=off")
            standby = trial.postgres("standby").create_as_standby_of(primary)
            primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()")
            trial.start_hosts(primary.endpoint(), standby.endpoint())
            with trial.under_load() as (leader, _):
                self.assertEqual(leader.call("stats")["cluster"]["replication"], "synchronous")
                receiver = int(standby.sql("SELECT pid FROM pg_stat_wal_receiver"))
                os.kill(receiver, signal.SIGSTOP)
                wait_for(lambda: "tqd-store" in primary.sql(
                    "SELECT application_name FROM pg_stat_activity WHERE wait_event = 'SyncRep'"),
                    "a commit to wait for the standby")
                primary.crash()
                os.kill(receiver, signal.SIGCONT)
                standby.sql("SELECT pg_promote()")
                trial.database = standby

    def test_an_asynchronous_standby_that_lags_is_promoted(self):
        with Trial() as trial:
            primary = trial.start_database()
            standby = trial.postgres("standby").create_as_standby_of(primary)
            host = trial.host(url_of(primary.endpoint(), standby.endpoint()))
            leader_of([host]).call("schedule", queue="q", name="kept", after=3600)
            self.assertEqual(host.call("stats")["cluster"]["replication"], "asynchronous")
            wait_for(lambda: standby.psql("SELECT name FROM tqd.timer").stdout == "kept\n", "it")
            standby.sql("SELECT pg_promote()")
            lost = host.call("schedule", queue="q", name="lost", after=3600)["id"]
            primary.crash()
            wait_for(lambda: "has lost commits" in host.log.read_text(), "the leader to notice")
            wait_for(lambda: host.log.read_text().count("this host leads") > 1, "a new start")
            with leader_of([host]).connect() as connection:
                self.assertEqual([timer["name"] for timer in connection.list(queue="q")], ["kept"])
                self.assertGreater(connection.call("schedule", queue="q", after=1)["id"], lost)

    @unittest.skipUnless(PGBOUNCER, "needs PgBouncer")
    def test_it_sits_behind_pgbouncer(self):
        with Trial() as trial:
            database, port = trial.start_database(), free_port()
            folder = make_folder(trial.folder / "pool")
            (folder / "users").write_text(f'"tqd" "{PASSWORD}"\n')
            (folder / "ini").write_text(
                f"[databases]\ntqd = host=127.0.0.1 port={database.port}\n[pgbouncer]\n"
                f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
                f"auth_type = scram-sha-256\nauth_file = {folder}/users\n"
                "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n")
            trial.callback(Process([PGBOUNCER, folder / "ini"], folder / "log", AS_OWNER).kill)
            trial.start_hosts(f"127.0.0.1:{port}")
            with trial.under_load() as (leader, _):
                leader.kill()
                trial.go_on_without(leader)
                leader.start()

    def test_answers_to_commits_are_lost(self):
        with Trial() as trial:
            proxy = Proxy(trial.start_database().port)
            trial.callback(proxy.close)
            trial.start_hosts(proxy.endpoint)
            with trial.under_load() as (_, others), others[0].connect() as connection:
                for number in range(1, 6):
                    proxy.doomed_text = b"unanswered"
                    connection.call("schedule", queue="unanswered", after=3600)
                    self.assertEqual(proxy.losses, number)
                    time.sleep(0.2)
                self.assertEqual(len(connection.list(queue="unanswered")), 5)

    def test_a_frozen_session_holds_the_lease_row(self):
        with Trial() as trial:
            trial.start_database()
            trial.start_hosts()
            with trial.under_load(), subprocess.Popen(
                    trial.database.psql_command(role="tqd"), text=True, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as session:
                print("BEGIN; UPDATE tqd.lease SET batch = batch + 1 RETURNING 'locked';",
                      file=session.stdin, flush=True)
                self.assertEqual(session.stdout.readline(), "locked\n")
                trial.load.await_progress(trial.hosts)

    def test_a_client_without_it_is_told_why(self):
        with Trial() as trial:
            host = trial.host(url_of(f"127.0.0.1:{free_port()}"))
            wait_for(host.status, "the agent")
            with host.connect() as connection:
                refusal = connection.ask("ping")
                self.assertEqual(refusal["error"], "storage_failed")
                self.assertIn("Connection refused", refusal["message"])
                self.assertRaises(ConnectionError, connection.receive)
