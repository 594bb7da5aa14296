"""Hosts of a private cluster, each a tqd-cluster with its children."""
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from client import Connection
from postgres import Postgres
from process import BUILD, Process, free_port, wait_for


class Host:
    def __init__(self, folder, name, url, options=None, wrapper=(), env=None):
        self.name, self.wrapper, self.env = name, wrapper, {"TZ": "UTC", **(env or {})}
        self.socket, self.log = folder / f"{name}.sock", folder / f"{name}.log"
        self.config = folder / f"{name}.conf"
        self.config.write_text(url + "\n")
        self.options = ["--listen", f"127.0.0.1:{free_port()}"] if options is None else options
        self.process = None

    def start(self):
        self.process = Process([BUILD / "tqd-cluster", "--config", self.config, "--socket",
                                self.socket, *self.options], self.log, self.wrapper, self.env)
        return self

    def kill(self):
        self.process.kill()

    def stop(self):
        assert self.process.stop() == 0, self.log.read_text()

    def connect(self, **who):
        return Connection(self.socket, **who)

    def call(self, op, **fields):
        with self.connect() as connection:
            return connection.call(op, **fields)

    def tqctl(self, *arguments, **options):
        return subprocess.run([BUILD / "tqctl", "--socket", self.socket, *arguments],
                              capture_output=True, text=True, **options)

    def status(self):
        """Empty if the host is down or frozen."""
        try:
            with Connection(f"{self.socket}.status") as connection:
                return connection.receive(timeout=1)
        except OSError:
            return {}

    def known_leader(self):
        status = self.status()
        return status.get("serving") and status.get("cluster", {}).get("leader")


def leader_of(hosts):
    """Waits until all of these hosts are served by the same one of them, and returns that."""
    def agreed():
        leaders = {host.known_leader() for host in hosts}
        return next((host for host in hosts if leaders == {host.status().get("address", "")}), None)
    return wait_for(agreed, "a leader among " + ", ".join(host.name for host in hosts))


class Site(ExitStack):
    """A temporary folder, and everything that runs in it. A failure prints the logs."""

    def __init__(self, parent=None):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=parent)))
        self.folder.chmod(0o755)
        self.hosts = []

    def postgres(self, name="db", **where):
        server = Postgres(self.folder / name, **where)
        self.callback(server.crash)
        return server

    def host(self, url, **how):
        host = Host(self.folder, f"host{len(self.hosts) + 1}", url, **how)
        self.hosts.append(host)
        self.callback(host.kill)
        return host.start()

    def logs(self):
        return "".join(f"--- {log.name}\n{log.read_text(errors='replace')}"
                       for log in sorted(self.folder.glob("*.log")))

    def __exit__(self, kind, error, trace):
        if kind and issubclass(kind, Exception):
            print(self.logs(), flush=True)
        return super().__exit__(kind, error, trace)
