"""What the guard of a probe costs a job, and how much of that is left in the forecast.

    python3 bench/guard.py build

Runs take turns, and each figure is the median of their ratios. The second plain run shows what the method
can resolve.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from paired import Contender, cpu_seconds
from subjects import ENVIRONMENT

SOURCE = Path(__file__).parent / "guard/loops.c"


class Bench:
    def __init__(self, build: Path, folder: Path, rounds: int) -> None:
        self.folder = folder
        self.rounds = rounds
        self.predict = [str(build / "bin/perfcast"), "predict", "--no-model"]
        self.watch = [*self.predict, "--max-probe", "10m", "--"]
        self.run(["cc", "-O2", str(SOURCE), "-o", "plain"])
        self.run(["mpicc", "-O2", "-DWITH_MPI", str(SOURCE), "-o", "mpi"])
        self.run([str(build / "bin/perfcast-cc"), "-O2", str(SOURCE), "-o", "instrumented"])
        (folder / "data").mkdir()
        for name in range(1000):
            (folder / "data" / str(name)).write_bytes(b"x" * 2000)
        (folder / "large").write_bytes(b"x" * (1 << 30))
        self.run(["sync"])

    def run(self, command: list[str]) -> str:
        done = subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True)
        return done.stdout + done.stderr

    def loop_seconds(self, command: list[str]) -> float:
        """The job fails on purpose, as a probe then shows what it has printed."""
        found = re.search(r"loop ([\d.]+)", output := self.run([*command, "3"]))
        if not found:
            raise SystemExit(output)
        return float(found[1])

    def wall_seconds(self, command: list[str]) -> float:
        start = time.monotonic()
        self.run(command)
        return time.monotonic() - start

    def ratios(self, measures: list[Callable[[], float]], rounds: int) -> list[float]:
        """Of each later measure to the first."""
        turns = []
        for turn in range(rounds):
            order = [(place + turn) % len(measures) for place in range(len(measures))]
            seconds = {place: measures[place]() for place in order}
            turns.append([seconds[place] / seconds[0] for place in range(1, len(measures))])
        return [median(column) for column in zip(*turns, strict=True)]

    def pace(self, command: list[str], rounds: int) -> list[float]:
        def plain() -> float:
            return self.loop_seconds(command)

        return self.ratios([plain, lambda: self.loop_seconds(self.watch + command), plain], rounds)

    def paired_compute(self) -> list[float]:
        """CPU time, with the guard's and Perfcast's own, less that of a run with no loop."""

        def seconds(rounds: int) -> list[float]:
            command = ["./plain", "compute", str(rounds), "0"]
            lines = (command, self.watch + command, command)
            return cpu_seconds([Contender(words, self.folder, ENVIRONMENT) for words in lines])

        turns = [
            [whole - start for whole, start in zip(seconds(60000), seconds(0), strict=True)] for _ in range(5)
        ]
        return [median(turn[place] / turn[0] for turn in turns) for place in (1, 2)]

    def forecast(self, command: list[str], flags: list[str]) -> list[float]:
        def predicted() -> float:
            return float(json.loads(self.run([*self.predict, "--json", *flags, "--", *command]))["seconds"])

        return self.ratios([lambda: self.wall_seconds(command), predicted], 3)


def show(name: str, ratios: list[float]) -> None:
    cells = [f"{ratio:.1f} times" if ratio > 2 else f"{ratio - 1:+.1%}" for ratio in ratios]
    print("| " + " | ".join([name, *cells]) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--only", choices=["pace", "forecast"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build.resolve(), Path(folder), options.rounds)
        if options.only != "forecast":
            print("| pace | under the guard | plain again |\n| --- | --- | --- |")
            show("compute", bench.paired_compute())
            show("ping-pong", bench.pace(["mpirun", "-np", "2", "./mpi", "pingpong", "1000"], bench.rounds))
            show("files", bench.pace(["./plain", "files", "50000"], 5))
            show("mixed", bench.pace(["./plain", "mixed", "10000"], 5))
        if options.only != "pace":
            print("\n| forecast | against the real run |\n| --- | --- |")
            to_the_end = ["--max-probe", "10m"]
            show("files, projected", bench.forecast(["./instrumented", "files", "10000000", "0"], []))
            show("mixed, projected", bench.forecast(["./instrumented", "mixed", "300000", "0"], []))
            show("files, to the end", bench.forecast(["./plain", "files", "200000", "0"], to_the_end))
            show("mixed, to the end", bench.forecast(["./plain", "mixed", "20000", "0"], to_the_end))
            show("update, to the end", bench.forecast(["./plain", "update", "20000", "0"], to_the_end))


if __name__ == "__main__":
    main()
