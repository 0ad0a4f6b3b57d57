"""How often `diff --fail-above 10%` fails a build that is 20% slower, and an equal one, under drifting load.

The job checksums a file 5 times in the old build, and 6 in the slower one, so the true slowdown is a little
under 20%. The load is two processes on the job's core, whose share of busy time wanders. Each trial saves a
baseline, runs the gate in pairs, and then judges the same new runs against that baseline.
"""

import argparse
import json
import multiprocessing
import os
import random
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

LOADERS = 2
SLICE_SECONDS = 0.02
SPELL_SECONDS = 2  # the mean time between changes of the load
OLD_PASSES = 5
BUILDS = {"equal": 5, "slower": 6}


def load(seed: int) -> None:
    """Half of its spells are idle. In the others it is busy for a random share of each slice."""
    draw = random.Random(seed)
    while True:
        share = draw.choice([0, draw.random()])
        end = time.monotonic() + draw.expovariate(1 / SPELL_SECONDS)
        while (now := time.monotonic()) < end:
            while time.monotonic() < now + share * SLICE_SECONDS:
                pass
            time.sleep((1 - share) * SLICE_SECONDS)


class Bench:
    def __init__(self, perfcast: Path, program: str, folder: Path) -> None:
        self.perfcast, self.program, self.folder = perfcast, shlex.split(program), folder
        self.gates: dict[tuple[str, str, str], list[dict[str, Any]]] = defaultdict(list)

    def job(self, passes: int) -> list[str]:
        return [*self.program, *["input"] * passes]

    def diff(self, *words: str) -> tuple[dict[str, Any], int]:
        command = [str(self.perfcast), "diff", "--store", "store", "--json", *words]
        done = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        return json.loads(done.stdout), done.returncode

    def gate(self, way: str, measure: str, build: str, *words: str) -> dict[str, Any]:
        said, status = self.diff("--fail-above", "10%", "--measure", measure, *words)
        if said["gate"]["change"] is None:
            raise SystemExit(said["gate"]["reason"])
        gate: dict[str, Any] = said["gate"] | {"status": status}
        self.gates[way, measure, build].append(gate)
        return gate

    def trial(self, old_run: str) -> None:
        old = shlex.join(self.job(OLD_PASSES))
        for build, passes in BUILDS.items():
            self.gate("pairs", "wall", build, "--against", old, "--", *self.job(passes))
            new = self.gate("pairs", "cpu", build, "--against", old, "--", *self.job(passes))["after"]
            # The new build's runs serve again, so that the other ways cost no more runs.
            for measure in ("wall", "cpu"):
                self.gate("baseline", measure, build, "--baseline", "old", "--repeats", "6", new[-1]["id"])
                self.gate("one run each", measure, build, old_run, new[-1]["id"])

    def save_baseline(self) -> str:
        self.diff("--save-baseline", "old", "--", *self.job(OLD_PASSES))
        return str(self.diff()[0]["after"]["id"])

    def report(self) -> None:
        print("| way | time | slower: failed | equal: failed | slower: median change | mean runs a side |")
        print("| --- | --- | ---: | ---: | ---: | ---: |")
        for way, measure in sorted({key[:2] for key in self.gates}):
            slower, equal = (self.gates[way, measure, build] for build in ("slower", "equal"))
            failed = [f"{sum(gate['status'] for gate in gates)} of {len(gates)}" for gates in (slower, equal)]
            change = statistics.median(gate["change"] for gate in slower)
            runs = statistics.mean(len(gate["after"]) for gate in slower + equal)
            print(f"| {way} | {measure} | {failed[0]} | {failed[1]} | {change:+.1%} | {runs:.1f} |")
        for measure in ("wall", "cpu"):
            times = [
                run["seconds"] for gate in self.gates["pairs", measure, "equal"] for run in gate["after"]
            ]
            low, *_, high = statistics.quantiles(times, n=10)
            print(f"{measure} time of the old job, 10th to 90th percentile: {low:.3f}s to {high:.3f}s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--program", default="b2sum", help="a command that reads each file that it is given")
    parser.add_argument("--megabytes", type=float, default=4, help="of the file")
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no trial after this long")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for index in range(LOADERS):
        multiprocessing.Process(target=load, args=(options.seed * LOADERS + index,), daemon=True).start()
    end = time.monotonic() + options.seconds
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").write_bytes(random.Random(options.seed).randbytes(int(options.megabytes * 1e6)))
        bench = Bench(options.build.resolve() / "bin/perfcast", options.program, Path(folder))
        for _ in range(options.trials):
            bench.trial(bench.save_baseline())
            if time.monotonic() > end:
                break
        bench.report()


if __name__ == "__main__":
    main()
