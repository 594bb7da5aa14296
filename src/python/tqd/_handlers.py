"""Calls the program's handlers and callbacks, so that none passes for done without having run."""

import asyncio
import contextlib
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import TypeVar

from ._jobs import GiveUp, Later, Retry

T = TypeVar("T")

_NO_GENERATOR = "a handler must not be a generator, whose body would never run"


def require_handler(handler: Callable[[T], object]) -> None:
    """Refuses one that could only use up the attempts of every job in the queue."""
    if inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler):
        raise TypeError(_NO_GENERATOR)
    try:
        # A decorator may supply some of the arguments of the function that it wraps.
        inspect.signature(handler, follow_wrapped=False).bind(None)
    except ValueError:
        pass  # a built-in function that does not tell its parameters
    except TypeError as error:
        raise TypeError(f"the handler must be a function that takes a job: {error}") from None


def require_no_loop(handler: Callable[[T], object]) -> None:
    """`call` cannot run a coroutine in a thread whose event loop it blocks."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return
    if inspect.iscoroutinefunction(handler):
        raise TypeError("Client.work would block this event loop; use AsyncClient")


def _check(result: object) -> None:
    if isinstance(result, (GiveUp, Later, Retry)):
        raise result
    if inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError(_NO_GENERATOR)


async def complete(result: object) -> None:
    """Waits for whatever work a function has returned instead of doing it."""
    if inspect.isawaitable(result):
        result = await result
    # Not any awaitable: some, such as connection pools, give themselves.
    while inspect.iscoroutine(result) or isinstance(result, (asyncio.Future, Future)):
        result = await (asyncio.wrap_future(result) if isinstance(result, Future) else result)
    _check(result)


def call(function: Callable[[T], object], argument: T) -> None:
    result = function(argument)
    if result is None:
        return
    if inspect.isawaitable(result) or isinstance(result, Future):
        asyncio.run(complete(result))
    else:
        _check(result)


async def call_from_loop(function: Callable[[T], object], argument: T, threads: Executor) -> None:
    """Runs an `async def` on the loop, and any other function in one of the threads."""
    def run() -> object:
        try:
            return function(argument)
        except StopIteration as error:  # a future cannot hold it, and would never be done
            raise RuntimeError("the handler raised StopIteration") from error

    if inspect.iscoroutinefunction(function):
        await complete(function(argument))
        return
    context = contextvars.copy_context()
    running = asyncio.wrap_future(threads.submit(lambda: context.run(run)))
    while not running.done():
        # Nothing stops a thread. Were its job retried now, it would run twice.
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.wait([running])
    await complete(running.result())
