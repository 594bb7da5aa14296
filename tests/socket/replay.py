"""Replays the protocol's example exchanges, and checks messages against its schemas.

Usage: replay.py PROTO_FOLDER play SOCKET   plays the exchange on standard input
       replay.py PROTO_FOLDER check KIND    prints "valid" or "invalid" for each line of input
       replay.py PROTO_FOLDER fields SOCKET prints each field that only the schema or only the
                                            daemon allows in some operation
"""

import json
import socket
import sys
import time
from itertools import product
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator  # type: ignore[import]

EXAMPLE_START_US = 1893456000 * 10**6
DAY_US = 86400 * 10**6
PATIENCE_S = 30
FOREIGN_FIELD = "unknown field"
NUMBERED = {"id": "id", "ids": "id", "receipt": "receipt", "receipts": "receipt"}


def load_schema(folder: Path, kind: str) -> Any:
    schema = json.loads((folder / f"{kind}.schema.json").read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


class Bindings:
    """What the example's ids, receipts and times stand for in this run."""

    def __init__(self) -> None:
        self.values: dict[tuple[str, int], int] = {}
        self.clock_shift_us = time.time_ns() // 1000 - EXAMPLE_START_US

    def translate(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self.translate(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [self.translate(element, key) for element in value]
        return self.values[NUMBERED[key], value] if key in NUMBERED else value

    def matches(self, shown: Any, actual: Any, key: str = "") -> bool:
        if type(shown) is not type(actual):
            return False
        if isinstance(shown, dict):
            return shown.keys() == actual.keys() and all(
                self.matches(shown[name], actual[name], name) for name in shown
            )
        if isinstance(shown, list):
            return len(shown) == len(actual) and all(
                self.matches(one, other, key) for one, other in zip(shown, actual)
            )
        if key in NUMBERED:
            return bool(self.values.setdefault((NUMBERED[key], shown), actual) == actual)
        if key.endswith("_us") and 0 <= shown - EXAMPLE_START_US < DAY_US:
            return bool(abs(actual - shown - self.clock_shift_us) < PATIENCE_S * 10**6)
        return bool(shown == actual)


def connect(socket_path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE_S)
    connection.connect(socket_path)
    return connection


def play(folder: Path, socket_path: str) -> None:
    schemas = {kind: load_schema(folder, kind) for kind in ("request", "reply", "event")}
    bindings = Bindings()
    unanswered = []
    with connect(socket_path) as connection:
        incoming = connection.makefile("rb")
        for line in sys.stdin.buffer.read().decode().splitlines():
            if line.startswith("→"):
                unanswered.append(bindings.translate(json.loads(line[1:])))
                connection.sendall(json.dumps(unanswered[-1]).encode() + b"\n")
            elif line.startswith("←"):
                actual = json.loads(incoming.readline())
                if not bindings.matches(json.loads(line[1:]), actual):
                    sys.exit(f"expected {line}\nbut got {json.dumps(actual)}")
                schemas["event" if "event" in actual else "reply"].validate(actual)
                if "ok" in actual:
                    request = unanswered.pop(0)
                    if actual["ok"]:
                        schemas["request"].validate(request)
    if unanswered:
        sys.exit(f"the exchange shows no reply to {unanswered[0]}")


def check(folder: Path, kind: str) -> None:
    schema = load_schema(folder, kind)
    for line in sys.stdin.buffer:
        print("valid" if schema.is_valid(json.loads(line)) else "invalid")


def compare_fields(folder: Path, socket_path: str) -> None:
    schema = load_schema(folder, "request").schema
    ops = [choice["$ref"].split("/")[-1] for choice in schema["oneOf"]]
    allowed = {op: set(schema["$defs"][op]["properties"]) for op in ops}
    with connect(socket_path) as connection, connection.makefile("rb") as incoming:

        def is_foreign(op: str, field: str, value: Any) -> bool:
            connection.sendall(json.dumps({"op": op, field: value}).encode() + b"\n")
            return FOREIGN_FIELD in json.loads(incoming.readline()).get("message", "")

        for op, field in product(ops, set().union(*allowed.values()) - {"op"}):
            # The daemon checks the type first, so one value of each type is tried.
            is_refused = any(is_foreign(op, field, value) for value in (1, "x", True, []))
            if is_refused == (field in allowed[op]):
                print(op, field)


if __name__ == "__main__":
    modes = {"play": play, "check": check, "fields": compare_fields}
    modes[sys.argv[2]](Path(sys.argv[1]), sys.argv[3])
