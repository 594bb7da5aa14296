"""Stops workers gracefully on SIGINT and SIGTERM, unless the program handles those itself."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any

from ._pump import Pump

_workers: set[Pump] = set()
_replaced: dict[signal.Signals, Any] = {}
_main_thread_users = 0


def _stop_all(number: int, frame: object) -> None:
    for caught in _replaced:
        signal.signal(caught, signal.SIG_DFL)  # a second signal ends the process
    for worker in list(_workers):
        worker.stop()


def _catch() -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            _replaced.setdefault(number, signal.signal(number, _stop_all))


def _restore() -> None:
    while _replaced:
        signal.signal(*_replaced.popitem())


# A handler's own child processes, as of multiprocessing, must still die of SIGTERM.
os.register_at_fork(after_in_child=_restore)


@contextlib.contextmanager
def running_worker(worker: Pump, client_pumps: set[Pump]) -> Iterator[None]:
    """Lets signals and the client's `close` stop a worker.

    Only the main thread can catch signals. It then stops the other threads' workers too.
    """
    global _main_thread_users
    is_main = threading.current_thread() is threading.main_thread()
    _workers.add(worker)
    client_pumps.add(worker)
    if is_main:
        _main_thread_users += 1
        _catch()
    try:
        yield
    finally:
        _workers.remove(worker)
        client_pumps.remove(worker)
        if is_main:
            _main_thread_users -= 1
            if not _main_thread_users:
                _restore()
