"""Trains on short runs of real programs, then predicts unseen and much longer runs, and runs them.

    python3 bench/accuracy.py build /tmp/accuracy lulesh=PATH comd=PATH lammps=/usr/bin/lmp ...

The programs are built with Perfcast's compilers, except LAMMPS, which is predicted from parameters.
Each program's stores and results.json stay in the work folder; one that has results is not run again.
"""

import argparse
import json
import math
import random
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from subjects import ENVIRONMENT, SUBJECTS, Input, named_program

LEAST_WORK, MOST_WORK = 0.15, 1.0  # seconds, beside MPI's start
LONGER = 10


@dataclass
class Trial:
    group: str
    predicted: float
    low: float
    high: float
    limit: float
    probe_seconds: float
    runs: list[float]


class Bench:
    def __init__(self, build: Path, folder: Path, name: str, program: Path, seed: int) -> None:
        self.build, self.folder, self.name, self.program = build, folder, name, program
        self.subject = SUBJECTS[name]
        self.chance = random.Random(seed)

    def perfcast(self, words: list[str], store: str, stdin: str = "") -> str:
        command = [str(self.build / "bin/perfcast"), *words]
        environment = ENVIRONMENT | {"PERFCAST_STORE": str(self.folder / store)}
        done = subprocess.run(
            command, cwd=self.folder / "job", env=environment, input=stdin, text=True, capture_output=True
        )
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(command)}\n{done.stdout[-1000:]}{done.stderr}")
        return done.stdout

    def draw(self, work: float) -> tuple[Input, int]:
        """An input that takes about `work` seconds on its ranks."""
        ranks = self.chance.choice(self.subject.ranks)
        workers = ranks if 1 in self.subject.ranks else ranks - 1
        problem = self.subject.make(work * workers, self.chance.random(), ranks)
        problem.write(self.folder / "job")
        return problem, ranks

    def draw_short(self) -> tuple[Input, int]:
        return self.draw(LEAST_WORK * math.pow(MOST_WORK / LEAST_WORK, self.chance.random()))

    def job(self, problem: Input, ranks: int) -> list[str]:
        return ["--", "mpirun", "-np", str(ranks), str(self.program), *problem.words()]

    def run(self, problem: Input, ranks: int, store: str) -> float:
        self.perfcast(
            ["run", "--app", self.name, *params(problem, ranks), *self.job(problem, ranks)],
            store,
            problem.stdin,
        )
        return float(json.loads(self.perfcast(["show", "--json"], store))["seconds"])

    def trial(self, group: str, problem: Input, ranks: int) -> Trial:
        question = self.job(problem, ranks) if self.subject.instrumented else params(problem, ranks)
        said = json.loads(self.perfcast(["predict", self.name, "--json", *question], "train", problem.stdin))
        runs = [self.run(problem, ranks, group) for _ in range(2)]
        return Trial(
            group,
            said["seconds"],
            said["low"],
            said["high"],
            said["request_seconds"],
            said.get("probe_seconds", 0),
            runs,
        )

    def measure(self, training: int, unseen: int, long: int) -> dict[str, Any]:
        seen = [self.draw_short() for _ in range(training)]
        seconds = []
        for problem, ranks in seen:
            problem.write(self.folder / "job")
            seconds.append(self.run(problem, ranks, "train"))
        keep = str(self.folder / "keep.txt")
        model = json.loads(self.perfcast(["train", self.name, "--json", "--keep-list", keep], "train"))
        trials: list[Trial] = []
        while len(trials) < unseen:
            if (drawn := self.draw_short()) not in seen:
                trials.append(self.trial("unseen", *drawn))
        # Work is only roughly in seconds, so it grows until enough runs are long enough.
        work = LONGER * max(seconds) * 1.1
        for _ in range(long):
            while min((trial := self.trial("long", *self.draw(work))).runs) < LONGER * max(seconds):
                work *= 1.2 * LONGER * max(seconds) / min(trial.runs)
            trials.append(trial)
        return {
            "longest_trained": max(seconds),
            "model": model,
            "trials": [asdict(trial) for trial in trials],
        }

    def plain_xgboost(self, least_seconds: float) -> float:
        """Its error on the long runs, from all that the probe saw, or from the parameters."""
        stores = [str(self.folder / "train"), str(self.folder / "long")]
        command = [str(self.build / "bench/bench_probe_models"), self.name, *stores, str(least_seconds)]
        return float(json.loads(subprocess.check_output(command))["plain_error"])


def params(problem: Input, ranks: int) -> list[str]:
    return [f"--param={name}={value}" for name, value in (problem.params | {"ranks": ranks}).items()]


def summary(trials: list[Trial]) -> list[float]:
    """Error, spread of repeats, share inside the interval, its width, and share within the time limit."""
    runs = [(trial, seconds) for trial in trials for seconds in trial.runs]
    return [
        mean(abs(trial.predicted / seconds - 1) for trial, seconds in runs),
        mean(abs(trial.runs[0] - trial.runs[1]) / mean(trial.runs) for trial in trials),
        mean(trial.low <= seconds <= trial.high for trial, seconds in runs),
        mean((trial.high - trial.low) / trial.predicted for trial in trials),
        mean(seconds <= trial.limit for trial, seconds in runs),
    ]


def row(cells: list[str], fractions: list[float]) -> str:
    return "| " + " | ".join(cells + [f"{fraction:.1%}" for fraction in fractions]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("work", type=Path, help="a folder for stores and results")
    parser.add_argument("programs", type=named_program, nargs="+", metavar="NAME=PROGRAM")
    parser.add_argument("--training", type=int, default=40)
    parser.add_argument("--unseen", type=int, default=12)
    parser.add_argument("--long", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    shared = "| error | spread of repeats | in the 90% interval | its width | within the limit |"
    unseen_rows = [f"| unseen inputs {shared}", "| --- " * 6 + "|"]
    long_rows = [f"| ten times longer | seconds {shared} plain XGBoost | probe's share |", "| --- " * 9 + "|"]
    pooled: dict[str, list[Trial]] = {"unseen": [], "long": []}
    for name, program in options.programs:
        bench = Bench(options.build.resolve(), options.work.resolve() / name, name, program, options.seed)
        saved = bench.folder / "results.json"
        if not saved.exists():
            saved.write_text(
                json.dumps(bench.measure(options.training, options.unseen, options.long), indent=1)
            )
        results = json.loads(saved.read_text())
        trials = [Trial(**trial) for trial in results["trials"]]
        unseen, long = ([trial for trial in trials if trial.group == group] for group in pooled)
        pooled["unseen"] += unseen
        pooled["long"] += long
        unseen_rows.append(row([name], summary(unseen)))
        if long:
            seconds = f"{mean(mean(trial.runs) for trial in long):.0f}"
            share = mean(trial.probe_seconds / mean(trial.runs) for trial in long)
            plain = bench.plain_xgboost(LONGER * results["longest_trained"])
            long_rows.append(row([name, seconds], [*summary(long), plain, share]))
    unseen_rows.append(row(["all"], summary(pooled["unseen"])))
    if pooled["long"]:
        long_rows.append(row(["all", ""], summary(pooled["long"])) + " | |")
    print("\n".join([*unseen_rows, "", *long_rows]))


if __name__ == "__main__":
    main()
