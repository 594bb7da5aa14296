"""A connection on an event loop, which carries the requests of any number of tasks."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator

from ._endpoint import READ_SIZE, RECONNECT_PAUSE, Endpoint
from ._errors import Unavailable, outcome_unknown, refusal
from ._session import Reader, Session
from ._wire import Message

# Further tasks wait their turn, which bounds the output buffer.
_MAX_IN_FLIGHT = 256


async def _connect(endpoint: Endpoint) -> socket.socket:
    while not (connected := endpoint.try_connect()):
        await asyncio.sleep(RECONNECT_PAUSE)
    return connected


async def stream(endpoint: Endpoint, line: bytes, kind: str) -> AsyncIterator[Message]:
    """Sends a request on a connection of its own, and reads events no faster than the caller."""
    loop = asyncio.get_running_loop()
    reader = Reader()
    with await _connect(endpoint) as connection:
        try:
            await loop.sock_sendall(connection, line)
            while True:
                for message in reader.read(await loop.sock_recv(connection, READ_SIZE)):
                    if message.get("ok") is False:
                        raise refusal(message)
                    if message.get("event") == kind:
                        yield message
        except ConnectionError as error:
            raise Unavailable(f"lost the connection to tqd: {error}") from error


class AsyncConnection:
    """It uses the bare socket, as a transport does not tell whether a failed write sent a part."""

    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._socket: socket.socket | None = None
        self._session: Session[asyncio.Future[Message]] = Session()
        self._window = asyncio.Semaphore(_MAX_IN_FLIGHT)
        self._connecting = asyncio.Lock()
        self._watchdog: asyncio.TimerHandle | None = None
        self._progress_at = 0.0

    def __del__(self) -> None:
        if self._socket:
            self._socket.close()

    async def exchange(self, line: bytes) -> Message:
        async with self._window:
            reply: asyncio.Future[Message] = self._loop.create_future()
            # A task that waits for the lock is older than this one, and goes first.
            if self._connecting.locked() or not self._send(line, reply):
                async with self._connecting:
                    if not self._send(line, reply):
                        self._attach(await _connect(self._endpoint))
                        self._send(line, reply, is_new=True)
            return await reply

    async def close(self) -> None:
        if self._session.waiters:
            await asyncio.wait(self._session.waiters)
        self._drop("the client was closed")

    def _attach(self, connected: socket.socket) -> None:
        self._socket = connected
        self._loop.add_reader(connected.fileno(), self._read)

    def _send(self, line: bytes, reply: "asyncio.Future[Message]", is_new: bool = False) -> bool:
        """Returns False, having sent nothing, if a new connection is needed."""
        if not self._socket:
            return False
        if not self._session.waiters:
            try:
                line = line[self._socket.send(line, socket.MSG_NOSIGNAL):]
            except ConnectionError as error:
                if not is_new:  # or else the daemon has left a line that says why
                    self._drop(error)
                    return False
            self._progress_at = self._loop.time()
            if not self._watchdog:
                self._watch()
        if line and not self._session.output:
            self._loop.add_writer(self._socket.fileno(), self._write)
        self._session.send(line, reply)
        return True

    def _write(self) -> None:
        assert self._socket
        output = self._session.output
        with contextlib.suppress(BlockingIOError, ConnectionError):  # reading finds the end
            del output[:self._socket.send(output, socket.MSG_NOSIGNAL)]
        if not output:
            self._loop.remove_writer(self._socket.fileno())

    def _read(self) -> None:
        assert self._socket
        try:
            for reply, message in self._session.receive(self._socket.recv(READ_SIZE)):
                if reply and not reply.done():
                    reply.set_result(message)
            self._progress_at = self._loop.time()
        except BlockingIOError:
            pass
        except OSError as error:
            self._drop(error)

    def _watch(self) -> None:
        if self._timeout is not None:
            self._watchdog = self._loop.call_at(self._progress_at + self._timeout, self._check)

    def _check(self) -> None:
        self._watchdog = None
        if self._timeout is None or not self._session.waiters:
            return
        if self._loop.time() < self._progress_at + self._timeout:
            self._watch()
        else:
            self._drop("timed out")

    def _drop(self, cause: object) -> None:
        if self._socket:
            self._loop.remove_reader(self._socket.fileno())
            self._loop.remove_writer(self._socket.fileno())
            self._socket.close()
        for reply in self._session.waiters:
            if not reply.done():
                reply.set_exception(outcome_unknown(cause))
        self._socket, self._session = None, Session()
