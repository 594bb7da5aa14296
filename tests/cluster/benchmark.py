"""Measures a cluster beside other job queues on the same PostgreSQL, and prints Markdown."""
import argparse
import json
import os
import re
import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from hosts import Site, leader_of
from postgres import url_of
from process import BUILD, Process, free_port

MANUAL = Path(__file__).resolve().parents[2] / "docs/cluster.md"
SCRIPTS = BUILD / "cluster-bench"
SYSTEMS = ["tqd", "graphile-worker", "pg-boss", "BullMQ"]

# Jobs for each load, so that each takes about a second. The last three leave their jobs behind.
LOADS = ["cycle", "lateness", "single", "flight32", "bulk"]
COUNTS = {"tqd": [60000, 400, 1500, 20000, 100000],
          "graphile-worker": [30000, 400, 900, 1500, 50000],
          "pg-boss": [20000, 400, 900, 1500, 50000],
          "BullMQ": [1500, 400, 1200, 1500, 30000]}

# The label, where its figure is, and the ratio to the best peer that tqd aims at.
ROWS = [("Bulk schedule", "bulk", None, 2.5), ("Schedule, work and ack", "cycle", None, 3),
        ("32 requests in flight", "flight32", None, 10), ("One in flight", "single", None, 0.8),
        ("Lateness p50", "lateness", "p50", 4), ("Lateness p99", "lateness", "p99", 4)]


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def judge(label, is_met, target):
    print(f"{'met' if is_met else 'MISSED'}: {label}, {target}", flush=True)


def run_node(system, place, counts):
    loads = [f"{load}={count}" for load, count in counts]
    return json.loads(subprocess.check_output(
        ["node", "--no-warnings", SCRIPTS / "main.mjs", system, place, *loads]).splitlines()[-1])


class Bench(Site):
    """With a delay, every connection between two machines goes through a relay that adds it."""

    def __init__(self, round_trip_us=0):
        super().__init__("/var/tmp")  # /tmp may be in memory, where a sync costs nothing
        self.delay = round_trip_us // 2

    def behind_delay(self, port):
        if self.delay:
            port, back = free_port(), port
            self.callback(Process([BUILD / "tqd-delay", port, back, self.delay], "/dev/null").kill)
        return f"127.0.0.1:{port}"

    def start_database(self):
        self.database = self.postgres().create()
        self.url = url_of(self.behind_delay(self.database.port))

    def start_hosts(self):
        """Returns the leader and a host that doesn't lead."""
        for port in free_port(), free_port(), free_port():
            self.host(self.url, options=["--listen", f"127.0.0.1:{port}",
                                         "--advertise", self.behind_delay(port)])
        leader = leader_of(self.hosts)
        return leader, next(host for host in self.hosts if host is not leader)


def run_system(system, round_trip_us):
    with Bench(round_trip_us) as bench:
        bench.start_database()
        place = bench.start_hosts()[1].socket if system == "tqd" else bench.url
        counts = [count // 3 if round_trip_us and load == "single" else count
                  for load, count in zip(LOADS, COUNTS[system])]
        return run_node(system, place, zip(LOADS, counts))


def compare(options, round_trip_us):
    runs = [{system: run_system(system, round_trip_us) for system in SYSTEMS}
            for _ in range(options.runs)]
    rows = []
    for label, load, part, target in ROWS:
        own, *peers = figures = [
            statistics.median(run[system][load][part] if part else run[system][load]
                              for run in runs)
            for system in SYSTEMS]
        ratio = min(peers) / own if part else own / max(peers)
        rows.append([label, *(f"{1000 * figure:.2f} ms" if part else f"{figure:,.0f}/s"
                              for figure in figures), f"{ratio:.1f}×"])
        if not round_trip_us:
            judge(label, ratio >= target, f"{target}× better than the best peer")
    return table(["1 ms round trips" if round_trip_us else "loopback", *SYSTEMS,
                  "tqd against the best"], rows)


def fill(host, count):
    with host.connect() as connection:
        for start in range(0, count, 20000):
            connection.send(*({"op": "schedule", "queue": "q", "after": "1d", "data": "x" * 62,
                               "names": [f"timer{i}" for i in range(first, first + 1000)]}
                              for first in range(start, start + 20000, 1000)))
            assert all(connection.reply()["ok"] for _ in range(20))


def time_to_serve(host, start):
    while True:
        with suppress(OSError):
            assert host.call("list", queue="q", name="timer999999")["timers"]
            return time.monotonic() - start
        time.sleep(0.005)


def failover(options):
    with Bench() as bench:
        bench.start_database()
        fill(bench.start_hosts()[1], 1000000)
        # As in a table that has grown over time.
        bench.database.sql("VACUUM ANALYZE tqd.record; CHECKPOINT")
        rows = []
        for label, end, target in ("is killed", "kill", 5), ("is stopped", "stop", 1.5):
            times = []
            for _ in range(options.runs):
                leader = leader_of(bench.hosts)
                start = time.monotonic()
                getattr(leader, end)()
                times.append(time_to_serve(next(h for h in bench.hosts if h is not leader), start))
                leader.start()
            rows.append([f"The leader {label}", f"{statistics.median(times):.2f} s"])
            judge(rows[-1][0], statistics.median(times) <= target, f"serving within {target} s")
    return table(["with 1,000,000 timers", "serving again after"], rows)


def endurance(options):
    with Bench() as bench:
        bench.start_database()
        follower = bench.start_hosts()[1]
        rates, sizes = [], []
        for _ in range(options.minutes):
            end, samples = time.monotonic() + 60, []
            while time.monotonic() < end:
                samples.append(run_node("tqd", follower.socket, [("cycle", 200000)])["cycle"])
            rates.append(statistics.harmonic_mean(samples))
            sizes.append(int(bench.database.sql("SELECT pg_total_relation_size('tqd.record') + "
                                                "pg_total_relation_size('tqd.lease')")))
            print(f"minute {len(rates)}: {rates[-1]:,.0f}/s, {sizes[-1] >> 20} MiB", flush=True)
    half = len(rates) // 2
    judge("Endurance", rates[-1] >= 0.8 * rates[half] and sizes[-1] <= 1.25 * sizes[half],
          "rate and size level off")
    return table(["minute of cycles", *map(str, range(1, len(rates) + 1))],
                 [["thousand jobs a second", *(f"{rate / 1000:.0f}" for rate in rates)],
                  ["tables and indexes, MiB", *(str(size >> 20) for size in sizes)]])


PARTS = {"peers": lambda options: compare(options, 0),
         "delay": lambda options: compare(options, 1000),
         "failover": failover, "endurance": endurance}


def publish(part, text):
    pattern = re.compile(rf"(<!-- {part} -->\n).*?(<!-- end -->)", re.DOTALL)
    MANUAL.write_text(pattern.sub(lambda match: match[1] + text + match[2], MANUAL.read_text(), 1))


def main():
    parser = argparse.ArgumentParser("./dev bench cluster", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"any of {', '.join(PARTS)}; all but the last by default")
    parser.add_argument("--runs", type=int, default=3, help="of which to take the median")
    parser.add_argument("--minutes", type=int, default=10, help="for the endurance run")
    parser.add_argument("--publish", action="store_true", help=f"write the tables to {MANUAL.name}")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    print(f"{os.cpu_count()} cores, shared by the database, the hosts and the client")
    for part in options.parts or list(PARTS)[:-1]:
        text = PARTS[part](options)
        print(f"\n{text}", flush=True)
        if options.publish:
            publish(part, text)


if __name__ == "__main__":
    main()
