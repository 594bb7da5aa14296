"""A producer and a worker on every host. They reconnect, and note all that they see."""
import itertools
import random
import threading
import time
from collections import deque
from contextlib import suppress

from checker import Job, Run
from process import wait_for

QUEUE = "load"
PAUSE = 0.02


class Producer:
    def __init__(self, load, host):
        self.load, self.host = load, host
        self.random = random.Random(host.name)

    def ask(self, connection, op, **fields):
        connection.send({"op": op, "queue": QUEUE, **fields})
        while not self.load.is_over:
            with suppress(TimeoutError):
                return connection.reply(timeout=0.1)
        raise ConnectionError("the test is over")

    def schedule(self, connection, after):
        job = Job(f"job{next(self.load.numbers)}", time.monotonic() + after, after > 1000)
        self.load.jobs[job.name] = job
        reply = self.ask(connection, "schedule", name=job.name, after=after, data="x" * 200)
        if reply["ok"]:
            job.ids.add(reply["id"])
            job.is_confirmed = True
            self.load.confirmed[self.host.name] += 1
        else:
            assert reply["error"] == "storage_failed", reply
        return job

    def cancel(self, connection, job):
        job.cancel_was_sent = True
        reply = self.ask(connection, "cancel", name=job.name)
        if reply["ok"]:
            job.ended = job.ended or time.time()
            job.was_missed |= job.is_distant and reply["cancelled"] == 0

    def look_up_and_cancel(self, connection):
        """The timer was set through any host, so a leader that is out of date would miss it."""
        with suppress(IndexError):
            job = self.load.distant.pop()
            reply = self.ask(connection, "list", name=job.name)
            job.was_missed |= reply["ok"] and not reply["timers"]
            if self.random.random() < 0.5:
                self.cancel(connection, job)

    def serve(self, connection):
        while self.load.is_producing:
            choice = self.random.random()
            if choice < 0.5:
                self.schedule(connection, self.random.choice([0, 0.05, 0.3, 1, 2.5]))
            elif choice < 0.6:
                self.cancel(connection, self.schedule(connection, self.random.choice([0, 0.5])))
            elif choice < 0.85:
                if (job := self.schedule(connection, 3600)).is_confirmed:
                    self.load.distant.append(job)
            else:
                self.look_up_and_cancel(connection)
            time.sleep(PAUSE)


class Worker:
    """A job takes a while, and goes on when the connection is lost. It is then reclaimed."""

    def __init__(self, load, host):
        self.load, self.host = load, host
        self.random = random.Random(host.name)
        self.running = {}  # by name: its event, with the time when it is done
        self.awaited = deque()

    def request(self, connection, then, op, **fields):
        self.awaited.append(then)
        connection.send({"op": op, **fields})

    def subscribe(self, connection, prefetch):
        self.request(connection, lambda _: None, "subscribe", queue=QUEUE, prefetch=prefetch)

    def start(self, event):
        job = self.load.jobs[event["name"]]
        job.ids.add(event["id"])
        job.runs.append(Run(self.host.name, time.monotonic(), event["fired_us"] / 1e6))
        event["done_at"] = time.monotonic() + self.random.choice([0, 0, 0.2, 1.5])
        self.running[job.name] = event

    def reclaim(self, connection, event):
        def then(reply):
            event["receipt"] = reply.get("receipt")
            if reply.get("reclaimed") == 0:
                self.running.pop(event["name"], None)
        event["receipt"] = None
        self.request(connection, then, "reclaim", queue=QUEUE, id=event["id"],
                     due_us=event["due_us"])

    def ack(self, connection, event):
        def then(reply):
            if reply["acked"]:
                job.ended = job.ended or time.time()
            self.running.pop(job.name, None)
        job = self.load.jobs[event["name"]]
        job.ack_was_sent = True
        self.request(connection, then, "ack", receipt=event.pop("receipt"))

    def serve(self, connection):
        self.awaited.clear()
        self.subscribe(connection, 0)
        for event in self.running.values():
            self.reclaim(connection, event)
        self.subscribe(connection, 100)
        while not self.load.is_over:
            with suppress(TimeoutError):
                message = connection.receive(timeout=PAUSE)
                (self.start if "event" in message else self.awaited.popleft())(message)
            for event in list(self.running.values()):
                if event.get("receipt") and event["done_at"] <= time.monotonic():
                    self.ack(connection, event)


class Load:
    def __init__(self, hosts):
        self.jobs, self.distant, self.numbers = {}, [], itertools.count()
        self.confirmed = {host.name: 0 for host in hosts}
        self.is_producing, self.is_over, self.errors = True, False, []
        self.threads = [threading.Thread(target=self.keep_serving, args=[kind(self, host)])
                        for host in hosts for kind in (Producer, Worker)]
        for thread in self.threads:
            thread.start()

    def keep_serving(self, client):
        try:
            while not self.is_over and (self.is_producing or isinstance(client, Worker)):
                with suppress(OSError), client.host.connect() as connection:
                    client.serve(connection)
                time.sleep(0.05)
        except Exception as error:
            self.errors.append(error)

    def await_progress(self, hosts):
        """Waits until each of these hosts has had more timers confirmed, and has run more."""
        def runs(host):
            return sum(run.host == host.name
                       for job in list(self.jobs.values()) for run in job.runs)
        goals = {host: (self.confirmed[host.name] + 15, runs(host) + 3) for host in hosts}
        for host, (confirmed, ran) in goals.items():
            wait_for(lambda: self.errors or self.confirmed[host.name] >= confirmed
                     and runs(host) >= ran, f"progress on {host.name}")
        assert not self.errors, self.errors

    def finish(self):
        """Lets the workers catch up. If they can't, the checker will say which jobs are lost."""
        self.is_producing = False
        with suppress(AssertionError):
            wait_for(lambda: not any(job.is_outstanding() for job in list(self.jobs.values())),
                     "the jobs to run", 30)
        self.stop()
        assert not self.errors, self.errors

    def stop(self):
        self.is_producing, self.is_over = False, True
        for thread in self.threads:
            thread.join()
