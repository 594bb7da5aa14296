"""A blocking connection, which one thread uses at a time."""

import socket
import time
from collections import deque
from collections.abc import Iterator

from ._endpoint import READ_SIZE, RECONNECT_PAUSE, Endpoint
from ._errors import Unavailable, outcome_unknown
from ._session import Reader
from ._wire import Message


class Connection:
    """It connects when it has something to send, and closes when it is dropped."""

    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._socket: socket.socket | None = None
        self._reader = Reader()
        self._messages: deque[Message] = deque()

    def __del__(self) -> None:
        self._close()

    def exchange(self, line: bytes) -> Message:
        try:
            # A Unix socket whose peer has gone takes no byte, so nothing is sent twice.
            if not self._send(line):
                self._connect()
                self._send(line)  # if this fails too, the daemon has left a line that says why
            while "ok" not in (message := self._receive()):
                pass
            return message
        except BaseException as error:
            self._close()
            if isinstance(error, OSError) and not isinstance(error, Unavailable):
                raise outcome_unknown(error) from error
            raise

    def events(self, kind: str) -> Iterator[Message]:
        assert self._socket
        self._socket.settimeout(None)
        try:
            while True:
                if (message := self._receive()).get("event") == kind:
                    yield message
        except ConnectionError as error:
            raise Unavailable(f"lost the connection to tqd: {error}") from error

    def _connect(self) -> None:
        self._close()
        while not (connected := self._endpoint.try_connect()):
            time.sleep(RECONNECT_PAUSE)
        connected.settimeout(self._timeout)
        self._socket, self._reader, self._messages = connected, Reader(), deque()

    def _close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None

    def _send(self, line: bytes) -> bool:
        """Returns whether any of the line went out."""
        sent = 0
        try:
            while self._socket and sent < len(line):
                sent += self._socket.send(line[sent:], socket.MSG_NOSIGNAL)
        except ConnectionError:
            pass
        return sent > 0

    def _receive(self) -> Message:
        assert self._socket
        while not self._messages:
            self._messages.extend(self._reader.read(self._socket.recv(READ_SIZE)))
        return self._messages.popleft()
