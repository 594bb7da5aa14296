"""Replies and events as objects. tqd-protocol(7) gives the meaning of each field."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._wire import MICROSECOND, Message, instant

State: TypeAlias = Literal["pending", "ready", "leased", "failed", "done"]
Outcome: TypeAlias = Literal["acked", "retried", "failed", "lapsed", "skipped"]

_INSTANTS = frozenset("at due ended fired last_run next owed started until".split())


class Record:
    """A message whose fields are attributes, with `due_us` as `due`, and so on.

    A declared field that the message lacks reads as its default, or else as None. Times are
    converted when they are read, as most never are.
    """

    raw: Message
    """The message as it came."""

    def __init__(self, raw: Message) -> None:
        self.__dict__.update(raw)
        self.raw = raw

    def __repr__(self) -> str:
        names = (field.removesuffix("_us") for field in self.raw if field not in ("ok", "event"))
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"

    def _absent(self, name: str) -> object:
        microseconds = self.__dict__.get(name + "_us")
        if microseconds is not None:
            return instant(microseconds) if name in _INSTANTS else microseconds * MICROSECOND
        if any(name in getattr(base, "__annotations__", ()) for base in type(self).__mro__):
            return None
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    if not TYPE_CHECKING:  # or a type checker would accept any name
        __getattr__ = _absent


class Scheduled(Record):
    id: int
    due: datetime
    kept: bool = False
    updated: bool = False
    replaced: bool = False


class Cancelled(int):
    """How many timers were cancelled. Workers may still be running `in_flight` of them."""

    in_flight = 0


class Expiry(Record):
    id: int
    name: str | None
    data: Any
    due: datetime
    fired: datetime
    missed: int = 0
    last: bool = False


class Entry(Record):
    id: int
    state: State
    due: datetime
    clock: Literal["elapsed", "wall"]
    name: str | None
    queue: str
    data: Any
    uid: int | None
    gid: int | None
    creator: int | None
    durable: bool
    cron: str | None
    tz: str | None
    every: timedelta | None
    count: int | None
    until: datetime | None
    slack: timedelta | None
    jitter: timedelta | None
    jitter_offset: timedelta | None
    max_late: timedelta | None
    max_attempts: int | None
    unique: timedelta | None
    attempts: int = 0
    missed: int = 0
    failing: int = 0
    reason: str | None
    owed: datetime | None
    next: datetime | None
    started: datetime | None
    last_run: datetime | None
    last_outcome: Outcome | None
    last: bool = False
    replaced: bool = False


class Run(Record):
    id: int
    name: str | None
    outcome: Outcome
    attempt: int
    due: datetime
    started: datetime
    ended: datetime
    reason: str | None
    result: str | None


class Observation(Record):
    what: Outcome | Literal["expired", "offered", "released", "dropped"]
    queue: str
    id: int | None
    name: str | None
    data: Any
    due: datetime | None
    at: datetime | None
    attempt: int | None
    reason: str | None
    dropped: int = 0


class Settings(Record):
    paused: bool
    concurrency: int
    rate: int
    per: timedelta
    max_attempts: int
    backoff: timedelta
    max_backoff: timedelta
    history: int


class QueueStats(Record):
    queue: str
    uid: int | None
    gid: int | None
    timers: int
    pending: int
    ready: int
    leased: int
    failed: int
    failing: int
    subscribers: int
    oldest_ready: timedelta | None
    paused: bool = False
    settings: Settings | None

    def __init__(self, raw: Message) -> None:
        super().__init__(raw)
        self.settings = Settings(raw["settings"]) if "settings" in raw else None


class Memory(Record):
    used: int
    limit: int
    user_used: int
    user_limit: int


class Lateness(Record):
    count: int
    sum: timedelta
    p50: timedelta
    p90: timedelta
    p99: timedelta
    p999: timedelta
    max: timedelta
    buckets: list[int]


class Stats(Record):
    version: str
    protocol: int
    uptime: timedelta
    timers: int
    connections: int
    requests: int
    refused: int
    scheduled: int
    rescheduled: int
    cancelled: int
    expired: int
    missed: int
    skipped: int
    acked: int
    retried: int
    failed: int
    storage: Literal["ok", "full", "failing"]
    memory: Memory
    lateness: Lateness
    queues: list[QueueStats]

    def __init__(self, raw: Message) -> None:
        super().__init__(raw)
        self.memory = Memory(raw["memory"])
        self.lateness = Lateness(raw["lateness"])
        self.queues = [QueueStats(queue) for queue in raw["queues"]]
