"""The runner's units: beside Debian's cron, for two users, and across an upgrade."""

import calendar
import json
import os
import pathlib
import time
import unittest

from machine import ALICE, BOB, install_packages, run, unit_property, wait_until

NOON = calendar.timegm((2030, 9, 15, 12, 0, 0))
ALICE_HOME, BOB_HOME = pathlib.Path("/home/alice"), pathlib.Path("/home/bob")

# Each job writes what it was given into a folder, which it then renames as a sign that it is done.
PROBE = ("d=$(mktemp -d); cp /proc/$$/cmdline /proc/$$/environ $d; cat > $d/input; "
         "(pwd; id) > $d/context; mv $d ~alice/seen/")
COMPARED = rf"""
# A comment
* * * * * {PROBE}plain
MAILTO=""
  SPACED = a  b # not a comment
QUOTED=" it's"
'ODD NAME'='$HOME/~'
LOGNAME=mallory
PATH=/usr/local/bin:/usr/bin:/bin
*/1 0-23 * jan-dec * {PROBE}escapes # 5\% \\ \x%one\%two%%\\ three\
SHELL=/bin/bash
HOME=/tmp
  *	*  * * 0-7	{PROBE}bash%last line ended%
"""


def install(text, uid, *options):
    file = pathlib.Path("/tmp/crontab")
    file.write_text(text)
    run(" ".join(["tqctl crontab", *options, str(file)]), uid)


def history(uid, prefix=""):
    runs = map(json.loads, run("tqctl history commands --json", uid).splitlines())
    return [each for each in runs if each.get("name", "").startswith(prefix)]


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def set_clock(seconds):
    time.clock_settime(time.CLOCK_REALTIME, seconds)


def is_alive(pid):
    return os.path.exists(f"/proc/{pid}")


def start_held_job(uid, home):
    """Returns the pid of a process that has left the job's session. The job ends on "go"."""
    for name in "go", "pids":
        (home / name).unlink(missing_ok=True)
    run(f"tqctl run --after 0 --name held --shell 'cd {home}; setsid sleep 999 & echo $! >> pids;"
        " until [ -e go ]; do sleep 0.2; done; kill $!'", uid)
    wait_until(lambda: lines(home / "pids"))
    return int(lines(home / "pids")[0])


class Cron(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        pathlib.Path("/etc/default/locale").write_text("LANG=C.UTF-8\n")
        pathlib.Path("/etc/environment").write_text('PATH="/unused"\nexport SITE="a b"\n')
        install_packages()

    def tearDown(self):
        run("systemctl stop cron tqd-runner@alice tqd-runner@bob")
        run("tqctl crontab --system -r", check=False)
        for uid in 0, ALICE, BOB:
            run("tqctl crontab -r", uid, check=False)
            run("tqctl cancel commands --all", uid)

    def observe_next_minute(self, start):
        seen = ALICE_HOME / "seen"
        run(f"mkdir {seen}", ALICE)
        set_clock(NOON - 15)
        start()
        wait_until(lambda: len(list(seen.iterdir())) == 3)
        found = {str(file.relative_to(seen)): file.read_bytes() for file in seen.glob("*/*")}
        run(f"rm -r {seen}")
        return {name: sorted(content.split(b"\0")) if name.endswith("environ") else content
                for name, content in found.items()}

    def test_same_command_environment_and_input_as_cron(self):
        def start_cron():
            pathlib.Path("/tmp/crontab").write_text(COMPARED)
            run("crontab -u alice /tmp/crontab")
            run("systemctl restart cron")

        def start_runner():
            install(COMPARED, ALICE)
            run("systemctl start tqd-runner@alice")

        from_cron = self.observe_next_minute(start_cron)
        run("crontab -u alice -r")
        run("systemctl stop cron")
        self.assertEqual(len(from_cron), 12)
        self.maxDiff = None
        self.assertEqual(self.observe_next_minute(start_runner), from_cron)

    def test_no_runner_is_on_until_it_is_asked_for(self):
        self.assertEqual(run("systemctl list-units --all --no-legend tqd-runner@*"), "")
        advice = run("sh -c 'tqctl run -q --after 0 -- touch /home/bob/ran 2>&1'", BOB)
        self.assertFalse((BOB_HOME / "ran").exists())
        run(advice.splitlines()[-1].removeprefix("tqctl:"))
        self.addCleanup(run, "systemctl disable tqd-runner@bob")
        wait_until((BOB_HOME / "ran").exists)

    def test_two_users_run_only_their_own_lines(self):
        set_clock(NOON - 600)
        install("0 12 * * * alice id -un\n0 12 * * * bob id -un; exit 3\n", 0, "--system")
        run("systemctl start tqd-runner@alice tqd-runner@bob")
        set_clock(NOON)
        for uid, name, outcome in (ALICE, "alice", "acked"), (BOB, "bob", "failed"):
            wait_until(lambda: history(uid, "cron.d:"))
            [only] = history(uid, "cron.d:")
            self.assertEqual((only["outcome"], only["result"].splitlines()[1]), (outcome, name))
            self.assertEqual(len(run("tqctl list commands --json", uid).splitlines()), 1)
        wait_until(lambda: "exit status 3" in run("journalctl -o cat -u tqd-runner@bob"))
        self.assertIn("bob", run("journalctl -o cat -u tqd-runner@bob").splitlines())

    def test_running_job_survives_an_upgrade_and_a_crash_of_the_daemon(self):
        run("systemctl start tqd-runner@alice")
        runner = unit_property("MainPID", "tqd-runner@alice")
        pid = start_held_job(ALICE, ALICE_HOME)
        install_packages()
        run("systemctl kill --kill-whom=main --signal KILL tqd")
        wait_until(lambda: "reconnected" in run("journalctl -o cat -u tqd-runner@alice"))
        self.assertTrue(is_alive(pid))
        (ALICE_HOME / "go").touch()
        wait_until(lambda: run("tqctl list commands --json", ALICE) == "")
        self.assertEqual([each["outcome"] for each in history(ALICE, "held")], ["acked"])
        self.assertEqual(lines(ALICE_HOME / "pids"), [str(pid)])
        self.assertEqual(unit_property("MainPID", "tqd-runner@alice"), runner)

    def test_stopping_the_unit_lets_a_job_finish(self):
        run("systemctl start tqd-runner@bob")
        start_held_job(BOB, BOB_HOME)
        run("systemctl stop --no-block tqd-runner@bob")
        wait_until(lambda: "stopping once" in run("journalctl -o cat -u tqd-runner@bob"))
        time.sleep(3)  # in which a unit that did not wait would have ended the job
        (BOB_HOME / "go").touch()
        wait_until(lambda: unit_property("ActiveState", "tqd-runner@bob") == "inactive")
        self.assertEqual([each["outcome"] for each in history(BOB, "held")], ["acked"])

    def test_user_units_serve_either_daemon(self):
        run(f"systemctl start user@{ALICE}")
        self.addCleanup(run, f"systemctl stop user@{ALICE}")
        for unit, option in ("tqd-runner", ""), ("tqd-user-runner", "--user"):
            run(f"systemctl --user start {unit}", ALICE)
            run(f"tqctl {option} run --after 0 -- touch {ALICE_HOME / unit}", ALICE)
            wait_until((ALICE_HOME / unit).exists)
