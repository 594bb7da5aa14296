"""Connection timers, which are set again on each new connection. No I/O."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeAlias

from ._errors import Unavailable, may_pass, outcome_unknown, refusal
from ._machine import Machine, ignore
from ._records import Expiry
from ._wire import Duration, Instant, Message, Zone, convert, decode, encode, instant

log = logging.getLogger("tqd")

Callback: TypeAlias = Callable[[Expiry], object]
Submit: TypeAlias = Callable[[Callable[[], None]], None]


class TimerState:
    """What is left of a timer's schedule, and whether its callback is running."""

    def __init__(self, callback: Callback, fields: Message) -> None:
        self.callback = callback
        self.fields = fields
        self.id: int | None = None  # on the current connection
        self.due_us: int | None = None  # the next deadline, once the daemon has given one
        self.every_us = 0
        self.cancelled = False
        self.busy = False
        self.held_back: Message | None = None
        self.confirmed: Future[None] = pending_future()

    def request(self) -> bytes:
        fields = self.fields
        if self.due_us is not None and "cron" not in fields:
            # The deadline includes the jitter.
            fields = {**fields, "after": None, "jitter": None, "at": instant(self.due_us)}
        return encode("schedule", fields)


def pending_future() -> "Future[Any]":
    """One that a cancelled task cannot cancel in turn, so that it can always be completed."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def timer(
    callback: Callback, *, after: Duration | None = None, at: Instant | None = None,
    every: Duration | None = None, cron: str | None = None, tz: Zone | None = None,
    name: str | None = None, data: Any = None, count: int | None = None,
    until: Instant | None = None, slack: Duration | None = None, jitter: Duration | None = None,
) -> TimerState:
    """Calls back at each expiry, for as long as this client lives. It replaces its namesake."""
    fields = {field: value for field, value in locals().items() if field != "callback"}
    return TimerState(callback, decode(encode("schedule", fields)))  # a checked copy


class Timers(Machine):
    def __init__(self, start: Callable[[TimerState, Expiry], None]) -> None:
        super().__init__()
        self._start = start
        self._live: dict[object, TimerState] = {}  # by name, or else by itself
        self._unconfirmed: dict[TimerState, None] = {}  # an ordered set
        self._by_id: dict[int, TimerState] = {}
        self._moves: set[Future[bool]] = set()

    def add(self, state: TimerState) -> None:
        self._unconfirmed[state] = None
        if self.finished:
            self.stop()
        elif self.session:
            self._arm(state)

    def cancel(self, state: TimerState) -> None:
        if state.id is not None:
            self.send(encode("cancel", {"id": state.id}), ignore)
        self._drop(state)

    def move(self, state: TimerState, fields: Message, moved: "Future[bool]") -> None:
        if state.id is not None:
            self._moves.add(moved)
            line = encode("reschedule", {**fields, "id": state.id})
            self.send(line, partial(self._moved, state, moved))
        elif self._live.get(self._key(state)) is state:
            moved.set_exception(Unavailable("the connection to tqd is lost"))
        else:
            moved.set_result(False)

    def called(self, state: TimerState) -> None:
        event, state.held_back, state.busy = state.held_back, None, False
        if event:
            self._call(state, event)

    def wants_connection(self) -> bool:
        return bool(self._live or self._unconfirmed)

    def connected(self) -> None:
        for state in dict.fromkeys([*self._live.values(), *self._unconfirmed]):
            self._arm(state)

    def disconnected(self) -> None:
        for state in self._by_id.values():
            state.id = None
        self._by_id.clear()
        while self._moves:
            self._moves.pop().set_exception(outcome_unknown("the connection was lost"))

    def unavailable(self, error: Unavailable) -> None:
        for state in self._unconfirmed:
            state.confirmed.set_exception(error)
            self._drop(state)
        self._unconfirmed.clear()

    def event(self, event: Message) -> None:
        state = self._by_id.get(event["id"]) if event["event"] == "expired" else None
        if not state:
            return
        state.due_us = event["due_us"] + state.every_us
        if "count" in state.fields:
            state.fields["count"] -= 1
        if event.get("last") or not ("every" in state.fields or "cron" in state.fields):
            self._drop(state)
        self._call(state, event)

    def stop(self) -> None:
        self.unavailable(Unavailable("the client is closed"))
        for state in self._live.values():
            state.cancelled = True
        self.finished = True

    @staticmethod
    def _key(state: TimerState) -> object:
        return state.fields.get("name", state)

    def _drop(self, state: TimerState) -> None:
        if state.id is not None:
            del self._by_id[state.id]
            state.id = None
        if self._live.get(self._key(state)) is state:
            del self._live[self._key(state)]

    def _arm(self, state: TimerState) -> None:
        self.send(state.request(), partial(self._armed, state))

    def _armed(self, state: TimerState, reply: Message) -> None:
        if not reply["ok"]:
            self._refused(state, reply)
            return
        replaced = self._live.get(self._key(state))
        if replaced and replaced is not state:
            replaced.cancelled = True
            self._drop(replaced)
        self._live[self._key(state)] = self._by_id[reply["id"]] = state
        state.id, state.due_us = reply["id"], reply["due_us"]
        if state.cancelled:
            self.cancel(state)
        elif "every" in state.fields and not state.every_us:
            self._look_up(state, partial(self._confirm, state))
            return
        self._confirm(state)

    def _confirm(self, state: TimerState) -> None:
        if state in self._unconfirmed:
            del self._unconfirmed[state]
            state.confirmed.set_result(None)

    def _refused(self, state: TimerState, reply: Message) -> None:
        error = refusal(reply)
        if state in self._unconfirmed:
            del self._unconfirmed[state]
            state.confirmed.set_exception(error)
        elif may_pass(error):
            raise ConnectionError(error)
        else:
            log.warning("a timer ended while tqd was away: %s", error)
        self._drop(state)

    def _look_up(self, state: TimerState, then: Callable[[], None]) -> None:
        """Only the daemon reads times, so it is asked what it made of them."""
        def read(reply: Message) -> None:
            for entry in reply.get("timers", ()):
                state.due_us, state.every_us = entry["due_us"], entry.get("every_us", 0)
            then()

        self.send(encode("list", {"id": state.id, "data": False}), read)

    def _moved(self, state: TimerState, moved: "Future[bool]", reply: Message) -> None:
        def report() -> None:
            self._moves.remove(moved)
            if reply["ok"]:
                moved.set_result(bool(reply["rescheduled"]))
            else:
                moved.set_exception(refusal(reply))

        if reply["ok"] and state.id is not None:
            self._look_up(state, report)
        else:
            report()

    def _call(self, state: TimerState, event: Message) -> None:
        """Expiries that come during a slow callback become one, as they do for a slow reader."""
        if not state.busy:
            state.busy = True
            self._start(state, Expiry(event))
            return
        if state.held_back:
            event["missed"] = event.get("missed", 0) + state.held_back.get("missed", 0) + 1
        state.held_back = event


class _Handle:
    def __init__(self, state: TimerState, timers: Timers, submit: Submit) -> None:
        self._state = state
        self._timers = timers
        self._submit = submit

    def cancel(self) -> None:
        """Ends the timer. A callback that has begun runs on, and no other follows."""
        self._state.cancelled = True
        self._submit(partial(self._timers.cancel, self._state))

    def _move(self, after: Duration | None, at: Instant | None, tz: Zone | None) -> "Future[bool]":
        fields = convert({"after": after, "at": at, "tz": tz})
        encode("reschedule", fields)  # so that a bad value raises in the caller's thread
        moved: Future[bool] = pending_future()
        if self._state.cancelled:
            moved.set_result(False)
        else:
            self._submit(partial(self._timers.move, self._state, fields, moved))
        return moved


class Timer(_Handle):
    """What `Client.timer` returns."""

    def reschedule(
        self, *, after: Duration | None = None, at: Instant | None = None, tz: Zone | None = None
    ) -> bool:
        """Moves the next expiry, and returns whether there was one."""
        return self._move(after, at, tz).result()


class AsyncTimer(_Handle):
    """What `AsyncClient.timer` returns."""

    async def reschedule(
        self, *, after: Duration | None = None, at: Instant | None = None, tz: Zone | None = None
    ) -> bool:
        """Moves the next expiry, and returns whether there was one."""
        return await asyncio.wrap_future(self._move(after, at, tz))
