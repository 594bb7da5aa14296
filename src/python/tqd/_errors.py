"""What a request can raise, besides TypeError and ValueError for what cannot be sent."""

from collections.abc import Mapping, Sequence
from typing import Any


class Error(Exception):
    """The base of this package's errors."""

    scheduled: Sequence[int] = ()
    """From `schedule_many`: the ids of the leading jobs that were confirmed before the error."""


class Unavailable(Error, ConnectionError):
    """The daemon cannot be reached. Nothing was sent, so it is safe to try again."""


# Not a ConnectionError, which much code takes as a reason to try again.
class OutcomeUnknown(Error):
    """The request was sent and no reply came. It may or may not have been carried out."""


class Refused(Error):
    """The daemon refused the request, which had no effect."""

    code = ""


class BadRequest(Refused):
    """A field is unknown, missing, out of range or at odds with another."""


class TooLarge(Refused):
    """A value is over its size limit."""


class QuotaExceeded(Refused):
    """A limit on memory or connections is reached."""


class Forbidden(Refused):
    """The request names another user, or a group that the caller is not in."""


class StorageFailed(Refused):
    """The disk is full or failing."""


_BY_CODE: dict[str, type[Refused]] = {
    "bad_json": BadRequest,
    "bad_request": BadRequest,
    "unknown_op": BadRequest,
    "too_large": TooLarge,
    "quota_exceeded": QuotaExceeded,
    "forbidden": Forbidden,
    "storage_failed": StorageFailed,
}


def refusal(reply: Mapping[str, Any]) -> Refused:
    error = _BY_CODE.get(reply["error"], Refused)(reply["message"])
    error.code = reply["error"]
    return error


def may_pass(error: Refused) -> bool:
    """Whether the daemon's state is the cause, so that the same request can succeed later."""
    return isinstance(error, (QuotaExceeded, StorageFailed))


def outcome_unknown(cause: object) -> OutcomeUnknown:
    return OutcomeUnknown(f"no reply from tqd ({cause}): the request may have been carried out")
