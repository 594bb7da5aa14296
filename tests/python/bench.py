"""bench.py tqd|rq SOCKET: one run of each load, as rows for tests/bench/external.h."""

import multiprocessing
import os
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent / "../../src/python"))

PAYLOAD = {"text": "x" * (200 - len('{"text":""}'))}
HOUR = timedelta(hours=1)

done = 0


def handle(data):
    global done
    assert data == PAYLOAD
    done += 1


class Tqd:
    name, role, cycle_jobs = "tqd", "subject", 10_000

    def __init__(self, path):
        import tqd
        self.client = tqd.Client(path)

    def schedule(self):
        self.client.schedule("later", after=HOUR, data=PAYLOAD)

    def cycle(self, count):
        stop = threading.Event()

        def run(job):
            handle(job.data)
            if done == count:
                stop.set()

        self.client.schedule_many("now", ({"data": PAYLOAD} for _ in range(count)), after=0)
        self.client.work("now", run, prefetch=256, stop=stop)
        return self.client.stats().acked

    def pending(self):
        return self.client.stats().timers


class Rq:
    """SimpleWorker forks for no job, and nothing is logged or kept. Several workers share syncs."""

    name, role, cycle_jobs = "RQ", "baseline", 1000
    WORKERS = 2 * os.cpu_count()

    def __init__(self, path):
        import redis
        import rq
        self.worker = rq.SimpleWorker
        self.redis = redis.Redis(unix_socket_path=path)
        self.later, self.now = (rq.Queue(name, connection=self.redis) for name in ("later", "now"))
        print(f"note\tRQ {rq.VERSION}, Python {sys.version.split()[0]}.", flush=True)

    def schedule(self):
        self.later.enqueue_in(HOUR, "__main__.handle", PAYLOAD, description="job")

    def cycle(self, count):
        job = self.now.prepare_data("__main__.handle", [PAYLOAD], result_ttl=0, description="job")
        self.now.enqueue_many([job] * count)
        with multiprocessing.get_context("fork").Pool(self.WORKERS, maxtasksperchild=1) as pool:
            return sum(pool.map(work_off, range(self.WORKERS), chunksize=1))

    def pending(self):
        return self.later.scheduled_job_registry.count + self.now.count


def work_off(_):
    worker = system.worker([system.now], connection=system.redis, log_job_description=False)
    worker.work(burst=True, logging_level="ERROR")
    return done


def report(target, count, start, label):
    rate = count / (time.perf_counter() - start)
    print("rate", target, system.role, system.name, rate, label, sep="\t", flush=True)


system = {"tqd": Tqd, "rq": Rq}[sys.argv[1]](sys.argv[2])
for _ in range(100):
    system.schedule()

start = time.perf_counter()
for _ in range(2000):
    system.schedule()
report(">=2x", 2000, start, "schedule, one at a time")

start = time.perf_counter()
assert system.cycle(system.cycle_jobs) == system.cycle_jobs
report(">=10x", system.cycle_jobs, start, "schedule in bulk, deliver and acknowledge")
assert system.pending() == 2100
