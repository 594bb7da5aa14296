"""Three hosts on a private PostgreSQL lose their leader, and the timers go on."""
import shlex
import time

from hosts import Site, leader_of
from postgres import url_of
from process import wait_for


def say(text):
    print(f"\n# {text}", flush=True)


def show(host, command):
    result = host.tqctl(*shlex.split(command), check=True)
    print(f"{host.name}$ tqctl {command}\n{result.stdout}{result.stderr}", end="", flush=True)


def show_sql(database, statement):
    print(f"sql> {statement}\n{database.sql(statement)}", flush=True)


def await_states(host, *states):
    wait_for(lambda: sorted(states) == sorted(
        other["state"] for other in host.status().get("cluster", {}).get("hosts", [])), states)


def tour(site):
    say("Start PostgreSQL and three hosts. All that they are given is the database's URL.")
    database = site.postgres().create()
    hosts = [site.host(url_of(database.endpoint())) for _ in range(3)]
    leader = leader_of(hosts)
    one, two = (host for host in hosts if host is not leader)
    await_states(one, "leader", "follower", "follower")
    show(one, "cluster")

    say("A timer that is set on one host can be seen, moved and run from any other.")
    show(leader, "schedule jobs --every 1s --name pulse --data beat")
    show(one, "schedule jobs --after 1h --name reminder")
    show(two, "reschedule jobs --name reminder --after 15m")
    show(two, "list jobs")
    show(one, "take jobs --count 2")

    say("SQL can schedule inside a transaction, and can read the timers.")
    show_sql(database, """SELECT tqd.submit('{"op":"schedule","queue":"mail","after":"1d"}')""")
    wait_for(lambda: database.sql("SELECT count(*) FROM tqd.timer") == "3", "the timer")
    show_sql(database, "SELECT owner, queue, name, deadline, state FROM tqd.timer")

    say(f"Kill the leader, {leader.name}, with all its processes.")
    leader.kill()
    killed = time.monotonic()
    successor = leader_of([one, two])
    print(f"{successor.name} leads {time.monotonic() - killed:.1f} s later.")

    say("Nothing is lost, and the timers go on.")
    show(two, "take jobs --count 3")
    show(one, "list jobs")
    await_states(one, "leader", "follower", "lost")
    show(one, "cluster")


if __name__ == "__main__":
    with Site() as private:
        tour(private)
