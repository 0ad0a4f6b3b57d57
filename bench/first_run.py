"""Predicts programs that have no model, then runs each twice and reads its live ETA.

    python3 bench/first_run.py build FOLDER... [--seconds 18] [--only NAME...] [--lanes 2]

The folders hold the programs, built with Perfcast's compilers and named as in CASES. The first that has
one is taken, and a program that none has is listed as missing. `wave` (gfortran) and `kernels` are built here
from bench/first_run/. LAMMPS is `lmp` on the PATH.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean, median
from typing import Any

import subjects
from subjects import ENVIRONMENT, Input

SOURCES = Path(__file__).resolve().parent / "first_run"
ETA_SHARES = (0.1, 0.25, 0.5)
MINUTE = 60


@dataclass(frozen=True)
class Case:
    program: str
    make: Callable[[float], Input]  # from the seconds that it should take, roughly
    ranks: int = 1  # 0 starts it without mpirun
    progress: str = ""  # with the input's "steps" as the total
    by_calls: tuple[str, ...] | None = None  # a second probe, with these flags after --total


def sized(maker: subjects.Maker, speed: float = 1, ranks: int = 1) -> Callable[[float], Input]:
    return lambda seconds: maker(seconds * speed, 0.5, ranks)


def line(words: Callable[[float], str]) -> Callable[[float], Input]:
    return lambda seconds: Input(words(seconds), {})


def stepped(words: str, per_second: float, unit: int = 20) -> Callable[[float], Input]:
    def make(seconds: float) -> Input:
        units = max(1, round(seconds * per_second / unit))
        return Input(words.format(steps=units * unit, units=units), {"steps": units * unit})

    return make


def lammps(seconds: float) -> Input:
    problem = subjects.lammps(seconds, 0.5, 1)
    # It then asks in every step whether to rebuild its lists, which is one MPI_Allreduce.
    script = problem.files["input.lj"].replace("run ", "neigh_modify every 1 delay 0\nthermo 50\nrun ")
    return replace(problem, files={"input.lj": script})


CASES = {
    "lulesh": Case("lulesh", sized(subjects.lulesh, 0.8)),
    "lulesh to its end time": Case("lulesh", line(lambda s: f"-q -s {round(13 * s**0.24)}")),
    "comd": Case("comd", sized(subjects.comd)),
    "hpccg": Case("hpccg", sized(subjects.hpccg, 0.8)),
    "heat2d": Case("heat2d", sized(subjects.heat2d, 0.7)),
    "mrbayes": Case("mrbayes", sized(subjects.mrbayes, 1.5)),
    "hpcc": Case("hpcc", sized(subjects.hpcc, 0.45)),
    "pmandel": Case("pmandel", sized(subjects.pmandel, ranks=2), ranks=2),
    "pagerank": Case(
        "pagerank", line(lambda s: f"--vertices {round(1.7e5 * s)} --degree 10 --tolerance 1e-12")
    ),
    "paramserver": Case("paramserver", stepped("--rows 2e5 --tolerance 0 --max-iterations {steps}", 6, 1)),
    "splz": Case(
        "splz", line(lambda s: f"build --vertices {round(1.7e4 * s**0.52)} --threads 1 --out index")
    ),
    "cgc-svm": Case("cgc-svm", line(lambda s: f"--rows {round(9e3 * s)} --features 200 --threads 1")),
    "bsp-density": Case("bsp-density", line(lambda s: f"--points {round(1e4 * s)} --threads 1")),
    "lammps": Case("lmp", lammps, progress=r"^ +(\d+) +[-\d.]+ ", by_calls=()),
    "wave": Case("wave", stepped("1000 {steps}", 320), progress=r"step +(\d+)", by_calls=()),
    "python": Case("python", stepped(f"{SOURCES}/training_loop.py {{units}}", 650, 200), 0, r"step (\d+)"),
    "lu": Case("kernels", line(lambda s: f"lu {round(1430 * s ** (1 / 3))}"), 0),
    "jacobi": Case("kernels", line(lambda s: f"jacobi 1000 {3.2e-4 / s:.3g}"), 0),
    "cg": Case("kernels", line(lambda s: f"cg {round(450 * s ** (1 / 3))} 1e-8"), 0),
    "epochs": Case("kernels", line(lambda s: f"epochs 4 {3.4e5 * s:.0f}"), 0),
}


@dataclass
class Result:
    name: str
    probes: dict[str, dict[str, Any]] = field(default_factory=dict)  # by what each was told to follow
    runs: list[float] = field(default_factory=list)
    eta_errors: list[float | None] = field(default_factory=list)
    minute: dict[str, Any] = field(default_factory=dict)


class Subject:
    def __init__(self, perfcast: Path, program: Path, case: Case, folder: Path) -> None:
        self.perfcast, self.program, self.case, self.folder = str(perfcast), program, case, folder
        self.environment = ENVIRONMENT | {"PERFCAST_STORE": str(folder / "store")}

    def start(self, words: list[str], problem: Input, output: int) -> subprocess.Popen[str]:
        problem.write(self.folder)
        (self.folder / "stdin").write_text(problem.stdin)
        launcher = ["mpirun", "--bind-to", "none", "-np", str(self.case.ranks)] if self.case.ranks else []
        command = [self.perfcast, *words, "--", *launcher, str(self.program), *problem.words()]
        with (self.folder / "stdin").open() as stdin:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment,
                stdin=stdin,
                stdout=output,
                stderr=output,
                text=True,
            )

    def progress_flags(self, problem: Input) -> list[str]:
        return (
            ["--progress", self.case.progress, "--total", f"{problem.params['steps']:.0f}"]
            if self.case.progress
            else []
        )

    def probe(self, problem: Input, flags: list[str]) -> dict[str, Any]:
        began = time.monotonic()
        probe = self.start(["predict", "--json", *flags], problem, subprocess.PIPE)
        out, err = probe.communicate()
        if probe.returncode == 0:
            return dict(json.loads(out))
        reason = re.findall(r"error: (.*)", err)
        return {"refusal": reason[-1] if reason else err[-200:], "probe_seconds": time.monotonic() - began}

    def eta(self) -> float | None:
        said = subprocess.run(
            [self.perfcast, "watch", "--once", "--json"],
            env=self.environment,
            capture_output=True,
            check=True,
        )
        jobs = json.loads(said.stdout)["jobs"]
        return jobs[0]["seconds"] if jobs else None

    def run(self, problem: Input, moments: list[float]) -> tuple[float, list[float | None]]:
        """Its time, and the ETA at each of the moments."""
        began = time.monotonic()
        job = self.start(["run", *self.progress_flags(problem)], problem, subprocess.DEVNULL)
        etas = []
        for moment in moments:
            time.sleep(max(began + moment - time.monotonic(), 0))
            etas.append(self.eta())
        if job.wait() != 0:
            raise SystemExit(f"{self.program} {problem.arguments} failed")
        return time.monotonic() - began, etas

    def measure(self, name: str, seconds: float, minute: bool) -> Result:
        problem = self.case.make(seconds)
        result = Result(name)
        result.probes["output" if self.case.progress else ""] = self.probe(
            problem, self.progress_flags(problem)
        )
        if self.case.by_calls is not None:
            total = ["--total", f"{problem.params['steps']:.0f}"]
            result.probes["calls"] = self.probe(problem, [*total, *self.case.by_calls])
        first, _ = self.run(problem, [])
        second, etas = self.run(problem, [share * first for share in ETA_SHARES])
        result.runs = [first, second]
        result.eta_errors = [None if eta is None else eta / second - 1 for eta in etas]
        if minute:
            longer = self.case.make(MINUTE)
            result.minute = self.probe(longer, self.progress_flags(longer))
        print(result, file=sys.stderr, flush=True)
        return result


def percent(share: float | None, sign: str = "") -> str:
    return "none" if share is None else f"{share:{sign}.1%}"


def print_table(header: str, rows: list[list[str]]) -> None:
    columns = header.split(";")
    print()
    for row in [columns, ["---"] * len(columns), *rows]:
        print("|", " | ".join(row), "|")


def print_first_runs(results: list[Result]) -> None:
    rows, errors, spreads = [], [], []
    for result in results:
        actual = mean(result.runs)
        spread = abs(result.runs[0] - result.runs[1]) / actual
        for way, said in result.probes.items():
            row = [
                f"{result.name}, by {way}" if way else result.name,
                f"{actual:.1f}",
                f"{said['probe_seconds']:.1f}",
            ]
            if "refusal" in said or said["finished"]:
                rows.append([*row, "", percent(spread), "", said.get("refusal", "it ended in the probe")])
                continue
            errors.append(abs(said["seconds"] / actual - 1))
            spreads.append(spread)
            held = sum(said["low"] <= run <= said["high"] for run in result.runs)
            seen = said["projection"]
            follows = f"{Path(seen['file']).name}:{seen['line']}" if "file" in seen else seen["name"]
            rows.append(
                [*row, percent(said["seconds"] / actual - 1, "+"), percent(spread), f"{held} of 2", follows]
            )
    if errors:
        rows.append(
            [
                f"median of {len(errors)} projected",
                "",
                "",
                percent(median(errors)),
                percent(median(spreads)),
                "",
                "",
            ]
        )
    print_table("program;seconds;probe;error;spread of repeats;in the 90% interval;follows, or why not", rows)


def print_etas_and_shares(results: list[Result]) -> None:
    rows = []
    for result in results:
        said = result.minute
        minute = [
            f"{said['seconds']:.0f}" if "seconds" in said else "none",
            percent(said["probe_seconds"] / MINUTE if said else None),
        ]
        rows.append([result.name, *(percent(error, "+") for error in result.eta_errors), *minute])
    sizes = [[abs(e) for r in results if (e := r.eta_errors[i]) is not None] for i in range(len(ETA_SHARES))]
    sizes.append([r.minute["probe_seconds"] / MINUTE for r in results if "seconds" in r.minute])
    medians = [percent(median(column) if column else None) for column in sizes]
    rows.append(["median size", *medians[:-1], "", medians[-1]])
    print_table(
        "program;ETA at 10%;at 25%;at 50%;projected seconds of a minute's input;its probe, over a minute",
        rows,
    )


def find_programs(build: Path, folders: list[Path], work: Path) -> dict[str, Path]:
    for command in (
        [str(build / "bin/perfcast-cc"), "-O2", str(SOURCES / "kernels.c"), "-lm", "-o", "kernels"],
        ["mpifort", "-O2", str(SOURCES / "wave.f90"), "-o", "wave"],
    ):
        if shutil.which(command[0]):
            subprocess.run(command, cwd=work, check=True)
    programs = {
        path.name: path for folder in reversed([*folders, work]) for path in folder.resolve().iterdir()
    }
    lmp = shutil.which("lmp")
    return programs | {"python": Path(sys.executable)} | ({"lmp": Path(lmp)} if lmp else {})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--seconds", type=float, default=18, help="about how long each run takes")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--lanes", type=int, default=2, help="jobs of one rank that run at a time")
    parser.add_argument("--no-minute", action="store_true", help="leave out the probes of one-minute inputs")
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory() as work:
        programs = find_programs(build, options.folders, Path(work))
        names = [name for name in options.only if CASES[name].program in programs]

        def measure(name: str) -> Result:
            case = CASES[name]
            subject = Subject(
                build / "bin/perfcast", programs[case.program], case, Path(work) / "jobs" / name
            )
            return subject.measure(name, options.seconds, not options.no_minute)

        with ThreadPoolExecutor(options.lanes) as lanes:
            results = list(lanes.map(measure, [name for name in names if CASES[name].ranks <= 1]))
        results += [measure(name) for name in names if CASES[name].ranks > 1]
    print_first_runs(results)
    print_etas_and_shares(results)
    if missing := [name for name in options.only if name not in names]:
        print("\nmissing:", ", ".join(missing))


if __name__ == "__main__":
    main()
