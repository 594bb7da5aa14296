"""Python values as protocol text, and back."""

import json
from collections.abc import Mapping
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

Message: TypeAlias = dict[str, Any]
Duration: TypeAlias = timedelta | float | str
Instant: TypeAlias = datetime | date | float | str
Zone: TypeAlias = ZoneInfo | timezone | str

MICROSECOND = timedelta(microseconds=1)
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_CONTAINERS = (dict, list, tuple)
_PLAIN = frozenset((str, int, float, bool))

# Text stays UTF-8: escapes would count up to three times as much against the payload limit.
_dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
# The daemon puts no space around a message, and `decode` would spend time looking for some.
_loads = json.JSONDecoder().raw_decode
_loads_long = json.JSONDecoder(parse_int=lambda digits: int(Decimal(digits))).raw_decode


def to_json(value: object) -> bytes:
    return _dumps(value).encode()


def _check_payload(value: object) -> None:
    """Refuses what the json module would write, but read back as something else."""
    if isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise TypeError(f"a key in data must be a str, not {key!r}")
            if isinstance(item, _CONTAINERS):
                _check_payload(item)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, _CONTAINERS):
                _check_payload(item)
    elif isinstance(value, tuple):
        raise TypeError("a tuple in data would come back as a list; pass a list")


def _time_text(field: str, value: date, has_zone: bool) -> str:
    if isinstance(value, datetime) and value.utcoffset() is not None:
        return value.astimezone(timezone.utc).isoformat()
    if not has_zone:
        raise ValueError(f"{field} is a naive {type(value).__name__}: make it aware, or pass tz")
    return value.isoformat()


def _zone_name(zone: ZoneInfo | timezone) -> str:
    if isinstance(zone, ZoneInfo):
        return str(zone)
    if zone != timezone.utc:
        raise ValueError(f"tz takes a zone, such as ZoneInfo('Asia/Tokyo'), not the offset {zone}")
    return "UTC"


def _converted(field: str, value: object, fields: Mapping[str, Any]) -> object:
    if field == "data":
        try:
            _check_payload(value)
        except RecursionError:
            raise ValueError("data contains itself, or is nested too deeply") from None
    elif isinstance(value, timedelta):
        return f"{value // MICROSECOND}us"
    elif isinstance(value, date):
        return _time_text(field, value, fields.get("tz") is not None)
    elif isinstance(value, (ZoneInfo, timezone)):
        return _zone_name(value)
    elif isinstance(value, (set, frozenset, range)):
        return list(value)
    return value


def convert(fields: Mapping[str, Any]) -> Message:
    """Leaves out the fields that are None, and spells times as the daemon reads them."""
    return {
        field: value if type(value) in _PLAIN else _converted(field, value, fields)
        for field, value in fields.items() if value is not None
    }


def encode(op: str, fields: Mapping[str, Any]) -> bytes:
    return to_json({"op": op, **convert(fields)}) + b"\n"


def decode(line: bytes) -> Message:
    message: Message
    try:
        message, _ = _loads(line.decode())
    except ValueError:
        # int() refuses more than 4,300 digits, which a client in another language can store.
        message, _ = _loads_long(line.decode())
    return message


def instant(microseconds: int) -> datetime:
    return EPOCH + microseconds * MICROSECOND
