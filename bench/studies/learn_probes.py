"""Compares `learn --probe` with random whole runs, on a job of timed waits that takes a minute or more."""

import argparse
import csv
import json
import random
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

STUDY = """app = "waiting"
command = "../waiting_solver {cells} {tile} {method} {save_every}"
[parameters]
cells = { min = 100, max = 240 }
tile = [4, 8, 16, 32, 64]
method = ["explicit", "implicit"]
save_every = [5, 10, 20]
"""
MEASURED_RUNS = 100  # all at once, as they only wait
RANDOM_RUNS = 30
RANDOM_DRAWS = 10

Row = dict[str, Any]


class Bench:
    def __init__(self, build: Path, work: Path) -> None:
        self.bin = build.resolve() / "bin"
        self.work = work.resolve()

    def perfcast(self, folder: str, line: str) -> str:
        """Returns its JSON. Each folder has a store of its own."""
        place = self.work / folder
        place.mkdir(exist_ok=True)
        (place / "study.toml").write_text(STUDY)
        command = [str(self.bin / "perfcast"), *line.split(), "--json"]
        done = subprocess.run(command, cwd=place, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{line}: {done.stderr}")
        return done.stdout

    def write(self, name: str, rows: list[Row]) -> None:
        with (self.work / name).open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def build_job(self) -> None:
        """Once, so that a second call resumes the studies."""
        solver = self.work / "waiting_solver"
        if not solver.exists():
            source = Path(__file__).with_name("waiting_solver.c")
            subprocess.run([self.bin / "perfcast-cc", "-O2", source, "-lm", "-o", solver], check=True)

    def measure(self) -> list[Row]:
        line = f"sweep study.toml --runs {MEASURED_RUNS} --parallel {MEASURED_RUNS}"
        said = json.loads(self.perfcast("whole", line))
        return [trial["params"] | {"time": trial["value"]} for trial in said["trials"]]

    def score(self, folder: str, rows: list[Row]) -> list[float]:
        """The error of the folder's model, and the shares of runs in its interval and within its limit."""
        self.write(f"{folder}/asked.csv", [{k: v for k, v in row.items() if k != "time"} for row in rows])
        answers = json.loads(self.perfcast(folder, "predict made.model --table asked.csv"))["predictions"]
        pairs = list(zip(answers, rows, strict=True))
        limited = [(said, row) for said, row in pairs if said["request_seconds"] is not None]
        return [
            statistics.mean(abs(said["seconds"] / row["time"] - 1) for said, row in pairs),
            statistics.mean(said["low"] <= row["time"] <= said["high"] for said, row in pairs),
            statistics.mean(row["time"] <= said["request_seconds"] for said, row in limited),
        ]

    def random_runs(self, rows: list[Row], seed: int) -> list[float]:
        shuffled = random.Random(seed).sample(rows, len(rows))
        drawn, others = shuffled[:RANDOM_RUNS], shuffled[RANDOM_RUNS:]
        self.write("drawn.csv", drawn)
        folder = f"random-{seed}"
        if not (self.work / folder / "made.model").exists():
            self.perfcast(folder, "import waiting ../drawn.csv")
            self.perfcast(folder, "train waiting --out made.model")
        return [RANDOM_RUNS, sum(row["time"] for row in drawn), *self.score(folder, others)]

    def learn(self, seconds: int, flags: str, seed: int) -> tuple[str, list[float]]:
        """Its folder, and its trials and their time."""
        folder = f"learn-{seconds}{flags}-{seed}"
        limits = f"--budget {seconds}s --parallel 2 --seed {seed}"
        said = json.loads(
            self.perfcast(folder, f"learn study.toml --probe {flags} {limits} --out made.model")
        )
        return folder, [len(said["trials"]), said["spent_seconds"]]


def print_row(name: str, results: list[list[float]], random_seconds: float) -> None:
    trials, seconds, *shares = (statistics.mean(column) for column in zip(*results, strict=True))
    cells = [name, f"{trials:.0f}", f"{seconds:.0f} s", f"{seconds / random_seconds:.3f}"]
    print("|", " | ".join(cells + [f"{share:.1%}" for share in shares]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("work", type=Path, help="a folder for the job and its stores")
    parser.add_argument("--budget", type=int, default=400, help="learn's, in seconds")
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    bench = Bench(options.build, options.work)
    bench.build_job()
    with ThreadPoolExecutor(2 * options.seeds) as pool:
        studies = {
            flags: [
                pool.submit(bench.learn, options.budget, flags, seed + 1) for seed in range(options.seeds)
            ]
            for flags in ("", "--no-confirm")
        }
        rows = bench.measure()
    times = [row["time"] for row in rows]
    print(f"The runs take {min(times):.0f} to {max(times):.0f} s.\n")
    print("| | trials | machine time | its share | error | in the 90% interval | within the limit |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    random_seconds = RANDOM_RUNS * statistics.mean(times)
    drawn = [bench.random_runs(rows, seed) for seed in range(RANDOM_DRAWS)]
    print_row("random whole runs", drawn, random_seconds)
    for flags, futures in studies.items():
        learnt = [future.result() for future in futures]
        results = [cost + bench.score(folder, rows) for folder, cost in learnt]
        print_row(f"`{f'learn --probe {flags}'.strip()}`", results, random_seconds)


if __name__ == "__main__":
    main()
