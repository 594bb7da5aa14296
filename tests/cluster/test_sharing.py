"""A healthy cluster, used through a host that doesn't lead unless a test says otherwise."""
import json
import os
import signal
import socket
import ssl
import subprocess
import unittest
from contextlib import suppress

from checker import Job, Run, check
from hosts import Site, leader_of
from postgres import PASSWORD, find_programs, url_of
from process import BUILD, PATIENCE, free_port, wait_for

site = database = None


def setUpModule():
    global site, database
    site = Site()
    unittest.addModuleCleanup(site.close)
    database = site.postgres().create("fsync=off")


class OnNewDatabase(unittest.TestCase):
    """Each class has a database of its own."""

    @classmethod
    def setUpClass(cls):
        cls.name = cls.__name__.lower()
        database.sql(f"CREATE DATABASE {cls.name} OWNER tqd")
        cls.url = url_of(database.endpoint(), database=cls.name)
        cls.site = Site()
        cls.addClassCleanup(cls.site.close)

    def setUp(self):
        self.queue = self.id().rpartition(".")[2]

    def sql(self, script, role="postgres"):
        return database.sql(script, database=self.name, role=role)

    def connect(self, host, **who):
        connection = host.connect(**who)
        self.addCleanup(connection.close)
        return connection


class OnTwoHosts(OnNewDatabase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prepare()
        for zone in "Asia/Tokyo", "America/Lima":
            cls.site.host(cls.url, env={"TZ": zone})

    @classmethod
    def prepare(cls):
        pass

    def setUp(self):
        super().setUp()
        self.leader = leader_of(self.site.hosts)
        self.follower, = (host for host in self.site.hosts if host is not self.leader)
        self.near, self.far = self.connect(self.leader), self.connect(self.follower)


class Sharing(OnTwoHosts):
    def test_a_timer_is_moved_listed_and_cancelled_from_another_host(self):
        number = self.far.call("schedule", queue=self.queue, name="a", after="1h", data=[1])["id"]
        self.near.call("reschedule", queue=self.queue, name="a", at=4000000000)
        timer, = self.far.list(queue=self.queue)
        self.assertEqual((timer["id"], timer["due_us"], timer["data"]), (number, 4e15, [1]))
        self.assertEqual(self.near.call("cancel", queue=self.queue, id=number)["cancelled"], 1)
        self.assertEqual(self.far.list(queue=self.queue), [])

    def test_each_expiry_goes_to_one_worker(self):
        for worker in self.near, self.far:
            worker.call("subscribe", queue=self.queue, prefetch=5)
        ids = self.follower.call("schedule", queue=self.queue, names=list("abcdefghij"),
                                 after=0)["ids"]
        received = [worker.event()["id"] for worker in (self.near, self.far) for _ in range(5)]
        self.assertCountEqual(received, ids)

    def test_a_half_closed_connection_gets_its_replies_and_events(self):
        self.far.socket.sendall(b'{"op":"schedule","after":"50ms"}')
        self.far.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(self.far.reply()["id"], self.far.event()["id"])
        self.assertRaises(ConnectionError, self.far.receive)

    def test_requests_are_carried_out_after_their_connection_has_closed(self):
        self.far.send(*[{"op": "schedule", "queue": self.queue, "after": "1h"}] * 5000)
        self.far.close()
        wait_for(lambda: len(self.near.list(queue=self.queue)) == 5000, "all of them")

    def test_a_client_that_stalls_holds_up_nobody_and_loses_nothing(self):
        payload = "x" * 200_000
        self.far.call("schedule", queue=self.queue, after="1h", data=payload)
        self.far.send(*[{"op": "list", "queue": self.queue}] * 30)
        for _ in range(50):
            self.follower.call("ping")
        for _ in range(30):
            self.assertEqual(self.far.reply()["timers"][0]["data"], payload)

    def test_many_clients_connect_at_once(self):
        clients = [self.connect(self.follower) for _ in range(400)]
        for tag, client in enumerate(clients):
            client.send({"op": "ping", "tag": tag})
        self.assertEqual([client.reply()["tag"] for client in clients], list(range(400)))

    def test_everything_outlasts_its_leader_and_keeps_its_hosts_zone(self):
        zones = {"far": self.follower.env["TZ"], "near": self.leader.env["TZ"]}
        self.far.call("schedule", queue=self.queue, name="far", cron="0 9 1 1 *")
        self.near.call("schedule", queue=self.queue, name="near", cron="0 9 1 1 *", jitter="1h")
        self.far.call("configure", queue=self.queue, concurrency=7)
        before = self.far.list(queue=self.queue)
        self.assertEqual({timer["name"]: timer["tz"] for timer in before}, zones)
        self.leader.stop()
        self.assertRaises(ConnectionError, self.far.receive)
        client = self.connect(self.follower)
        self.assertCountEqual(client.list(queue=self.queue), before)
        self.assertEqual(client.call("configure", queue=self.queue)["concurrency"], 7)
        client.call("cancel", queue=self.queue, name="near")
        again = client.call("schedule", queue=self.queue, name="near", cron="0 9 1 1 *",
                            jitter="1h", tz=zones["near"])
        self.assertIn(again["due_us"], [timer["due_us"] for timer in before])
        self.assertGreater(again["id"], max(timer["id"] for timer in before))
        self.leader.start()

    def test_export_and_import_move_timers(self):
        self.far.call("schedule", queue=self.queue, name="a", at=4000000000, data={"b": 1})
        backup = self.follower.tqctl("export", check=True).stdout
        self.far.call("cancel", queue=self.queue, name="a")
        self.leader.tqctl("import", input=backup, check=True)
        self.assertEqual(self.far.list(queue=self.queue)[0]["data"], {"b": 1})

    def test_tqctl_and_prometheus_show_the_hosts(self):
        def metrics():
            return self.follower.tqctl("stats", "--prometheus", check=True).stdout
        wait_for(lambda: 'tqd_cluster_hosts{state="follower"} 1' in metrics(), "both hosts")
        self.assertIn('tqd_cluster_replication{mode="none"} 1', metrics())
        address = self.leader.status()["address"]
        self.assertRegex(self.follower.tqctl("cluster", check=True).stdout,
                         rf"{address} +leader +[-+]\d")

    def test_strangers_get_nothing(self):
        host, port = self.leader.status()["address"].split(":")
        idle = [socket.create_connection((host, port), PATIENCE) for _ in range(200)]
        for garbage in b'{"op":"ping"}\n', b"\x01\0\0\0\0\0\0\x01", b"\x16\x03\x01\0\x04abcd":
            with socket.create_connection((host, port), PATIENCE) as stranger:
                stranger.sendall(garbage)
                with suppress(ConnectionError):
                    self.assertLessEqual(len(stranger.recv(100, socket.MSG_WAITALL)), 7)  # an alert
        keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
        with socket.create_connection((host, port), PATIENCE) as stranger:
            self.assertRaises(OSError, keyless.wrap_socket, stranger)
        self.assertEqual(idle[0].recv(1), b"")
        self.far.call("ping")
        for stranger in idle:
            stranger.close()

    def greet(self, key, version):
        """What the leader sends to a TLS client that has this key, until it hangs up."""
        return subprocess.run(
            ["openssl", "s_client", "-quiet", "-psk_identity", "tqd-cluster", "-psk", key,
             "-connect", self.leader.status()["address"]], capture_output=True, timeout=PATIENCE,
            input=b"\x01\0\0\x04" + version.to_bytes(4, "big") + b"test").stdout

    def test_a_wrong_key_gets_nothing_and_another_version_is_named(self):
        self.assertEqual(self.greet("ab" * 32, 1), b"")
        key = self.sql("SELECT encode(link_key, 'hex') FROM tqd.cluster")
        self.assertEqual(self.greet(key, 99)[:1], b"\x01")
        wait_for(lambda: "speaks version 99" in self.leader.log.read_text(), "the message")


class Sql(OnTwoHosts):
    @classmethod
    def prepare(cls):
        cls.role = subprocess.check_output(["id", "-un"], text=True).strip()
        database.sql(f'CREATE ROLE other LOGIN; CREATE ROLE "{cls.role}" LOGIN;'
                     "ALTER DEFAULT PRIVILEGES FOR ROLE tqd GRANT ALL ON TABLES TO other",
                     database=cls.name)

    def setUp(self):
        super().setUp()
        self.sql(f'GRANT EXECUTE ON FUNCTION tqd.submit(text) TO "{self.role}"', "tqd")

    def submission(self, op="schedule", **fields):
        request = json.dumps({"op": op, "queue": self.queue, **fields}, indent=1)
        return f"SELECT tqd.submit($${request}$$);"

    def await_inbox(self):
        wait_for(lambda: self.sql("SELECT count(*) FROM tqd.inbox WHERE error IS NULL") == "0",
                 "the inbox")

    def names(self):
        return sorted(timer["name"] for timer in self.far.list(queue=self.queue))

    def test_a_request_takes_effect_with_its_transaction_and_in_order(self):
        self.sql("BEGIN;" + self.submission(name="undone", after="1h") + "ROLLBACK; BEGIN;"
                 + self.submission(name="a", after="1h") + self.submission(name="b", after="1h")
                 + self.submission("cancel", name="a") + "COMMIT", self.role)
        self.await_inbox()
        self.assertEqual(self.names(), ["b"])

    def test_each_request_takes_effect_once_across_a_change_of_leader(self):
        self.sql(f"SELECT count(tqd.submit(jsonb_build_object('op', 'schedule', 'queue', "
                 f"'{self.queue}', 'after', '1h'))) FROM generate_series(1, 9000)", self.role)
        wait_for(lambda: self.near.call("list", queue=self.queue, limit=1)["timers"], "the first")
        os.kill(self.leader.process.descendant("tqd"), signal.SIGKILL)
        self.await_inbox()
        self.assertEqual(len(self.connect(leader_of(self.site.hosts)).list(queue=self.queue)), 9000)

    def test_a_refused_request_stays_with_its_error(self):
        self.sql(self.submission(name="bad", after=9, typo=1).replace("typo", "söön")
                 + self.submission(name="good", after=99), self.role)
        self.await_inbox()
        self.assertEqual(self.names(), ["good"])
        self.assertEqual(self.sql("SELECT error::json ->> 'error' FROM tqd.inbox"), "bad_request")
        self.assertIn("söön", self.sql("SELECT error FROM tqd.inbox"))
        self.assertEqual(self.sql(r"SELECT tqd.reply_text('\x61c3')"), r"a\303")
        wait_for(lambda: self.far.call("stats")["cluster"]["inbox_refused"] == 1, "the count")

    def test_a_payload_may_have_any_escape(self):
        data = ["a\0b", "\ud83d", "\\u0000"]
        self.sql(self.submission(after="1h", data=data), self.role)
        self.await_inbox()
        self.assertEqual(self.far.list(queue=self.queue)[0]["data"], data)

    def test_what_can_never_work_fails_the_transaction(self):
        for request in "{", "[]", '{"op":"list","queue":"q"}', '{"op":"schedule","after":1}':
            result = database.psql(f"SELECT tqd.submit('{request}')", database=self.name)
            self.assertIn("ERROR", result.stderr)

    def test_a_role_has_its_own_queues_and_nothing_else(self):
        for kind in "text", "json", "jsonb":
            result = database.psql(f"SELECT tqd.submit('{{}}'::{kind})", database=self.name,
                                   role="other")
            self.assertIn("permission denied", result.stderr)
        self.sql("GRANT EXECUTE ON FUNCTION tqd.submit(text) TO other", "tqd")
        self.sql(self.submission(name="theirs", after="1h"), "other")
        self.await_inbox()
        self.assertEqual(self.names(), [])
        self.assertEqual(self.sql("SELECT owner FROM tqd.timer WHERE name = 'theirs'"), "other")
        for statement in ("TABLE tqd.cluster", "TABLE tqd.timer", "DELETE FROM tqd.inbox",
                          "SELECT tqd.take_lease(1, 1, '')", "CREATE TABLE tqd.mine ()"):
            result = database.psql(statement, database=self.name, role="other")
            self.assertIn("permission denied", result.stderr)

    def test_a_role_is_warned_until_a_host_has_seen_its_user(self):
        def warning(role):
            stderr = database.psql(self.submission(after="1h"), database=self.name,
                                   role=role).stderr
            self.await_inbox()
            return stderr
        self.sql("CREATE ROLE shop LOGIN; GRANT EXECUTE ON FUNCTION tqd.submit(text) TO shop")
        for _ in range(2):
            self.assertIn('WARNING:  tqd.submit: no host has seen a Unix user "shop"',
                          warning("shop"))
        self.sql("SELECT tqd.identify('ushop', true)")  # as a host does when the user connects
        self.far.call("ping")
        self.assertEqual([warning("shop"), warning(self.role)], ["", ""])

    def test_only_the_ways_to_submit_are_public_and_the_view_needs_one_grant(self):
        self.assertEqual(self.sql(
            "SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = 'tqd'::regnamespace "
            "AND has_function_privilege('public', oid, 'EXECUTE') ORDER BY 1").split(),
            ["tqd.submit(json)", "tqd.submit(jsonb)"])
        self.far.call("schedule", queue=self.queue, name="a", after="1h", data=1)
        self.sql("CREATE ROLE reader LOGIN; GRANT SELECT ON tqd.timer TO reader")
        self.assertEqual(self.sql(f"SELECT name, payload FROM tqd.timer WHERE queue = "
                                  f"'{self.queue}'", "reader"), "a|1")

    def test_a_dump_of_the_schema_is_a_backup_that_leaves_the_original_alone(self):
        self.far.call("schedule", queue=self.queue, name="saved", at=4000000000, data=[1])
        dump = self.site.folder / "dump.sql"
        with dump.open("w") as out:
            subprocess.run([find_programs() / "pg_dump", "--schema=tqd", self.url], stdout=out,
                           check=True)
        database.sql("CREATE DATABASE restored OWNER tqd")
        database.sql(dump.read_text(), database="restored", role="tqd")
        with Site() as elsewhere:
            host = leader_of([elsewhere.host(url_of(database.endpoint(), database="restored"))])
            self.assertEqual(self.connect(host).list(queue=self.queue),
                             self.far.list(queue=self.queue))

    def test_timers_can_be_read(self):
        name, data = "'; é" + "n" * 250, {"text": "ü'\\" * 20000}
        self.far.call("schedule", queue=self.queue, name=name, at=4000000000, data=data)
        self.far.call("schedule", queue=self.queue, after=0)
        self.far.call("subscribe", queue=self.queue)
        self.far.call("fail", receipt=self.far.event()["receipt"])
        failed, pending = json.loads(self.sql(
            "SET timezone = UTC; SELECT json_agg(t ORDER BY state) FROM tqd.timer t "
            f"WHERE queue = '{self.queue}'"))
        self.assertEqual([failed["state"], failed["name"], failed["payload"]],
                         ["failed", None, None])
        columns = "owner", "name", "payload", "deadline", "state"
        self.assertEqual([pending[column] for column in columns],
                         [self.role, name, data, "2096-10-02T07:06:40+00:00", "pending"])


def can_mount():
    return os.geteuid() == 0 and subprocess.run(
        ["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode == 0


@unittest.skipUnless(can_mount(), "needs root, and mount namespaces")
class Identity(OnNewDatabase):
    def host_with(self, ann, bob, staff):
        files = self.site.folder / str(ann)
        files.mkdir()
        (files / "passwd").write_text(
            f"ann:x:{ann}:{ann}::/:/bin/sh\nbob:x:{bob}:{bob}::/:/bin/sh\n")
        (files / "group").write_text(f"staff:x:{staff}:\n")
        mounts = "".join(f"mount --bind {files}/{name} /etc/{name};"
                         for name in ("passwd", "group"))
        return self.site.host(self.url, wrapper=["unshare", "--mount", "sh", "-ec",
                                                 mounts + 'exec "$@"', "sh"])

    def test_users_and_groups_are_known_by_name(self):
        one, two = self.host_with(5001, 5002, 6001), self.host_with(5002, 5001, 6002)
        leader_of([one, two])
        ann_one = self.connect(one, uid=5001, groups=[6001])
        ann_two, root_two = self.connect(two, uid=5002), self.connect(two)
        bob_two = self.connect(two, uid=5001, groups=[6002, 6001])
        ann_one.call("schedule", queue="q", name="own", after="1h")
        ann_one.call("schedule", queue="q", name="shared", gid=6001, after="1h")
        self.assertEqual([timer["name"] for timer in ann_two.list(all=True)], ["own"])
        self.assertEqual([(timer["name"], timer["gid"]) for timer in bob_two.list(all=True)],
                         [("shared", 6002)])
        self.assertEqual([timer["uid"] for timer in root_two.list(queue="q", uid=5002)], [5002])
        self.assertEqual(root_two.list(queue="q", uid=5001), [])
        anns_number = int(self.sql("SELECT id FROM tqd.principal WHERE key = 'uann'"))
        for client, whose in ((ann_two, {"gid": 6002}), (bob_two, {"gid": 6001}),
                              (bob_two, {"uid": 5002}), (bob_two, {"uid": anns_number}),
                              (root_two, {"uid": 7777})):
            self.assertEqual(client.ask("list", queue="q", **whose)["error"], "forbidden")
        self.assertIn("uid 7777 has none", self.connect(one, uid=7777).receive()["message"])


class Setup(OnNewDatabase):
    def refusal(self, *arguments):
        result = subprocess.run(
            [BUILD / "tqd-cluster", "--socket", self.site.folder / "unused", "--listen",
             "127.0.0.1:0", *arguments], capture_output=True, text=True, timeout=PATIENCE)
        self.assertNotIn("cret", result.stdout + result.stderr)
        self.assertNotEqual(result.returncode, 0)
        return result.stderr

    def test_mistakes_are_named_without_the_password(self):
        for url in ("postgresql://u:se@cret@127.0.0.1/d", "postgresql://u:secret/x@127.0.0.1/d",
                    "postgresql://u:secret%zz@127.0.0.1/d", "mysql://u:secret@127.0.0.1/d"):
            self.assertIn("URL is malformed", self.refusal("--database", url))
        self.assertIn("--databse is unknown", self.refusal("--databse=" + self.url))
        self.assertIn("only options", self.refusal(self.url))
        self.assertIn("--max-memory", self.refusal("--database", self.url, "--max-memory", "lots"))
        self.assertIn("port", self.refusal("--database", self.url, "--listen", "127.0.0.1:x"))
        self.assertIn("No such file", self.refusal("--config", self.site.folder / "none"))
        (self.site.folder / "bad").write_text(f"{self.url}\n\nsecret = 1\n")
        self.assertIn("line 3", self.refusal("--config", self.site.folder / "bad"))

    def test_a_database_that_refuses_is_named_by_tqctl(self):
        for url, cause in ((self.url.replace(PASSWORD, "mis-secret"), "password authentication"),
                           (self.url + "x", "does not exist"),
                           (url_of(f"127.0.0.1:{free_port()}"), "Connection refused")):
            host = self.site.host(url)
            wait_for(lambda: cause in host.tqctl("cluster").stdout, cause)
            self.assertEqual(host.tqctl("cluster").returncode, 1)
            host.stop()
            self.assertIn(cause, host.log.read_text())
            self.assertNotIn("cret", host.log.read_text())

    def test_a_database_that_is_not_utf8_is_refused(self):
        database.sql("CREATE DATABASE latin OWNER tqd ENCODING LATIN1 TEMPLATE template0")
        self.assertIn("encoding is LATIN1, and tqd needs UTF8",
                      self.refusal("--database", url_of(database.endpoint(), database="latin")))

    def test_a_file_is_read_as_people_save_it_and_a_newer_schema_is_refused(self):
        host = self.site.host(f'\ufeff# ours\r\n\r\n DATABASE_URL = "{self.url}"  # "prod" #2\r\n'
                              "User_Memory=3M\t# it's small\r")
        self.assertEqual(leader_of([host]).call("stats")["memory"]["user_limit"], 3 << 20)
        self.sql("UPDATE tqd.cluster SET format = 2")
        self.assertEqual(host.process.popen.wait(PATIENCE), 78)
        self.assertIn("format 2", host.log.read_text())
        self.assertIn("upgrade this host", self.refusal("--database", self.url))


class Mishaps(OnNewDatabase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.host = cls.site.host(cls.url + " # a comment")

    def setUp(self):
        super().setUp()
        leader_of([self.host])

    def test_tqctl_fails_while_the_database_is_away(self):
        def shown():
            result = self.host.tqctl("cluster")
            return result.returncode, "this host: serving" in result.stdout
        database.sql(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS false;"
                     "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                     f"WHERE datname = '{self.name}'")
        wait_for(lambda: "not currently accepting" in self.host.status().get("trouble", ""),
                 "the trouble")
        during = shown()
        database.sql(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS true")
        self.assertEqual(during, (1, False))
        wait_for(lambda: shown() == (0, True), "the recovery")

    def test_a_role_that_does_not_own_the_schema_is_told_so(self):
        self.sql(f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
        host = self.site.host(self.url.replace("//tqd:", "//guest:"))
        wait_for(lambda: "the role that owns the schema" in host.tqctl("cluster").stdout, "why")
        host.stop()

    def test_the_log_says_when_the_schema_was_dropped(self):
        self.assertNotIn("are gone", self.host.log.read_text())
        # It may lose a deadlock with the host's own statements.
        wait_for(lambda: database.psql("DROP SCHEMA tqd CASCADE", database=self.name).returncode
                 == 0, "the drop")
        wait_for(lambda: "timers that it held are gone" in self.host.log.read_text(), "the message")


class Checker(unittest.TestCase):
    def test_it_notices_each_broken_promise(self):
        def faults(stored=(), others=(), **facts):
            job = Job("a", 10, facts.pop("is_distant", False), is_confirmed=True, **facts)
            return [fault.partition(":")[0] for fault in check([job, *others], stored, {"cut"})]
        run, done = Run("one", 11, 11), {"ack_was_sent": True, "ended": 12}
        self.assertEqual(faults(runs=[Run("cut", 11, 11), run], **done), [])
        self.assertEqual(faults(is_distant=True), ["lost"])
        self.assertEqual(faults(["a"]), ["lost"])
        self.assertEqual(faults(["a"], runs=[run], **done), ["returned"])
        self.assertEqual(faults(runs=[run, Run("cut", 13, 13)], **done), ["returned"])
        self.assertEqual(faults(runs=[Run("one", 9, 9)], **done), ["early"])
        self.assertEqual(faults(runs=[run, run], **done), ["doubled"])
        self.assertEqual(faults(others=[Job("b", 0, True, {1})], ids={1}, **done), ["reused"])
