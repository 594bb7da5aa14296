"""A private daemon for each test, and ways to wait without guessing how long things take."""

import faulthandler
import logging
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
import unittest
from concurrent.futures import Future

import tqd

PATIENCE = 30

logging.getLogger("tqd").addHandler(logging.NullHandler())


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return value


def in_thread(function, *args, **kwargs):
    future = Future()

    def run():
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Daemon:
    def __init__(self, folder):
        self.folder = folder
        self.socket = f"{folder}/socket"

    def start(self, *options):
        options += "--socket", self.socket, "--state-dir", f"{self.folder}/state"
        self.process = subprocess.Popen([os.environ["TQD"], *options], stderr=subprocess.DEVNULL)
        until(self._answers)

    def _answers(self):
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(self.socket):
                return False
            try:
                probe.sendall(b'{"op":"ping"}\n')
                probe.shutdown(socket.SHUT_WR)
                return probe.recv(100, socket.MSG_WAITALL)
            except ConnectionError:
                return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self, *options):
        self.kill()
        self.start(*options)


class DaemonTest(unittest.TestCase):
    def setUp(self):
        faulthandler.dump_traceback_later(4 * PATIENCE, exit=True)
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        folder = tempfile.TemporaryDirectory(prefix="tqd-", ignore_cleanup_errors=True)
        self.addCleanup(folder.cleanup)
        self.daemon = Daemon(folder.name)
        self.daemon.start()
        self.addCleanup(self.daemon.kill)
        self.client = tqd.Client(self.daemon.socket)
        self.addCleanup(self.client.close)

    def program(self, source):
        """Runs Python in another process, with pipes for its input and output."""
        child = subprocess.Popen(
            [sys.executable, "-u", "-c", textwrap.dedent(source)], text=True,
            env={**os.environ, "TQD_SOCKET": self.daemon.socket},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        )
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def assert_ends(self, child, output):
        self.assertEqual((child.communicate(timeout=PATIENCE)[0], child.returncode), (output, 0))

    def work(self, handler, **options):
        """Starts a worker on the queue q. Returns a function that stops it, giving its future."""
        stop = threading.Event()
        worker = in_thread(self.client.work, "q", handler, stop=stop, **options)
        self.addCleanup(worker.result, PATIENCE)
        self.addCleanup(stop.set)
        return lambda: stop.set() or worker

    def due(self, count):
        self.client.schedule_many("q", ({"data": i} for i in range(count)), after=0)

    def await_empty(self):
        until(lambda: not any(self.client.list("q")))

    def await_leased(self, count):
        until(lambda: self.client.stats().queues[0].leased == count)

    def await_unsubscribed(self):
        until(lambda: self.client.stats().queues[0].subscribers == 0)

    def runs(self, name=None):
        return list(self.client.history("q", name=name))[::-1]

    def outcomes(self, name=None):
        return [run.outcome for run in self.runs(name)]
