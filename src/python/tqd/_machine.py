"""The interface between state that outlives connections and the thread that keeps them."""

from collections.abc import Callable
from typing import TypeAlias

from ._errors import Unavailable
from ._session import Session
from ._wire import Message

OnReply: TypeAlias = Callable[[Message], None]


def ignore(reply: Message) -> None:
    """For a request whose reply changes nothing."""


class Machine:
    """A state machine that does no I/O. Only its `Pump` calls it, and so it needs no lock.

    A method raises ConnectionError to ask for a new connection.
    """

    def __init__(self) -> None:
        self.session: Session[OnReply] | None = None
        self.finished = False

    def send(self, line: bytes, on_reply: OnReply) -> None:
        assert self.session
        self.session.send(line, on_reply)

    def wants_connection(self) -> bool:
        return True

    def connected(self) -> None:
        """There is a new session."""

    def disconnected(self) -> None:
        """The session is gone, and its requests will get no replies."""

    def unavailable(self, error: Unavailable) -> None:
        """Connecting has failed for longer than a caller should wait. The pump keeps trying."""

    def event(self, event: Message) -> None:
        """The daemon has sent an event."""

    def turn(self, now: float) -> float | None:
        """Runs before each wait, and returns when it must run again at the latest."""
        return None

    def stop(self) -> None:
        """Is to lead to `finished`."""
