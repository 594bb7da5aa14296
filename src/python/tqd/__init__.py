"""Delayed jobs, workers and timers on the tqd daemon.

`Client` blocks and `AsyncClient` is for asyncio. Both are thin layers of I/O over modules that do
none: `_requests` builds requests, `_session` matches replies to them, and `_jobs` and `_timers`
hold what has to outlive a connection.
"""

from ._async_client import AsyncClient
from ._client import Client
from ._errors import (
    BadRequest, Error, Forbidden, OutcomeUnknown, QuotaExceeded, Refused, StorageFailed, TooLarge,
    Unavailable,
)
from ._jobs import GiveUp, Job, Later, Retry
from ._records import (
    Cancelled, Entry, Expiry, Lateness, Memory, Observation, QueueStats, Run, Scheduled, Settings,
    Stats,
)
from ._timers import AsyncTimer, Timer

__all__ = [
    "AsyncClient", "AsyncTimer", "BadRequest", "Cancelled", "Client", "Entry", "Error", "Expiry",
    "Forbidden", "GiveUp", "Job", "Lateness", "Later", "Memory", "Observation", "OutcomeUnknown",
    "QueueStats", "QuotaExceeded", "Refused", "Retry", "Run", "Scheduled", "Settings", "Stats",
    "StorageFailed", "Timer", "TooLarge", "Unavailable",
]
