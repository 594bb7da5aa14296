"""A TCP relay on loopback that can lose the answer to a message."""
import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, port):
        self.port = port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.doomed_text = None  # the next message that has this gets through, but not its answer
        self.losses = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self.port))
                doomed = threading.Event()
                for way in self.ask, self.answer:
                    threading.Thread(target=way, args=[client, server, doomed], daemon=True).start()

    def ask(self, client, server, doomed):
        with suppress(OSError):
            while data := client.recv(1 << 16):
                if (text := self.doomed_text) and text in data:
                    self.doomed_text = None
                    doomed.set()
                server.sendall(data)
            server.shutdown(socket.SHUT_WR)

    def answer(self, client, server, doomed):
        with client, server, suppress(OSError):
            while (data := server.recv(1 << 16)) and not doomed.is_set():
                client.sendall(data)
            self.losses += doomed.is_set()
            client.shutdown(socket.SHUT_RDWR)
