"""A private PostgreSQL server. The role tqd owns the database tqd, and has no other privilege."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

from process import Process, free_port, wait_for

# PostgreSQL refuses to run as root.
NOBODY = 65534
AS_OWNER = ([] if os.geteuid() else
            ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"])
PASSWORD = "s3cret-word"


def find_programs():
    """The folder of the newest server that is installed, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"),
                   key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


def make_folder(path):
    path.mkdir(mode=0o755)
    if AS_OWNER:
        os.chown(path, NOBODY, NOBODY)
    return path


class Postgres:
    def __init__(self, folder, address="127.0.0.1", wrapper=()):
        self.folder = make_folder(folder)
        self.data = folder / "data"
        self.address, self.port, self.wrapper = address, free_port(), wrapper
        self.process = None

    def run(self, program, *arguments):
        subprocess.run([*AS_OWNER, find_programs() / program, *map(str, arguments)], check=True,
                       cwd="/", stdout=subprocess.DEVNULL)

    def create(self, *settings):
        self.run("initdb", "--no-sync", "-A", "trust", "-U", "postgres", "-E", "UTF8",
                 "--locale=C", self.data)
        (self.data / "pg_hba.conf").write_text(
            "local all all trust\nlocal replication all trust\nhost all all all scram-sha-256\n")
        self.start(*settings)
        self.sql(f"CREATE ROLE tqd LOGIN PASSWORD '{PASSWORD}'", database="postgres")
        self.sql("CREATE DATABASE tqd OWNER tqd", database="postgres")
        return self

    def create_as_standby_of(self, primary):
        self.run("pg_basebackup", "-h", primary.folder, "-p", primary.port, "-U", "postgres",
                 "-D", self.data, "-R", "--no-sync", "--checkpoint=fast")
        self.start()
        wait_for(lambda: primary.sql("SELECT state FROM pg_stat_replication") == "streaming",
                 "the standby")
        return self

    def start(self, *settings):
        options = [f"--{setting}" for setting in settings]
        self.process = Process(
            [find_programs() / "postgres", "-D", self.data, "-k", self.folder, "-h", self.address,
             "-p", self.port, *options], self.folder / "log", [*self.wrapper, *AS_OWNER])
        wait_for(lambda: not self.process.is_running()
                 or self.psql("SELECT", database="postgres").returncode == 0, "PostgreSQL")
        assert self.process.is_running(), self.process.log.read_text()

    def crash(self):
        """Stops it without a checkpoint, so that the next start has to recover."""
        if self.process:
            self.process.stop(signal.SIGQUIT)

    def psql_command(self, role="postgres", database="tqd"):
        return [find_programs() / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", self.folder,
                "-p", str(self.port), "-U", role, database]

    def psql(self, script, **whose):
        return subprocess.run(self.psql_command(**whose), input=script, capture_output=True,
                              encoding="utf-8", env={**os.environ, "PGCLIENTENCODING": "UTF8"})

    def sql(self, script, **whose):
        result = self.psql(script, **whose)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def endpoint(self):
        return f"{self.address}:{self.port}"


def url_of(*endpoints, database="tqd"):
    return f"postgresql://tqd:{PASSWORD}@{','.join(endpoints)}/{database}"
