"""Hosts in network namespaces of their own, around a bridge that leads nowhere else."""
import os
import subprocess

from process import Process, wait_for

DATABASE_ADDRESS = "10.0.0.100"


def is_available():
    return os.geteuid() == 0 and subprocess.run(
        ["unshare", "--net", "--mount", "ip", "link", "add", "name", "hub", "type", "bridge"],
        stderr=subprocess.DEVNULL).returncode == 0


class Namespace:
    """It has its own network and mounts, and lasts as long as the site."""

    def __init__(self, site, address):
        self.address = address
        self.holder = Process(["unshare", "--net", "--mount", "sleep", "infinity"], "/dev/null")
        site.callback(self.holder.kill)
        wait_for(lambda: self.holder.descendant("sleep"), "a namespace")
        self.wrapper = ["nsenter", "--net", "--mount", f"--target={self.holder.pid}"]

    def run(self, script):
        subprocess.run([*self.wrapper, "sh", "-ec", script], check=True)

    def bring_up(self):
        self.run(f"ip address add {self.address}/24 dev eth0; ip link set eth0 up; "
                 "ip link set lo up")


class Network:
    def __init__(self, site):
        self.site, self.count = site, 0
        self.hub = Namespace(site, DATABASE_ADDRESS)
        # Without an address of its own, a bridge changes it as ports are added.
        self.hub.run("ip link add name eth0 address 02:00:00:00:00:01 type bridge")
        self.hub.bring_up()

    def add(self):
        self.count += 1
        node = Namespace(self.site, f"10.0.0.{self.count}")
        self.hub.run(f"ip link add name port{self.count} type veth peer name eth0 "
                     f"netns {node.holder.pid}; ip link set port{self.count} master eth0 up")
        node.bring_up()
        return node


def cut(node, others):
    """Their packets go to a hardware address that nobody has, so they vanish without an error."""
    for other in others:
        for near, far in (node, other), (other, node):
            near.run(f"ip neigh replace {far.address} dev eth0 lladdr 02:00:00:00:00:ff")


def mend(node, others):
    for other in others:
        for near, far in (node, other), (other, node):
            near.run(f"ip neigh del {far.address} dev eth0")
