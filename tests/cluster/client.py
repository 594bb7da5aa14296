"""The protocol, spoken directly."""
import json
import os
import socket
from collections import deque

from process import PATIENCE


class Connection:
    def __init__(self, path, uid=None, groups=()):
        self.socket = socket.socket(socket.AF_UNIX)
        self.input = b""
        self.events = deque()
        try:
            self._connect(str(path), uid, groups)
        except OSError:
            self.close()
            raise

    def _connect(self, path, uid, groups):
        if uid is None:
            self.socket.connect(path)
        elif child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        else:
            # The kernel records who called connect, whoever uses the socket afterwards.
            try:
                os.setgroups(groups)
                os.setgid(uid)
                os.setuid(uid)
                self.socket.connect(path)
                os._exit(0)
            finally:
                os._exit(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def send(self, *requests):
        self.socket.settimeout(PATIENCE)
        self.socket.sendall("".join(json.dumps(request) + "\n" for request in requests).encode())

    def receive(self, timeout=PATIENCE):
        """Raises TimeoutError, or ConnectionError at the end."""
        self.socket.settimeout(timeout)
        while b"\n" not in self.input:
            if not (more := self.socket.recv(1 << 16)):
                raise ConnectionError("the connection was closed")
            self.input += more
        line, _, self.input = self.input.partition(b"\n")
        return json.loads(line)

    def reply(self, timeout=PATIENCE):
        while "event" in (message := self.receive(timeout)):
            self.events.append(message)
        return message

    def event(self, timeout=PATIENCE):
        return self.events.popleft() if self.events else self.receive(timeout)

    def ask(self, op, **fields):
        self.send({"op": op, **fields})
        return self.reply()

    def call(self, op, **fields):
        reply = self.ask(op, **fields)
        assert reply["ok"], reply
        return reply

    def list(self, **fields):
        page = self.call("list", limit=10000, **fields)
        timers = page["timers"]
        while "cursor" in page:
            page = self.call("list", limit=10000, cursor=page["cursor"], **fields)
            timers += page["timers"]
        return timers
