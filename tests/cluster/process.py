"""Starting, watching and ending the processes of a private cluster."""
import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

BUILD = Path(os.environ.get("TQD_BUILD_DIR", ".")).resolve()
PATIENCE = 60


def wait_for(condition, what, patience=PATIENCE):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {patience} s in vain for {what}")
        time.sleep(0.02)
    return result


def free_port():
    """One that the kernel won't hand to an outgoing connection while a server restarts."""
    while True:
        port = 10000 + int.from_bytes(os.urandom(2), "big") % 20000
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


class Process:
    """A process group that writes to a log, and ends at the latest when this program does."""

    def __init__(self, command, log, wrapper=(), env=None):
        self.log = log
        with open(log, "ab") as out:
            self.popen = subprocess.Popen(
                [*wrapper, "setpriv", "--pdeathsig", "KILL", *map(str, command)], cwd="/",
                stdin=subprocess.DEVNULL, stdout=out, stderr=out, start_new_session=True,
                env={**os.environ, **(env or {})})
        self.pid = self.popen.pid

    def is_running(self):
        return self.popen.poll() is None

    def signal_all(self, number):
        if self.is_running():
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self.popen.wait()

    def stop(self, number=signal.SIGTERM):
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE)

    def descendant(self, name):
        """The pid of the member of the group that has this name."""
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                head, _, tail = stat.read_text().rpartition(") ")
                if head.endswith("(" + name) and int(tail.split()[2]) == self.pid:
                    return int(stat.parent.name)
        return None
