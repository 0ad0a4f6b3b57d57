"""Stops and kills a store's writers on pretend nodes, with the perfcast on the PATH, in the current folder.

python3 suspended_writers.py BLOWS [--seed N]

Each writer has its own host name and process ids, and stops itself before a random one of its calls on files.
The next one's clock runs fast, so it takes over the lock at once. The stopped ones are woken or killed in a
random order, also while their successors are half-way. After each round the database must be sound and hold
each acknowledged run once. Exits with 1 if it ever did not, and with 77 if there can be no pretend nodes.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

PRETEND_NODE = ["unshare", "--map-root-user", "--uts", "--pid", "--fork", "--mount-proc"]
ROWS = 200
MOST_CALLS = 70  # of a writer that takes over a lock, takes in runs and imports
STORE = Path("store")


class Writer:
    """One command. `runs` says how many runs each app has if it succeeds."""

    def __init__(self, number: int, words: str, runs: dict[str, int], stop_at: int) -> None:
        self.runs = runs
        self.mark = Path(f"stopped{number}")
        settings = f"LD_PRELOAD=./stop.so CLOCK_SPEED=300 STOP_AT={stop_at} STOP_MARK={self.mark}"
        line = f"hostname node{number}; {settings} perfcast {words}; exit $?"
        with Path("log").open("a") as log:
            self.child = subprocess.Popen(
                [*PRETEND_NODE, "sh", "-c", line], stdout=subprocess.DEVNULL, stderr=log, start_new_session=True
            )

    def stops(self) -> bool:
        while self.child.poll() is None:
            if self.mark.exists():
                return True
            time.sleep(0.005)
        return False

    def end(self, blow: signal.Signals) -> None:
        # Again and again, as it makes its mark before it stops.
        while self.child.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, blow)
            time.sleep(0.005)


class Trial:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.blows: Counter[str] = Counter()
        self.possible: dict[str, set[int]] = {}  # each app's allowed counts of runs
        self.writers = self.acknowledged = self.lost = self.bad_rounds = 0

    def start(self, stop_at: int) -> Writer:
        self.writers += 1
        app = f"app{self.writers}"
        for _ in range(2):
            subprocess.run(["perfcast", "run", "--app", f"job{self.writers}", "--", "true"], check=True)
        self.possible[f"job{self.writers}"] = {2}
        self.acknowledged += 2
        whole = [name for name, counts in self.possible.items() if counts == {ROWS}]
        kind = self.chance.choice(["import", "import", "merge", "runs", *["delete"] * bool(whole)])
        if kind == "runs":
            return Writer(self.writers, "runs", {}, stop_at)
        if kind == "delete":
            app = self.chance.choice(whole)
        elif kind == "merge":
            subprocess.run(
                ["perfcast", "import", app, "rows.csv", "--store", app], check=True, stdout=subprocess.DEVNULL
            )
        self.possible[app] = {0, ROWS}
        words = {"import": f"import {app} rows.csv", "merge": f"merge {app}", "delete": f"delete --yes --app {app}"}
        return Writer(self.writers, words[kind], {app: 0 if kind == "delete" else ROWS}, stop_at)

    def settle(self, writer: Writer) -> None:
        if writer.child.returncode == 0:
            self.possible |= {app: {count} for app, count in writer.runs.items()}
            self.acknowledged += sum(writer.runs.values())

    def round(self, blows: int) -> None:
        stopped: list[Writer] = []
        for _ in range(self.chance.randint(1, 3)):
            writer = self.start(self.chance.randint(1, MOST_CALLS) if len(stopped) < blows else 0)
            if writer.stops():
                stopped.append(writer)
            else:
                self.settle(writer)
        self.chance.shuffle(stopped)
        for writer in stopped:
            if self.chance.random() < 0.6:
                successor = self.start(0)
                successor.child.wait()
                self.settle(successor)
            blow = signal.SIGKILL if self.chance.random() < 0.25 else signal.SIGCONT
            self.blows[blow.name] += 1
            writer.end(blow)
            self.settle(writer)
        self.check()

    def check(self) -> None:
        environment = os.environ | {"LD_PRELOAD": "./stop.so", "CLOCK_SPEED": "3000"}
        listed = subprocess.run(["perfcast", "runs", "--json"], env=environment, capture_output=True, check=False)
        found = Counter(run["app"] for run in json.loads(listed.stdout)["runs"]) if listed.returncode == 0 else Counter()
        sound = False
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(STORE / "runs.db")) as database:
            sound = database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        self.lost += sum(max(min(counts) - found[app], 0) for app, counts in self.possible.items())
        if sound and all(found[app] in counts for app, counts in self.possible.items()):
            self.possible = {app: {found[app]} for app in self.possible}
            return
        self.bad_rounds += 1
        shutil.rmtree(STORE)
        self.possible = {}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("blows", type=int)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    if subprocess.run([*PRETEND_NODE, "true"], check=False).returncode != 0:
        return 77
    source = Path(__file__).with_name("stop_at_call.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", "stop.so", "-ldl"], check=True)
    Path("rows.csv").write_text("n,time\n" + "".join(f"{n},{n + 1}\n" for n in range(ROWS)))
    os.environ |= {"PERFCAST_STORE": str(STORE), "PERFCAST_MACHINE": "here"}
    trial = Trial(asked.seed)
    while trial.blows.total() < asked.blows:
        trial.round(asked.blows - trial.blows.total())
    print(
        f"{trial.blows['SIGCONT']} stops and {trial.blows['SIGKILL']} kills among {trial.writers} writers: "
        f"{trial.lost} of {trial.acknowledged} acknowledged runs lost, {trial.bad_rounds} times a damaged store"
    )
    return int(trial.bad_rounds > 0)


if __name__ == "__main__":
    sys.exit(main())
