"""The protocol's requests. Each function here becomes a method of both clients. No I/O.

Parameters are named as the protocol's fields are, so `locals()` is the request.
"""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from ._errors import refusal
from ._records import Cancelled, Entry, Outcome, Run, Scheduled, Settings, State, Stats
from ._wire import Duration, Instant, Message, Zone, encode, instant

T = TypeVar("T")

_PAGE = 1000


class Call(Generic[T]):
    """A request line, and how to read its reply."""

    __slots__ = "line", "_read"

    def __init__(self, line: bytes, read: Callable[[Message], T]) -> None:
        self.line = line
        self._read = read

    def result(self, reply: Message) -> T:
        if not reply["ok"]:
            raise refusal(reply)
        return self._read(reply)


class Page(Generic[T]):
    """Part of a long reply, and the request for the next part if there is one."""

    def __init__(self, items: Iterable[T], following: "Call[Page[T]] | None") -> None:
        self.items = items
        self.following = following


def describe(method: Callable[..., object], build: Callable[..., object]) -> None:
    """Gives a client's method the name, text and parameters of its request, for `help`."""
    signature = inspect.signature(build)
    client = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__name__, method.__doc__ = build.__name__, build.__doc__
    setattr(method, "__signature__", inspect.Signature([client, *signature.parameters.values()]))


def _paged(op: str, fields: Message, key: str, record: Callable[[Message], T]) -> Call[Page[T]]:
    def read(reply: Message) -> Page[T]:
        cursor = reply.get("cursor")
        following = _paged(op, {**fields, "cursor": cursor}, key, record) if cursor else None
        return Page(map(record, reply[key]), following)

    return Call(encode(op, fields), read)


def _cancelled(reply: Message) -> Cancelled:
    count = Cancelled(reply["cancelled"])
    count.in_flight = reply.get("in_flight", 0)
    return count


def require_queue(queue: object) -> None:
    """Without a queue, a request would concern whichever connection happened to carry it."""
    if queue is None:
        raise TypeError("queue must be a str, not None")


def _in_queue(op: str, fields: Message, read: Callable[[Message], T]) -> Call[T]:
    require_queue(fields["queue"])
    return Call(encode(op, fields), read)


def schedule(
    queue: str, *, after: Duration | None = None, at: Instant | None = None,
    every: Duration | None = None, cron: str | None = None, tz: Zone | None = None,
    name: str | None = None, data: Any = None,
    if_exists: Literal["replace", "keep"] | None = None, unique: Duration | None = None,
    count: int | None = None, until: Instant | None = None,
    slack: Duration | None = None, jitter: Duration | None = None,
    max_attempts: int | None = None, max_late: Duration | None = None,
    durable: bool | None = None, uid: int | None = None, gid: int | None = None,
) -> Call[Scheduled]:
    """Schedules a job. One of `after`, `at`, `every` and `cron` says when."""
    return _in_queue("schedule", locals(), Scheduled)


def cancel(
    queue: str, *, name: str | None = None, names: Collection[str] | None = None,
    id: int | None = None, ids: Collection[int] | None = None, prefix: str | None = None,
    state: Literal["failed"] | None = None, all: bool | None = None,
    uid: int | None = None, gid: int | None = None,
) -> Call[Cancelled]:
    """Ends the chosen jobs, and returns their number."""
    return _in_queue("cancel", locals(), _cancelled)


def reschedule(
    queue: str, *, name: str | None = None, names: Collection[str] | None = None,
    id: int | None = None, ids: Collection[int] | None = None,
    state: Literal["failed"] | None = None,
    after: Duration | None = None, at: Instant | None = None, tz: Zone | None = None,
    uid: int | None = None, gid: int | None = None,
) -> Call[int]:
    """Moves the next expiry of the chosen jobs, and returns their number."""
    return _in_queue("reschedule", locals(), lambda reply: int(reply["rescheduled"]))


def trigger(
    queue: str, *, name: str | None = None, id: int | None = None,
    uid: int | None = None, gid: int | None = None,
) -> Call[bool]:
    """Runs a job now, and returns whether there was one. A repeating job keeps its schedule."""
    return _in_queue("trigger", locals(), lambda reply: bool(reply["triggered"]))


def configure(
    queue: str, *, paused: bool | None = None, concurrency: int | None = None,
    rate: int | None = None, per: Duration | None = None, max_attempts: int | None = None,
    backoff: Duration | None = None, max_backoff: Duration | None = None,
    history: int | None = None, reset: bool | None = None,
    uid: int | None = None, gid: int | None = None,
) -> Call[Settings]:
    """Changes the settings that are named, and returns all of the queue's settings."""
    return _in_queue("configure", locals(), Settings)


def entries(
    queue: str | None = None, *, name: str | None = None, id: int | None = None,
    prefix: str | None = None, state: State | None = None, failing: bool | None = None,
    data: bool | None = None, uid: int | None = None, gid: int | None = None,
) -> Call[Page[Entry]]:
    """Iterates, in no order, over a queue's timers, or over all that the caller may see."""
    fields = {**locals(), "limit": _PAGE, "all": queue is None or None}
    return _paged("list", fields, "timers", Entry)


def history(
    queue: str, *, name: str | None = None, id: int | None = None, outcome: Outcome | None = None,
    uid: int | None = None, gid: int | None = None,
) -> Call[Page[Run]]:
    """Iterates over the runs that a queue remembers, newest first."""
    return _paged("history", {**locals(), "limit": _PAGE}, "runs", Run)


def restore(
    entry: Entry | Mapping[str, Any], *, if_exists: Literal["replace", "keep"] | None = None,
    dry_run: bool | None = None,
) -> Call[Scheduled]:
    """Recreates a job from an entry of `list`, or from that entry's `raw`."""
    raw = entry.raw if isinstance(entry, Entry) else entry
    return Call(encode("restore", {**raw, "if_exists": if_exists, "dry_run": dry_run}), Scheduled)


def preview(
    cron: str, *, tz: Zone | None = None, start: Instant | None = None, count: int | None = None,
) -> Call[list[datetime]]:
    """Returns the next expiries of a calendar schedule, after `start` or now."""
    line = encode("preview", {"cron": cron, "tz": tz, "from": start, "count": count})
    return Call(line, lambda reply: [instant(time) for time in reply["times_us"]])


def stats() -> Call[Stats]:
    """Returns the figures of the daemon and of its queues."""
    return Call(encode("stats", {}), Stats)


def ping() -> Call[None]:
    """Returns if the daemon answers."""
    return Call(encode("ping", {}), lambda reply: None)


def request(op: str, **fields: Any) -> Call[Message]:
    """Sends any request that needs no connection of its own, and returns the reply as it came."""
    return Call(encode(op, fields), lambda reply: reply)
