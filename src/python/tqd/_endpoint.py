"""Finding the daemon and connecting to it."""

import contextlib
import os
import socket
import time
import weakref
from datetime import timedelta

from ._errors import Unavailable

READ_SIZE = 64 * 1024
# Well within the second that a restarted daemon leaves for workers to reclaim their jobs.
RECONNECT_PAUSE = 0.1
# How many seconds requests wait for a daemon that has gone, so that a restart fails none.
_RESTART_WAIT = 5

_sockets: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()


def _close_inherited() -> None:
    """A child's copy of a socket would keep a dead parent's jobs leased."""
    for inherited in list(_sockets):
        inherited.close()


os.register_at_fork(after_in_child=_close_inherited)


def timeout_seconds(timeout: timedelta | float | None) -> float | None:
    """Checks it early: a bad one would raise only once a request had been sent."""
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    if seconds is not None and not (isinstance(seconds, (int, float)) and seconds > 0):
        raise ValueError(f"timeout must be positive seconds, a timedelta or None, not {timeout!r}")
    return seconds


class Endpoint:
    def __init__(self, path: "str | os.PathLike[str] | None") -> None:
        default = os.environ.get("TQD_SOCKET") or "/run/tqd.sock"
        self.path = default if path is None else os.fspath(path)
        self._was_reached = False
        self._wait_until: float | None = None

    def try_connect(self) -> socket.socket | None:
        """Returns a non-blocking socket, or None if it is worth trying again after a pause."""
        try:
            with contextlib.ExitStack() as on_failure:
                connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
                connection.setblocking(False)
                connection.connect(self.path)
                on_failure.pop_all()
        except OSError as error:
            self._wait_until = self._wait_until or time.monotonic() + _RESTART_WAIT
            is_busy = isinstance(error, BlockingIOError)
            if (self._was_reached or is_busy) and time.monotonic() < self._wait_until:
                return None
            cause = error.strerror or error
            raise Unavailable(f"cannot connect to tqd at {self.path}: {cause}") from error
        self._was_reached, self._wait_until = True, None
        _sockets.add(connection)
        return connection
