"""A plain client of the protocol, which keeps replies and events apart."""

import collections
import contextlib
import json
import os
import socket
import threading

from machine import PATIENCE

# All threads share one identity.
connecting = threading.Lock()


@contextlib.contextmanager
def identity(uid, groups):
    os.setgroups(groups)
    os.setegid(uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups([])


def encode(op, **fields):
    return json.dumps({"op": op, **fields}).encode() + b"\n"


class Client:
    def __init__(self, uid=0, groups=(), path="/run/tqd.sock"):
        self.socket = socket.socket(socket.AF_UNIX)
        with connecting, identity(uid, groups):
            self.socket.connect(path)
        self.socket.settimeout(PATIENCE)
        self.lines = self.socket.makefile("rb")
        self.replies = collections.deque()
        self.events = collections.deque()

    def write(self, text):
        self.socket.sendall(text)

    def take(self, messages):
        while not messages:
            line = self.lines.readline()
            if not line:
                raise ConnectionResetError("the daemon closed the connection")
            message = json.loads(line)
            (self.events if "event" in message else self.replies).append(message)
        return messages.popleft()

    def reply(self):
        reply = self.take(self.replies)
        assert reply["ok"], reply
        return reply

    def event(self):
        return self.take(self.events)

    def call(self, op, **fields):
        self.write(encode(op, **fields))
        return self.reply()

    def timers(self, **scope):
        """Returns the list entries by name."""
        found, cursor = {}, None
        while True:
            page = self.call("list", limit=5000, cursor=cursor, **scope)
            found.update((timer["name"], timer) for timer in page["timers"])
            cursor = page.get("cursor")
            if cursor is None:
                return found

    def is_closed(self):
        """Waits for the daemon's next word, and says whether that is the end of the stream."""
        try:
            return self.lines.read(1) == b""
        except ConnectionResetError:
            return True
