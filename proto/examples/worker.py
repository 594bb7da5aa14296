#!/usr/bin/env python3
"""Puts a job in a durable queue, then takes and acknowledges it."""

import asyncio
import json
import os


async def main() -> None:
    path = os.environ.get("TQD_SOCKET") or "/run/tqd.sock"
    # An event can carry 256 KiB of data; asyncio stops at 64 KiB by default.
    reader, writer = await asyncio.open_unix_connection(path, limit=1 << 20)

    def send(**request: object) -> None:
        writer.write(json.dumps(request).encode() + b"\n")

    send(op="schedule", queue="example", after="250ms", data={"to": "ops"})
    send(op="subscribe", queue="example")

    async for line in reader:
        message = json.loads(line)
        if message.get("ok") is False:
            raise SystemExit(message["message"])
        if message.get("event") == "expired":
            print("remind", message["data"]["to"])
            send(op="ack", receipt=message["receipt"], tag="done")
        elif message.get("tag") == "done":
            writer.close()
            return
    raise SystemExit("tqd closed the connection")


asyncio.run(main())
