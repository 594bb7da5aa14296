"""The client for asyncio."""

import asyncio
import builtins
import contextvars
import functools
import inspect
import logging
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _handlers, _requests, _timers
from ._async_connection import AsyncConnection, stream
from ._batches import batches, confirmed_ids
from ._endpoint import Endpoint, timeout_seconds
from ._jobs import DEFAULT_LEASE, Job, Worker, outcome_of
from ._pump import Pump
from ._records import Expiry, Observation
from ._requests import Call, Page
from ._signals import running_worker
from ._timers import AsyncTimer, Timers, TimerState
from ._wire import Duration, encode

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("tqd")


def _method(
    build: Callable[P, Call[T]]
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await client._perform(build(*args, **kwargs))

    _requests.describe(method, build)
    return method


def _iterating(
    build: Callable[P, Call[Page[T]]]
) -> Callable[Concatenate["AsyncClient", P], AsyncIterator[T]]:
    async def method(
        client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs
    ) -> AsyncIterator[T]:
        call: Call[Page[T]] | None = build(*args, **kwargs)
        while call:
            page = await client._perform(call)
            for item in page.items:
                yield item
            call = page.following

    _requests.describe(method, build)
    return method


def _timing(
    build: Callable[P, TimerState]
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, AsyncTimer]]:
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncTimer:
        state = build(*args, **kwargs)
        timers, pump = client._resources().timers()
        pump.submit(functools.partial(timers.add, state))
        timer = AsyncTimer(state, timers, pump.submit)
        try:
            await asyncio.wrap_future(state.confirmed)
        except asyncio.CancelledError:
            timer.cancel()
            raise
        return timer

    _requests.describe(method, build)
    return method


class _Tasks:
    """Starts tasks on this loop for a pump's thread, and keeps them from being collected."""

    def __init__(self, on_closed_loop: Callable[[], None]) -> None:
        self.running: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()
        self._context = contextvars.copy_context()
        self._on_closed_loop = on_closed_loop

    def start(
        self, function: Callable[..., Coroutine[Any, Any, None]], *args: object,
        on_cancelled: Callable[..., None] | None = None,
    ) -> None:
        def forget(task: asyncio.Task[None]) -> None:
            self.running.discard(task)
            if on_cancelled and task.cancelled():
                on_cancelled(*args)

        def create() -> None:
            task = self._loop.create_task(function(*args))
            self.running.add(task)
            task.add_done_callback(forget)

        try:
            self._loop.call_soon_threadsafe(create, context=self._context)
        except RuntimeError:
            self._on_closed_loop()


class _Resources:
    """The connections and threads that a client has for one event loop."""

    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self.connection = AsyncConnection(endpoint, timeout)
        self.pumps: set[Pump] = set()
        self._endpoint = endpoint
        self._timers: tuple[Timers, Pump] | None = None

    def timers(self) -> tuple[Timers, Pump]:
        async def call_back(state: TimerState, expiry: Expiry) -> None:
            try:
                if not state.cancelled:
                    await _handlers.complete(state.callback(expiry))
            except Exception:
                log.exception("a timer's callback failed")
            finally:
                pump.submit(functools.partial(timers.called, state))

        if not self._timers:
            tasks = _Tasks(lambda: pump.stop())
            timers = Timers(functools.partial(tasks.start, call_back))
            pump: Pump = Pump(self._endpoint, timers)
            pump.start()
            self.pumps.add(pump)
            self._timers = timers, pump
        return self._timers

    def stop_pumps(self) -> None:
        for pump in self.pumps:
            pump.stop()


class AsyncClient:
    """`Client` for asyncio. The tasks of one event loop share a connection, in the order of their
    requests. A request whose task is cancelled may still be carried out."""

    def __init__(
        self, socket: "str | os.PathLike[str] | None" = None, *,
        timeout: timedelta | float | None = 60,
    ) -> None:
        self._endpoint = Endpoint(socket)
        self._timeout = timeout_seconds(timeout)
        self._by_loop: dict[asyncio.AbstractEventLoop, _Resources] = {}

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

    async def schedule_many(
        self, queue: str, jobs: Iterable[Mapping[str, Any]], **options: Any
    ) -> builtins.list[int]:
        """See `Client.schedule_many`."""
        with confirmed_ids() as ids:
            for call in batches(queue, jobs, options):
                batch = await self._perform(call)
                ids += batch
        return ids

    async def observe(
        self, queue: str, *, uid: int | None = None, gid: int | None = None
    ) -> AsyncIterator[Observation]:
        """Iterates over what happens in a queue once the loop has begun, and takes nothing."""
        line = encode("observe", {"queue": queue, "uid": uid, "gid": gid})
        async for event in stream(self._endpoint, line, "observed"):
            yield Observation(event)

    async def work(
        self, queue: str, handler: Callable[[Job], object], *, concurrency: int = 1,
        prefetch: int | None = None, lease: Duration = DEFAULT_LEASE,
        stop: asyncio.Event | None = None, uid: int | None = None, gid: int | None = None,
    ) -> None:
        """See `Client.work`. An `async def` handler runs in a task, and any other in a thread.

        Cancelling this also stops it gracefully. Cancelling it again cancels `async def` handlers.
        """
        async def run_job(job: Job) -> None:
            error = None
            try:
                await _handlers.call_from_loop(handler, job, threads)
            except BaseException as raised:
                error = raised
                if not isinstance(raised, (Exception, asyncio.CancelledError)):
                    raise
            finally:
                pump.submit(functools.partial(worker.finish, job, outcome_of(job, error)))

        def hand_back(job: Job) -> None:
            """For a task that is cancelled before it begins, as when `asyncio.run` ends."""
            pump.submit(functools.partial(worker.finish, job, ("release", {})))

        async def stop_when_set(event: asyncio.Event) -> None:
            await event.wait()
            pump.stop()

        _handlers.require_handler(handler)
        if stop is not None and not inspect.iscoroutinefunction(stop.wait):
            raise TypeError("stop must be an asyncio.Event")  # any other would block the loop
        tasks = _Tasks(lambda: pump.submit(worker.abandon))
        start = functools.partial(tasks.start, run_job, on_cancelled=hand_back)
        worker: Worker = Worker(start, queue, concurrency, prefetch, lease, uid, gid)
        pump: Pump = Pump(self._endpoint, worker)
        threads = ThreadPoolExecutor(concurrency, "tqd")
        if stop:
            tasks.start(stop_when_set, stop)
        with running_worker(pump, self._resources().pumps):
            if stop and stop.is_set():
                pump.stop()
            pump.start()
            try:
                await asyncio.wrap_future(pump.done)
            except asyncio.CancelledError:
                pump.stop()
                await asyncio.wrap_future(pump.done)
                raise
            finally:
                threads.shutdown(wait=False)
                for task in tasks.running:
                    task.cancel()

    async def close(self) -> None:
        """Ends the timers, tells the workers to stop, and closes once the replies are in."""
        resources = self._by_loop.pop(asyncio.get_running_loop(), None)
        if resources:
            resources.stop_pumps()
            await resources.connection.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def _resources(self) -> _Resources:
        """A client that is made at import can meet many loops, in threads or forked processes."""
        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            for other in tuple(self._by_loop):
                if other.is_closed() and (ended := self._by_loop.pop(other, None)):
                    ended.stop_pumps()
            self._by_loop[loop] = _Resources(self._endpoint, self._timeout)
        return self._by_loop[loop]

    async def _perform(self, call: Call[T]) -> T:
        return call.result(await self._resources().connection.exchange(call.line))
