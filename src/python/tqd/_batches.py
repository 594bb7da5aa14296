"""Packs any number of jobs into batch requests. No I/O."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ._errors import Error
from ._requests import Call, require_queue
from ._wire import Message, convert, to_json

_MAX_JOBS = 1024
# Half of the longest line, so that there is always room for the shared fields.
_MAX_BYTES = 256 * 1024

# The fields that can differ within a batch, and the arrays that hold them.
_COLUMNS = {"name": b"names", "after": b"after", "at": b"at", "data": b"payloads"}


class _Batch:
    def __init__(self, shared: Message, columns: list[str]) -> None:
        self.shared = shared
        self.columns = columns
        self.rows: list[list[bytes]] = []
        self.size = 0

    def takes(self, shared: Message, columns: list[str], size: int) -> bool:
        has_room = len(self.rows) < _MAX_JOBS and self.size + size <= _MAX_BYTES
        return has_room and shared == self.shared and columns == self.columns

    def call(self) -> Call[list[int]]:
        line = to_json({"op": "schedule", **self.shared})[:-1]
        for column, values in zip(self.columns, zip(*self.rows)):
            line += b',"%s":[%s]' % (_COLUMNS[column], b",".join(values))
        return Call(line + b"}\n", lambda reply: list(reply["ids"]))


@contextlib.contextmanager
def confirmed_ids() -> Iterator[list[int]]:
    """A list for the ids, which an error takes along so that the caller knows where to go on."""
    ids: list[int] = []
    try:
        yield ids
    except (Error, TypeError, ValueError) as error:
        setattr(error, "scheduled", ids)
        raise


def batches(
    queue: str, jobs: Iterable[Mapping[str, Any]], options: Mapping[str, Any]
) -> Iterator[Call[list[int]]]:
    """Neighbours share a request if they differ only in name, time and data."""
    require_queue(queue)
    batch = None
    for job in jobs:
        if not isinstance(job, Mapping):
            raise TypeError(f"a job must be a mapping such as {{'data': ...}}, not {job!r:.50}")
        if job.get("queue", queue) != queue:
            raise ValueError("a job cannot name another queue")
        shared = convert({**options, **job, "queue": queue})
        shared.setdefault("data", None)  # the payloads give the batch its length
        columns = [column for column in _COLUMNS if column in shared]
        row = [to_json(shared.pop(column)) for column in columns]
        size = sum(map(len, row))
        if batch and not batch.takes(shared, columns, size):
            yield batch.call()
            batch = None
        batch = batch or _Batch(shared, columns)
        batch.rows.append(row)
        batch.size += size
    if batch:
        yield batch.call()
