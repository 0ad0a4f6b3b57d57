"""Perfcast on one of its workloads, through the workload's study files.

python3 bench/workloads/toolkit.py build WORK pagerank instrument record predict tune

instrument  builds the workload with perfcast-mpicxx, into WORK
record      sweeps sizes.toml, or study.toml where there is none, with that build
predict     trains on those runs, then runs unseen ones and predicts them by a probe and from parameters
model       sweeps study.toml, and cross-validates models of its objective and of its limit's measure
tune        tunes study.toml with the plain build, then runs the best and the default again, in turn
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

WORKLOADS = Path(__file__).resolve().parents[2] / "workloads"
FOLDS = 4
Params = dict[str, float | str]


@dataclass
class Bench:
    build: Path
    work: Path
    name: str
    runs: int | None
    tests: int
    seed: int

    def run(self, words: list[str | Path], instrumented: bool = False) -> str:
        folders = [self.work / "instrumented/bin"] * instrumented + [self.build / "bin", os.environ["PATH"]]
        environment = os.environ | {"PATH": ":".join(map(str, folders))}
        return subprocess.check_output(words, cwd=self.work, env=environment, text=True)

    def perfcast(self, store: str, *words: str | Path, instrumented: bool = False) -> dict[str, Any]:
        flags: list[str | Path] = ["--json", "--store", self.work / f"{self.name}-{store}"]
        found: dict[str, Any] = json.loads(self.run(["perfcast", words[0], *flags, *words[1:]], instrumented))
        return found

    def study(self, prefer: str = "study.toml") -> tuple[Path, dict[str, Any]]:
        path = WORKLOADS / self.name.replace("-", "_") / prefer
        path = path if path.exists() else path.with_name("study.toml")
        return path, tomllib.loads(path.read_text())

    def budget(self, runs: int) -> list[str]:
        return ["--runs", str(self.runs or runs), "--seed", str(self.seed)]


def filled(line: str, params: Params, folder: str | Path) -> list[str | Path]:
    for name, value in {**params, "trial_dir": folder}.items():
        line = line.replace(f"{{{name}}}", str(value))
    return ["sh", "-c", line]


def as_flags(params: Params) -> list[str]:
    return [f"--param={name}={value}" for name, value in params.items()]


def print_errors(rows: dict[str, list[tuple[dict[str, Any], float]]]) -> None:
    """Each row has its predictions, beside what was measured."""
    print("| predicted | cases | mean error | worst | in the 90% interval |\n| --- | --- | --- | --- | --- |")
    for name, cases in rows.items():
        errors = [abs(said["seconds"] / measured - 1) for said, measured in cases]
        inside = sum(said["low"] <= measured <= said["high"] for said, measured in cases)
        print(f"| {name} | {len(cases)} | {mean(errors):.1%} | {max(errors):.1%} | {inside} |")


def instrument(bench: Bench) -> None:
    bench.run(["cmake", "-S", WORKLOADS, "-B", "instrumented", "-DCMAKE_CXX_COMPILER=perfcast-mpicxx"])
    bench.run(["cmake", "--build", "instrumented", "--target", bench.name])


def record(bench: Bench) -> None:
    bench.perfcast("trained", "sweep", bench.study("sizes.toml")[0], *bench.budget(30), instrumented=True)


def predict(bench: Bench) -> None:
    path, study = bench.study("sizes.toml")
    app = study["app"]
    seen = [run["params"] for run in bench.perfcast("trained", "runs", app)["runs"]]
    trained = bench.perfcast("trained", "train", app)
    print(f"{app}: trained on {trained['runs']} runs")
    unseen = ["--runs", str(bench.tests), "--seed", str(bench.seed + 1)]
    bench.perfcast("unseen", "sweep", path, *unseen, instrumented=True)
    runs = bench.perfcast("unseen", "runs", app)["runs"]
    runs = [run for run in runs if run["status"] == "ok" and run["params"] not in seen]
    probed, asked = [], []
    for run in runs:
        job = filled(study["command"], run["params"], bench.work)
        said = bench.perfcast("trained", "predict", app, "--", *job, instrumented=True)
        if not said["finished"]:  # It would be a measurement, not a prediction.
            probed.append((said, run["seconds"]))
        asked.append((bench.perfcast("trained", "predict", app, *as_flags(run["params"])), run["seconds"]))
    print_errors(
        {name: cases for name, cases in {"by a probe": probed, "from parameters": asked}.items() if cases}
    )
    if probed:
        share = mean(said["probe_seconds"] / seconds for said, seconds in probed)
        print(f"A probe took {share:.0%} of its run.")


def cross_validate(
    bench: Bench, points: list[dict[str, Any]], field: str
) -> list[tuple[dict[str, Any], float]]:
    cases = []
    for fold in range(FOLDS):
        app = f"{field}-{fold}"
        table = bench.work / f"{bench.name}-{app}.csv"
        with table.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow([*points[0]["params"], "time"])
            rows.writerows(
                [*p["params"].values(), p[field]] for i, p in enumerate(points) if i % FOLDS != fold
            )
        bench.perfcast("grid", "import", app, table)
        bench.perfcast("grid", "train", app)
        for point in points[fold::FOLDS]:
            cases.append((bench.perfcast("grid", "predict", app, *as_flags(point["params"])), point[field]))
    return cases


def model(bench: Bench) -> None:
    points = bench.perfcast("grid", "sweep", bench.study()[0], *bench.budget(64))["trials"]
    points = [point for point in points if point["status"] == "ok"]
    random.Random(bench.seed).shuffle(points)
    fields = {"the objective": "value"} | (
        {"the limit's measure": "limited"} if "limited" in points[0] else {}
    )
    print_errors({name: cross_validate(bench, points, field) for name, field in fields.items()})
    allowed = sorted(
        (point for point in points if point.get("within_limit", True)), key=lambda point: point["value"]
    )
    for point in allowed[:3]:
        print(f"least of the sweep: {point['value']:.3g} with {point['params']} {point.get('limited', '')}")


def tune(bench: Bench) -> None:
    path, study = bench.study()
    tuned = bench.perfcast("tuned", "tune", path, *bench.budget(15))
    settings = {"default": study["default"], "best": tuned["best"]["params"]}
    values: dict[str, list[float]] = {name: [] for name in settings}
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        for name, params in settings.items():
            Path(scratch, name).mkdir()
            bench.run(filled(study.get("build", ""), params, Path(scratch, name)))
        for _ in range(bench.tests):
            for name, params in settings.items():
                output = bench.run(filled(study["command"], params, Path(scratch, name)))
                values[name].append(float(re.findall(study["objective"]["pattern"], output)[-1]))
    print(f"{len(tuned['trials'])} trials; a clear winner: {tuned['clear']}; its own gain: {tuned['gain']}")
    for name, measured in values.items():
        spread = f"{min(measured):.3g} to {max(measured):.3g}"
        print(f"{name}: {median(measured):.3g} ({spread}) with {settings[name]}")
    print(f"gain, run again: {1 - median(values['best']) / median(values['default']):.0%}")


def main() -> None:
    steps = {step.__name__: step for step in (instrument, record, predict, model, tune)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("work", type=Path, help="a folder for builds and stores; a study resumes from it")
    parser.add_argument("workload")
    parser.add_argument("steps", nargs="+", choices=steps)
    parser.add_argument("--runs", type=int, help="of record (30), model (64) and tune (15)")
    parser.add_argument("--tests", type=int, default=8, help="unseen runs of predict, and repeats after tune")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    asked.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(
        asked.build.resolve(), asked.work.resolve(), asked.workload, asked.runs, asked.tests, asked.seed
    )
    for step in asked.steps:
        steps[step](bench)


if __name__ == "__main__":
    main()
