"""What it costs to come within 3% of a study's best: by probes, and by Optuna on whole runs.

The whole space is run once, and kept in FOLDER for Optuna to replay: pip install optuna
The probes are live. A study that names a variable, such as $PYTHON, takes it from the environment.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turns import seconds_in_turns

NEAR = 1.03
PEER_SEEDS = 100

Point = tuple[tuple[str, str], ...]
Times = dict[Point, float]


def point_of(spellings: dict[str, str]) -> Point:
    return tuple(sorted(spellings.items()))


def perfcast(build: Path, *words: str | Path) -> dict[str, Any]:
    return dict(json.loads(subprocess.check_output([build / "bin/perfcast", *words, "--json"])))


def whole_times(build: Path, study: Path, folder: Path) -> Times:
    trials = perfcast(build, "sweep", study, "--dry-run")["trials"]
    lines = [" && ".join(trial["commands"]) for trial in trials]
    kept = folder / f"{study.stem}.json"
    if not kept.exists() or list(json.loads(kept.read_text())) != lines:
        seconds = (
            [float(subprocess.check_output(line + " truth", shell=True)) for line in lines]
            if study.stem == "waits"  # it tells its own time
            else seconds_in_turns(lines, study.parent)
        )
        kept.write_text(json.dumps(dict(zip(lines, seconds, strict=True)), indent=1))
    by_line = json.loads(kept.read_text())
    if failed := [line for line in lines if by_line[line] is None]:
        raise SystemExit(f"this failed: {failed[0]}")
    return {point_of(trial["spellings"]): by_line[line] for trial, line in zip(trials, lines, strict=True)}


def is_near(times: Times, point: Point) -> bool:
    return times[point] <= NEAR * min(times.values())


def optuna_seconds(times: Times, seed: int) -> float:
    """Until it first runs a configuration near the best. A repeated proposal costs nothing."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    values = {
        name: list(dict.fromkeys(dict(point)[name] for point in times)) for name, _ in next(iter(times))
    }
    tried: set[Point] = set()
    while not any(is_near(times, point) for point in tried):
        trial = search.ask()
        point = point_of(
            {
                name: sorted(listed, key=float)[trial.suggest_int(name, 0, len(listed) - 1)]
                if listed[0][0].isdigit()
                else str(trial.suggest_categorical(name, listed))
                for name, listed in values.items()
            }
        )
        search.tell(trial, times[point])
        tried.add(point)
    return sum(times[point] for point in tried)


@dataclass
class Probed:
    winner: Point
    seconds: float
    arrival: float | None  # when a configuration near the best took the lead for good


def arrival_in(store: str, times: Times) -> float | None:
    """From the study's journal, with the mean of each configuration's forecasts so far."""
    forecasts: dict[Point, list[float]] = {}
    spent, arrival = 0.0, None
    for folder in sorted(Path(store).glob("studies/*/[0-9]*"), key=lambda folder: int(folder.name)):
        order, outcome = (json.loads((folder / name).read_text()) for name in ("order.json", "outcome.json"))
        spent += outcome["spent_seconds"]
        if order["closeness"] and outcome["values"]:
            forecasts.setdefault(point_of(order["params"]), []).extend(outcome["values"])
            leader = min(forecasts, key=lambda point: statistics.mean(forecasts[point]))
            arrival = (arrival or spent) if is_near(times, leader) else None
    return arrival


def by_probes(build: Path, study: Path, store: str, times: Times, seed: int, *flags: str) -> Probed:
    result = perfcast(build, "tune", study, "--probe", "--store", store, "--seed", str(seed), *flags)
    return Probed(point_of(result["best"]["spellings"]), result["spent_seconds"], arrival_in(store, times))


def compare(arguments: argparse.Namespace, study: Path) -> None:
    build = arguments.build
    times = whole_times(build, study, arguments.folder)
    best = min(times.values())
    peer = statistics.mean(optuna_seconds(times, seed) for seed in range(PEER_SEEDS))
    near = sum(is_near(times, point) for point in times)
    print(f"{study.stem}: {len(times)} configurations of {best:.0f} to {max(times.values()):.0f} s")
    print(f"  {near} near the best, which Optuna reaches after {peer:.0f} s")
    for seed in range(1, 1 + arguments.seeds):
        with tempfile.TemporaryDirectory() as store:
            stages = {"probes": by_probes(build, study, store, times, seed, "--no-confirm")}
            if seed <= arguments.confirmed:
                stages["confirmed"] = by_probes(build, study, store, times, seed)
        if arrival := stages["probes"].arrival:
            print(f"  seed {seed}, near the best after {arrival:.0f} s, {arrival / peer:.2f} of Optuna's")
        for stage, found in stages.items():
            behind = times[found.winner] / best - 1
            shares = f"{found.seconds / peer:.2f} of Optuna's and {found.seconds / best:.2f} of a run"
            print(f"  seed {seed}, {stage}: {found.seconds:.0f} s, {shares}; {behind:.1%} behind", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--confirmed", type=int, default=1, help="how many of the seeds go on to whole runs")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.environ["WAITS"] = str(arguments.folder.resolve() / "waits.x")
    source = Path(__file__).with_name("waits.c")
    subprocess.check_call(
        [arguments.build / "bin/perfcast-cc", "-O2", "-g", source, "-o", os.environ["WAITS"]]
    )
    for study in arguments.studies:
        compare(arguments, study)


if __name__ == "__main__":
    main()
