"""The jobs that a worker holds, from offer to outcome and across connections. No I/O."""

import logging
import traceback
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeAlias

from . import _requests
from ._errors import may_pass, refusal
from ._machine import Machine, ignore
from ._records import Expiry
from ._wire import Duration, Message, convert, decode, encode

P = ParamSpec("P")
Settlement: TypeAlias = tuple[str, Message]

log = logging.getLogger("tqd")

DEFAULT_LEASE = 300
_EXTENSIONS_PER_LEASE = 3
_MAX_RECEIPTS = 1024
# The daemon keeps less than this of a text, but would refuse a line of any length.
_MAX_TEXT = 4096
# How many seconds a stopping worker waits for the daemon to take its last outcomes.
_SETTLE_WAIT = 10


class GiveUp(Exception):
    """Raised by a handler: the job has failed, and another attempt would not help."""


class Retry(Exception):
    """Raised by a handler: this attempt has failed, and the next is to come `after` a while."""

    def __init__(self, reason: str = "", *, after: Duration | None = None) -> None:
        super().__init__(reason)
        self.after = after


class Later(Exception):
    """Raised by a handler: put the job back, with no attempt counted."""

    def __init__(self, after: Duration) -> None:
        super().__init__(after)
        self.after = after


def _chaining(
    schedule: Callable[P, _requests.Call[Any]]
) -> Callable[Concatenate["Job", P], None]:
    def chain(job: "Job", /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Like `schedule`, but in one commit with this job's success, and not otherwise."""
        if job._has_ended:
            raise RuntimeError("chain was called after the handler had ended; is an await missing?")
        request = decode(schedule(*args, **kwargs).line)  # a checked copy
        del request["op"]
        job._chained.append(request)

    return chain


class Job(Expiry):
    """One delivery. Every delivery of an expiry has the same `id` and `due`."""

    queue: str
    attempt: int
    result: str | None = None
    """Set this to leave a text in the queue's history."""
    lost = False
    """Whether this worker's lease has ended, so that the job may be running elsewhere."""

    chain = _chaining(_requests.schedule)

    def __init__(self, raw: Message) -> None:
        super().__init__(raw)
        self._chained: list[Message] = []
        self._has_ended = False


def _text(value: object) -> str:
    try:
        return str(value).encode(errors="backslashreplace").decode()
    except Exception:  # the job needs its outcome all the same
        return f"<unprintable {type(value).__name__}>"


def outcome_of(job: Job, error: BaseException | None) -> Settlement:
    """The request, without its receipt, that reports how a handler ended.

    The handler's thread calls this: it logs, and runs the exception's own code.
    """
    job._has_ended = True
    result = None if job.result is None else _text(job.result)[-_MAX_TEXT:]
    if error is None:
        return "ack", {"result": result, "then": job._chained or None}
    if isinstance(error, Later):
        return "release", {"after": error.after}
    if isinstance(error, (GiveUp, Retry)):
        reason = _text(error) or type(error).__name__
    else:
        log.error("job %r of queue %r failed", job.name or job.id, job.queue, exc_info=error)
        reason = _text("".join(traceback.format_exception_only(type(error), error))).strip()
    trace = _text("".join(traceback.format_exception(error)))
    fields = {"reason": reason[:_MAX_TEXT], "result": result or trace[-_MAX_TEXT:]}
    if isinstance(error, Retry):
        return "retry", {**fields, "after": error.after}
    return "fail" if isinstance(error, GiveUp) else "retry", fields


class _Held:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.key: tuple[int, int] = job.id, job.raw["due_us"]
        self.receipt: int | None = job.raw["receipt"]  # None while this connection has none
        self.outcome: Settlement | None = None


class Worker(Machine):
    """Holds each job until the daemon has confirmed its outcome.

    A new connection reclaims all that is held and reports the outcomes again. No chain is
    scheduled twice, since an expiry that is over cannot be reclaimed.
    """

    def __init__(
        self, start: Callable[[Job], None], queue: str, concurrency: int, prefetch: int | None,
        lease: Duration, uid: int | None, gid: int | None,
    ) -> None:
        super().__init__()
        prefetch = concurrency if prefetch is None else prefetch
        if not 1 <= concurrency <= prefetch:
            raise ValueError("concurrency must be at least 1, and prefetch at least concurrency")
        self._start = start
        self._scope: Message = {"queue": queue, "uid": uid, "gid": gid}
        self._subscription = convert({**self._scope, "prefetch": prefetch, "lease": lease})
        encode("subscribe", self._subscription)  # so that a bad value raises in the caller's thread
        self._concurrency = concurrency
        self._held: dict[tuple[int, int], _Held] = {}
        self._waiting: deque[_Held] = deque()
        self._running: dict[Job, _Held] = {}
        self._acks: list[_Held] = []
        self._stopping = False
        self._extend_every = 0.0
        self._extend_at: float | None = None
        self._abandon_at: float | None = None

    def connected(self) -> None:
        # With no prefetch, nothing is offered ahead of the reclaims.
        self._subscribe({**self._subscription, "prefetch": 0})
        for held in self._held.values():
            fields: Message = {**self._scope, "id": held.key[0], "due_us": held.key[1]}
            self.send(encode("reclaim", fields), partial(self._reclaimed, held))
        if not self._stopping:
            self._subscribe(self._subscription)

    def disconnected(self) -> None:
        self._acks.clear()
        for held in self._held.values():
            held.receipt = None

    def event(self, event: Message) -> None:
        if event["event"] != "expired":
            return
        offered = _Held(Job(event))
        held = self._held.get(offered.key)
        if held and not held.outcome:
            # The lease ended, and the job came back here: it must not run beside itself.
            held.receipt, held.job.lost = offered.receipt, False
        else:
            self._held[offered.key] = offered
            self._waiting.append(offered)

    def finish(self, job: Job, outcome: Settlement) -> None:
        self._settle(self._running.pop(job), outcome)

    def stop(self) -> None:
        if self.session and not self._stopping:
            self.send(encode("unsubscribe", self._scope), ignore)
        self._stopping = True

    def abandon(self) -> None:
        self.finished = True

    def turn(self, now: float) -> float | None:
        self._dispatch()
        self._send_acks()
        if self._stopping and not self._running:
            return self._wind_down(now)
        return self._extend_leases(now)

    def _subscribe(self, fields: Message) -> None:
        self.send(encode("subscribe", fields), self._subscribed)

    def _subscribed(self, reply: Message) -> None:
        if not reply["ok"]:
            error = refusal(reply)
            raise ConnectionError(error) if may_pass(error) else error
        self._extend_every = reply["lease_us"] / 1e6 / _EXTENSIONS_PER_LEASE

    def _reclaimed(self, held: _Held, reply: Message) -> None:
        held.receipt = reply.get("receipt")
        if held.receipt is None:
            self._lose(held)
        elif held.outcome:
            self._settle(held, held.outcome)
        else:
            held.job.lost = False

    def _lose(self, held: _Held) -> None:
        held.receipt, held.job.lost = None, True
        if held.job not in self._running:
            self._forget(held)

    def _forget(self, held: _Held) -> None:
        if self._held.get(held.key) is held:
            del self._held[held.key]

    def _dispatch(self) -> None:
        while self._waiting and (self._stopping or len(self._running) < self._concurrency):
            held = self._waiting[0]
            if held.job.lost:
                pass
            elif self._stopping:
                self._settle(held, ("release", {}))
            elif held.receipt is None:
                return
            else:
                self._running[held.job] = held
                self._start(held.job)
            self._waiting.popleft()

    def _settle(self, held: _Held, outcome: Settlement) -> None:
        op, fields = held.outcome = outcome
        if held.job.lost:
            log.warning("job %r ended after its lease, and may run again", held.job.id)
            self._forget(held)
        elif held.receipt is None:
            pass  # until it is reclaimed
        elif op == "ack" and not any(fields.values()):
            self._acks.append(held)
        else:
            try:
                line = encode(op, {**fields, "receipt": held.receipt})
            except (TypeError, ValueError) as error:
                self._settle(held, outcome_of(held.job, error))
            else:
                self.send(line, partial(self._settled, [held]))

    def _send_acks(self) -> None:
        while self._acks:
            batch, self._acks = self._acks[:_MAX_RECEIPTS], self._acks[_MAX_RECEIPTS:]
            line = encode("ack", {"receipts": [held.receipt for held in batch]})
            self.send(line, partial(self._settled, batch))

    def _settled(self, batch: list[_Held], reply: Message) -> None:
        for held in batch:
            # A refused chain or `after` leaves the job leased, so it counts as the handler's error.
            fields = held.outcome[1] if held.outcome else {}
            if not reply["ok"] and (fields.get("then") or fields.get("after") is not None):
                self._settle(held, outcome_of(held.job, refusal(reply)))
            else:
                self._forget(held)

    def _extend_leases(self, now: float) -> float | None:
        if not (self._held and self._extend_every):
            self._extend_at = None
        elif self._extend_at is None:
            self._extend_at = now + self._extend_every
        elif now >= self._extend_at:
            self._extend_at = now + self._extend_every
            for held in self._held.values():
                if held.receipt and not held.outcome:
                    line = encode("extend", {"receipt": held.receipt})
                    self.send(line, partial(self._extended, held, held.receipt))
        return self._extend_at

    def _extended(self, held: _Held, receipt: int, reply: Message) -> None:
        if reply.get("extended") == 0 and held.receipt == receipt and not held.outcome:
            self._lose(held)

    def _wind_down(self, now: float) -> float | None:
        self._abandon_at = self._abandon_at or now + _SETTLE_WAIT
        if not self._held and not (self.session and self.session.waiters):
            self.finished = True
        elif now >= self._abandon_at:
            log.warning("stopped with %d jobs unconfirmed, which may run again", len(self._held))
            self.finished = True
        return self._abandon_at
