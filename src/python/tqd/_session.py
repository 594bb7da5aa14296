"""One connection's framing, and the matching of replies to requests. No I/O."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from ._wire import Message, decode

Waiter = TypeVar("Waiter")


class Reader:
    """Turns chunks of bytes into messages."""

    def __init__(self) -> None:
        self._unfinished: list[bytes] = []

    def read(self, chunk: bytes) -> Iterator[Message]:
        """Gives the messages that the chunk completes. An empty chunk is the end of the stream."""
        if not chunk:
            raise ConnectionResetError("the daemon closed the connection")
        lines = chunk.split(b"\n")
        rest = lines.pop()
        if lines and self._unfinished:
            lines[0] = b"".join([*self._unfinished, lines[0]])
            self._unfinished.clear()
        if rest:
            self._unfinished.append(rest)
        return map(decode, lines)


class Session(Generic[Waiter]):
    """Replies come in the order of their requests, so a queue of waiters matches them."""

    def __init__(self) -> None:
        self.output = bytearray()
        self.waiters: deque[Waiter] = deque()
        self._reader = Reader()

    def send(self, line: bytes, waiter: Waiter) -> None:
        self.output += line
        self.waiters.append(waiter)

    def receive(self, chunk: bytes) -> Iterator[tuple[Waiter | None, Message]]:
        """Yields each message that the chunk completes, with its waiter if it is a reply."""
        for message in self._reader.read(chunk):
            yield self.waiters.popleft() if "ok" in message and self.waiters else None, message
