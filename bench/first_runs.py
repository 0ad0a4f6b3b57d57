"""Probes each job with no model, and then runs it.

    python3 bench/first_runs.py build --cases FILE [--runs N]
    python3 bench/first_runs.py build --waits

FILE has a line `NAME|COMMAND` for each job, which starts in the current folder. `--waits` builds the jobs of
timed waits in tests/forecast/skip_programs/ instead. They say how long they take, so they are only probed.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subjects import ENVIRONMENT

WAITS = Path(__file__).resolve().parent.parent / "tests/forecast/skip_programs/waits.c"
RANK_SHAPES = [
    "steady",
    "slow_steps",
    "phases",
    "relay",
    "periodic",
    "rare_save",
    "growing",
    "skewed",
    "epochs",
]
RANK_SHAPES += ["flag", "converging", "simulated_time", "called_test", "stalling"]
THREAD_SHAPES = ["omp_static", "omp_cyclic", "omp_dynamic", "omp_guided", "omp_region"]
# Each takes as long as `steady` does at the same scale.
SCRIPTS = {
    "script of steps": "$0 steady {quarter}; $0 phases {half}; $0 steady {quarter}; true",
    "shell loop": "for turn in $(seq {turns}); do $0 steady {turn}; done",
}
SCALES = {"2 minutes": "1", "10 hours": "300"}


@dataclass
class Result:
    name: str
    truth: float
    said: dict[str, Any]
    spread: float | None = None  # between its runs, as a share of their mean

    def error(self) -> float:
        return float(self.said["seconds"] / self.truth - 1)

    def row(self) -> str:
        said = self.said
        if said["complete"]:
            answer = (
                f"{self.error():+.1%} | {said['low'] / self.truth:.2f} to {said['high'] / self.truth:.2f}"
            )
            answer += f" | {said['request_seconds'] / self.truth:.2f}"
        else:
            answer = f"at least {said['seconds'] / self.truth:.0%} | |"
        spread = "" if self.spread is None else f"{self.spread:.1%}"
        return f"| {self.name} | {self.truth:.0f} s | {spread} | {said['probe_seconds']:.0f} s | {answer} |"


def probe(build: Path, command: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as store:
        words = [str(build / "bin/perfcast"), "predict", "--json", "--store", store, "--", *command]
        return dict(json.loads(subprocess.check_output(words, env={**ENVIRONMENT, "XDG_CACHE_HOME": store})))


def seconds_of(command: list[str]) -> float:
    start = time.monotonic()
    # Some programs fail their own check at any size but their default.
    subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=False)
    return time.monotonic() - start


def outside_jobs(build: Path, cases: Path, runs: int) -> list[Result]:
    results = []
    for line in cases.read_text().splitlines():
        name, command = line.split("|")
        said = probe(build, shlex.split(command))
        times = [seconds_of(shlex.split(command)) for _ in range(runs)]
        spread = (max(times) - min(times)) / statistics.mean(times) if runs > 1 else None
        # An interval is that of one run.
        results.append(Result(name, times[0], said, spread))
        print(results[-1].row(), file=sys.stderr)
    return results


def timed_waits(build: Path, folder: Path) -> list[Result]:
    alone, ranks = str(folder / "waits"), str(folder / "waits_mpi")
    subprocess.run([build / "bin/perfcast-cc", "-O2", "-fopenmp", WAITS, "-o", alone], check=True)
    subprocess.run([build / "bin/perfcast-mpicc", "-O2", "-DWITH_MPI", WAITS, "-o", ranks], check=True)
    launchers = {"": [alone], ", 2 ranks": ["mpirun", "-np", "2", "--mca", "mpi_yield_when_idle", "1", ranks]}

    def result(case: tuple[str, str, str]) -> Result:
        how, shape, length = case
        truth = float(subprocess.check_output([alone, shape, SCALES[length], "truth"]))
        return Result(
            f"{shape}, {length}{how}", truth, probe(build, [*launchers[how], shape, SCALES[length]])
        )

    def script_result(case: tuple[str, str]) -> Result:
        shape, length = case
        scale = float(SCALES[length])
        text = SCRIPTS[shape].format(
            quarter=scale / 4, half=scale / 2, turns=int(20 * scale**0.5), turn=scale**0.5 / 20
        )
        truth = 120 * (scale if "turns" not in SCRIPTS[shape] else int(20 * scale**0.5) * scale**0.5 / 20)
        return Result(f"{shape}, {length}", truth, probe(build, ["bash", "-c", text, alone]))

    cases = [(how, shape, length) for how in launchers for shape in RANK_SHAPES for length in SCALES]
    cases += [("", shape, length) for shape in THREAD_SHAPES for length in SCALES]
    with ThreadPoolExecutor(4) as pool:  # They only wait.
        scripts = [(shape, length) for shape in SCRIPTS for length in SCALES]
        return [*pool.map(result, cases), *pool.map(script_result, scripts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    jobs = parser.add_mutually_exclusive_group(required=True)
    jobs.add_argument("--cases", type=Path)
    jobs.add_argument("--waits", action="store_true")
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.waits:
            results = timed_waits(options.build, Path(folder))
        else:
            results = outside_jobs(options.build, options.cases, options.runs)
    print(
        "| job | true time | spread of repeats | probe | error | 90% interval over truth | limit over truth |"
    )
    print("| --- | ---: | ---: | ---: | ---: | --- | ---: |")
    print("\n".join(result.row() for result in results))
    whole = [result for result in results if result.said["complete"]]
    errors = [abs(result.error()) for result in whole]
    print(f"\nWhole: {len(whole)} of {len(results)}.", end=" ")
    print(f"Error: median {statistics.median(errors):.1%}, most {max(errors):.1%}.")
    print(f"In the interval: {sum(r.said['low'] <= r.truth <= r.said['high'] for r in whole)}.", end=" ")
    print(f"Limit too short: {sum(r.said['request_seconds'] < r.truth for r in whole)}.", end=" ")
    widths = [(result.said["high"] - result.said["low"]) / result.said["seconds"] for result in whole]
    print(f"Median width: {statistics.median(widths):.0%}.", end=" ")
    if spreads := [result.spread for result in results if result.spread is not None]:
        print(f"Median spread: {statistics.median(spreads):.1%}.", end=" ")
    print(f"Longest probe: {max(r.said['probe_seconds'] for r in results):.0f} s.")


if __name__ == "__main__":
    main()
