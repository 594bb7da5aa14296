"""The thread that keeps a connection for a worker or for timers.

Both clients use it, so that leases are extended whatever a handler blocks, an event loop included.
"""

import contextlib
import logging
import math
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from ._endpoint import READ_SIZE, RECONNECT_PAUSE, Endpoint
from ._errors import Unavailable
from ._machine import Machine
from ._session import Session

log = logging.getLogger("tqd")

_LONGEST_POLL = 3600


class Pump:
    def __init__(self, endpoint: Endpoint, machine: Machine) -> None:
        self.done: Future[None] = Future()
        self.done.set_running_or_notify_cancel()
        self._endpoint = endpoint
        self._machine = machine
        self._socket: socket.socket | None = None
        self._connect_at = 0.0
        self._complaint = ""
        self._actions: deque[Callable[[], None]] = deque()
        self._is_woken = self._has_ended = False
        self._wake_reader, self._wake_writer = socket.socketpair()

    def start(self) -> None:
        threading.Thread(target=self._run, name="tqd", daemon=True).start()

    def submit(self, action: Callable[[], None]) -> None:
        """Has the thread run `action`. It takes no lock, so a signal handler may call it."""
        self._actions.append(action)
        if self._has_ended:
            self._run_actions()  # which only answer their callers now
        elif not self._is_woken:
            self._is_woken = True
            with contextlib.suppress(OSError):  # the thread has ended
                self._wake_writer.send(b"\0", socket.MSG_NOSIGNAL)

    def stop(self) -> None:
        self.submit(self._machine.stop)

    def _run(self) -> None:
        try:
            with self._wake_reader, self._wake_writer, contextlib.ExitStack() as cleanup:
                cleanup.callback(self._disconnect)
                while not self._machine.finished:
                    self._turn()
        except Exception as error:
            self.done.set_exception(error)
        else:
            self.done.set_result(None)
        self._machine.finished = self._has_ended = True
        self._run_actions()

    def _run_actions(self) -> None:
        while self._actions:
            try:
                action = self._actions.popleft()
            except IndexError:  # once this thread has ended, others take them too
                return
            action()

    def _turn(self) -> None:
        self._run_actions()
        connect_at = self._connect()
        deadline = self._machine.turn(time.monotonic())
        if self._machine.finished:
            return
        try:
            self._write()
            self._wait(min(connect_at, deadline or math.inf))
        except ConnectionError as error:
            self._complain(f"lost the connection to tqd: {error}")
            self._disconnect()

    def _connect(self) -> float:
        """Connects if it is time to, and returns when to try again."""
        if self._socket or not self._machine.wants_connection():
            return math.inf
        if time.monotonic() >= self._connect_at:
            self._connect_at = time.monotonic() + RECONNECT_PAUSE
            try:
                self._socket = self._endpoint.try_connect()
            except Unavailable as error:
                self._machine.unavailable(error)
                if self._machine.wants_connection():
                    self._complain(f"{error}; waiting for it")
        if not self._socket:
            return self._connect_at
        self._machine.session = Session()
        self._machine.connected()
        return math.inf

    def _disconnect(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = self._machine.session = None
            self._machine.disconnected()

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            log.warning("%s", complaint)
        self._complaint = complaint

    def _write(self) -> None:
        session = self._machine.session
        if self._socket and session and session.output:
            # What the daemon said before it closed is still to be read, and then the end is.
            with contextlib.suppress(BlockingIOError, BrokenPipeError):
                del session.output[:self._socket.send(session.output, socket.MSG_NOSIGNAL)]

    def _wait(self, deadline: float) -> None:
        session = self._machine.session
        poll = select.poll()
        poll.register(self._wake_reader, select.POLLIN)
        if self._socket and session:
            poll.register(self._socket, select.POLLIN | (select.POLLOUT if session.output else 0))
        seconds = min(max(deadline - time.monotonic(), 0), _LONGEST_POLL)
        for descriptor, events in poll.poll(seconds * 1000):
            if descriptor == self._wake_reader.fileno():
                self._wake_reader.recv(READ_SIZE)
                self._is_woken = False  # before the actions are run, so that none is missed
            elif events != select.POLLOUT:
                self._read()

    def _read(self) -> None:
        assert self._socket and self._machine.session
        for on_reply, message in self._machine.session.receive(self._socket.recv(READ_SIZE)):
            if on_reply:
                on_reply(message)
            elif "event" in message:
                self._complaint = ""
                self._machine.event(message)
