"""What the clients of a cluster saw, and whether that keeps the protocol's promises."""
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Run:
    host: str
    received: float  # on the monotonic clock
    fired: float     # on the leader's wall clock


@dataclass
class Job:
    name: str
    due: float                      # the earliest that it may be, on the monotonic clock
    is_distant: bool                # it is not due before the test ends
    ids: set = field(default_factory=set)
    is_confirmed: bool = False
    cancel_was_sent: bool = False
    was_missed: bool = False        # a reply denied that it exists, while it had to
    ack_was_sent: bool = False
    ended: float = None             # the wall time of the first reply to its cancel or ack
    runs: list = field(default_factory=list)

    def is_outstanding(self):
        return (self.is_confirmed and not self.is_distant and not self.cancel_was_sent
                and not self.ack_was_sent)


def faults_of(job, is_stored, unreachable, skew):
    must_remain = job.is_confirmed and not job.cancel_was_sent and not job.ack_was_sent
    if job.was_missed or job.is_outstanding() or (must_remain and not is_stored):
        yield "lost"
    if job.ended and (is_stored or any(run.fired > job.ended + skew for run in job.runs)):
        yield "returned"
    if any(run.received < job.due for run in job.runs):
        yield "early"
    if len(job.ids) > 1 or sum(run.host not in unreachable for run in job.runs) > 1:
        yield "doubled"


def check(jobs, stored, unreachable=(), skew=0):
    """
    Returns the broken promises. `stored` has the names that the cluster holds in the end, and
    `unreachable` the hosts that were out of its reach for a while.
    """
    uses = Counter(number for job in jobs for number in job.ids)
    return ([f"{fault}: {job}" for job in jobs
             for fault in faults_of(job, job.name in stored, unreachable, skew)]
            + [f"reused: id {number}" for number, count in uses.items() if count > 1])
