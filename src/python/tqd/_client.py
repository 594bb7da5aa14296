"""The blocking client."""

import asyncio
import builtins
import functools
import inspect
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from datetime import timedelta
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _handlers, _requests, _timers
from ._batches import batches, confirmed_ids
from ._connection import Connection
from ._endpoint import Endpoint, timeout_seconds
from ._jobs import DEFAULT_LEASE, Job, Worker, outcome_of
from ._pump import Pump
from ._records import Expiry, Observation
from ._requests import Call, Page
from ._signals import running_worker
from ._timers import Timer, Timers, TimerState
from ._wire import Duration

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("tqd")


def _method(build: Callable[P, Call[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return client._perform(build(*args, **kwargs))

    _requests.describe(method, build)
    return method


def _iterating(
    build: Callable[P, Call[Page[T]]]
) -> Callable[Concatenate["Client", P], Iterator[T]]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        call: Call[Page[T]] | None = build(*args, **kwargs)
        while call:
            page = client._perform(call)
            yield from page.items
            call = page.following

    _requests.describe(method, build)
    return method


def _timing(build: Callable[P, TimerState]) -> Callable[Concatenate["Client", P], Timer]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Timer:
        state = build(*args, **kwargs)
        timers, pump = client._resources().timers(client._endpoint)
        pump.submit(functools.partial(timers.add, state))
        state.confirmed.result()
        return Timer(state, timers, pump.submit)

    _requests.describe(method, build)
    return method


def _run_callbacks(
    expiries: "SimpleQueue[tuple[TimerState, Expiry] | None]", timers: Timers, pump: Pump
) -> None:
    for state, expiry in iter(expiries.get, None):
        try:
            if not state.cancelled:
                _handlers.call(state.callback, expiry)
        except BaseException:
            log.exception("a timer's callback failed")
        pump.submit(functools.partial(timers.called, state))


class _Resources:
    """The connections and threads that a client has in one process."""

    def __init__(self) -> None:
        self.idle: deque[Connection] = deque()
        self.pumps: set[Pump] = set()
        self._timers: tuple[Timers, Pump] | None = None
        self._lock = threading.Lock()

    def timers(self, endpoint: Endpoint) -> tuple[Timers, Pump]:
        with self._lock:
            if not self._timers:
                expiries: SimpleQueue[tuple[TimerState, Expiry] | None] = SimpleQueue()
                timers = Timers(lambda state, expiry: expiries.put((state, expiry)))
                pump = Pump(endpoint, timers)
                pump.done.add_done_callback(lambda _: expiries.put(None))
                pump.start()
                _start_thread(_run_callbacks, expiries, timers, pump)
                self.pumps.add(pump)
                self._timers = timers, pump
            return self._timers


def _start_thread(target: Callable[..., None], *args: object) -> None:
    threading.Thread(target=target, args=args, name="tqd", daemon=True).start()


def _stop_when_set(stop: threading.Event, pump: Pump) -> None:
    while not (stop.wait(1) or pump.done.done()):
        pass
    pump.stop()


class Client:
    """A client that any number of threads may share, and that goes on working after `fork`.

    `socket` defaults to $TQD_SOCKET, or else /run/tqd.sock. A request that has had no reply for
    `timeout` seconds raises OutcomeUnknown. Each request borrows a connection, made when needed.
    """

    def __init__(
        self, socket: "str | os.PathLike[str] | None" = None, *,
        timeout: timedelta | float | None = 60,
    ) -> None:
        self._endpoint = Endpoint(socket)
        self._timeout = timeout_seconds(timeout)
        # By process id, as servers that fork from C run none of Python's fork hooks.
        self._by_process: dict[int, _Resources] = {}

    schedule = _method(_requests.schedule)
    cancel = _method(_requests.cancel)
    reschedule = _method(_requests.reschedule)
    trigger = _method(_requests.trigger)
    configure = _method(_requests.configure)
    restore = _method(_requests.restore)
    preview = _method(_requests.preview)
    stats = _method(_requests.stats)
    ping = _method(_requests.ping)
    request = _method(_requests.request)
    list = _iterating(_requests.entries)
    history = _iterating(_requests.history)
    timer = _timing(_timers.timer)

    def schedule_many(
        self, queue: str, jobs: Iterable[Mapping[str, Any]], **options: Any
    ) -> builtins.list[int]:
        """Schedules in batches, and returns the ids.

        Each job is a mapping of `schedule`'s keywords, for which `options` are the defaults.
        """
        with confirmed_ids() as ids:
            for call in batches(queue, jobs, options):
                batch = self._perform(call)
                ids += batch
        return ids

    def observe(
        self, queue: str, *, uid: int | None = None, gid: int | None = None
    ) -> Generator[Observation, None, None]:
        """Iterates over what happens in a queue from now on, and takes nothing from it."""
        call = _requests.request("observe", queue=queue, uid=uid, gid=gid)
        connection = Connection(self._endpoint, self._timeout)
        call.result(connection.exchange(call.line))
        return (Observation(event) for event in connection.events("observed"))

    def work(
        self, queue: str, handler: Callable[[Job], object], *, concurrency: int = 1,
        prefetch: int | None = None, lease: Duration = DEFAULT_LEASE,
        stop: threading.Event | None = None, uid: int | None = None, gid: int | None = None,
    ) -> None:
        """Runs `handler` for each job, in this thread and `concurrency` - 1 others.

        A job is acknowledged if the handler returns, and retried if it raises. After SIGINT,
        SIGTERM, `stop.set()` or `close()`, this returns once the running jobs have ended.
        """
        _handlers.require_handler(handler)
        _handlers.require_no_loop(handler)
        if stop is not None and inspect.iscoroutinefunction(stop.wait):
            raise TypeError("stop must be a threading.Event")
        process = os.getpid()
        jobs: SimpleQueue[Job | None] = SimpleQueue()
        worker = Worker(jobs.put, queue, concurrency, prefetch, lease, uid, gid)
        pump = Pump(self._endpoint, worker)
        pump.done.add_done_callback(lambda _: jobs.put(None))
        exits: builtins.list[BaseException] = []

        def run_job(job: Job) -> BaseException | None:
            try:
                _handlers.call(handler, job)
            except BaseException as error:
                if os.getpid() != process:  # a child that the handler has forked is on its way out
                    raise
                if not isinstance(error, (Exception, asyncio.CancelledError)):
                    exits.append(error)
                    pump.stop()
                return error
            return None

        def run_jobs() -> None:
            for job in iter(jobs.get, None):
                pump.submit(functools.partial(worker.finish, job, outcome_of(job, run_job(job))))
            jobs.put(None)

        with running_worker(pump, self._resources().pumps):
            if stop and stop.is_set():
                pump.stop()
            pump.start()
            try:
                for _ in range(concurrency - 1):
                    _start_thread(run_jobs)
                if stop:
                    _start_thread(_stop_when_set, stop, pump)
                run_jobs()
            except BaseException:  # from the program's own signal handler, or in such a child
                if os.getpid() == process:
                    pump.stop()
                    run_jobs()
                raise
        pump.done.result()
        if exits:
            raise exits[0]

    def close(self) -> None:
        """Ends the timers, tells the workers to stop, and closes the idle connections."""
        resources = self._by_process.pop(os.getpid(), None)
        if resources:
            resources.idle.clear()
            for pump in tuple(resources.pumps):
                pump.stop()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _resources(self) -> _Resources:
        pid = os.getpid()
        resources = self._by_process.get(pid)
        if not resources:
            resources = self._by_process.setdefault(pid, _Resources())
            for ancestor in self._by_process.keys() - {pid}:
                self._by_process.pop(ancestor, None)
        return resources

    def _perform(self, call: Call[T]) -> T:
        idle = self._resources().idle
        try:
            connection = idle.pop()
        except IndexError:
            connection = Connection(self._endpoint, self._timeout)
        reply = connection.exchange(call.line)
        idle.append(connection)
        return call.result(reply)
