"""The guest as its tests see it: commands, systemd, the packages and the host."""

import glob
import os
import pathlib
import pwd
import shlex
import shutil
import subprocess
import termios
import time
import unittest

# Emulation on a busy host can stall for seconds. Only a failing test waits this long.
PATIENCE = 90

ALICE, BOB = 1001, 1002
DROP_INS = pathlib.Path("/run/systemd/system/tqd.service.d")


def boot_argument(name):
    words = pathlib.Path("/proc/cmdline").read_text().split()
    return next(word.partition("=")[2] for word in words if word.startswith(f"tqd.{name}="))


# These tests set the clock and remove packages, so importing this module anywhere else fails.
boot_argument("test")


def tell_host(line):
    with open("/dev/ttyS2", "wb", buffering=0) as port:
        port.write(line.encode() + b"\n")
        termios.tcdrain(port)


def run(command, uid=0, check=True):
    """Runs a command as a user, without a shell, and returns what it printed."""
    user = pwd.getpwuid(uid)
    environment = {
        "PATH": os.environ["PATH"], "HOME": user.pw_dir, "XDG_RUNTIME_DIR": f"/run/user/{uid}",
    }
    done = subprocess.run(
        shlex.split(command), user=uid, group=user.pw_gid, extra_groups=[], env=environment,
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=3 * PATIENCE)
    if check and done.returncode != 0:
        raise AssertionError(f"{command}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.1)


def unit_property(name, unit="tqd.service"):
    return run(f"systemctl show --value --property {name} {unit}")


def main_pid():
    return int(unit_property("MainPID"))


def install_packages(names=("tqd", "libtq0"), folder="packages"):
    files = [file for name in names for file in glob.glob(f"{folder}/{name}_*.deb")]
    assert len(files) == len(names), files
    run("dpkg --install " + " ".join(files))


def cut_power(note, clock=None):
    """Boots again with a note for the test and, if given, the hardware clock at that time."""
    setting = "" if clock is None else time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(clock))
    tell_host(f"cut {note} {setting}")
    time.sleep(PATIENCE)
    raise AssertionError("the power stayed on")


class ServiceTest(unittest.TestCase):
    """Each test gets a newly started tqd.service, with an empty store."""

    @classmethod
    def setUpClass(cls):
        install_packages()

    def setUp(self):
        run("systemctl stop tqd.socket tqd.service")
        shutil.rmtree("/var/lib/private/tqd", ignore_errors=True)
        if DROP_INS.exists():
            shutil.rmtree(DROP_INS)
            run("systemctl daemon-reload")
        run("systemctl start tqd")

    def reconfigure(self, *settings):
        """Adds settings to the service, for its next start."""
        DROP_INS.mkdir(exist_ok=True)
        (DROP_INS / "test.conf").write_text("\n".join(["[Service]", *settings, ""]))
        run("systemctl daemon-reload")

    def assert_has(self, message, **fields):
        self.assertEqual({name: message.get(name) for name in fields}, fields, message)
