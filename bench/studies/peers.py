"""Runs Perfcast's tuner, Optuna, Kernel Tuner and SMAC on tables of measured times, and prints their scores.

The peers must be installed already: pip install optuna kernel_tuner smac
"""

import argparse
import csv
import itertools
import json
import logging
import lzma
import math
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

SPACES = [
    "convolution-a100",
    "convolution-mi250x",
    "dedispersion-mi250x",
    "gemm-rtx2080ti",
    "gemm-rtx3090",
    "hsmgp-juqueen",
]
BUDGETS = [25, 50, 100, 200]
# A proposal's cost is averaged over this many last runs.
TIMED_RUNS = 50
# A peer that keeps proposing repeats and missing rows is ended after this many proposals for each run.
PROPOSALS_PER_RUN = 10

Value = int | str
Point = tuple[Value, ...]


@dataclass
class Space:
    file: Path
    values: dict[str, list[Value]]
    times: dict[Point, float | None]  # None where the configuration failed

    def finished(self) -> list[float]:
        return [seconds for seconds in self.times.values() if seconds is not None]


def value_of(text: str) -> Value:
    return int(text) if text.isdigit() else text


def read_space(file: Path) -> Space:
    with lzma.open(file, "rt") as stream:
        header, *rows = csv.reader(stream)
    times = {tuple(map(value_of, row[:-1])): float(row[-1]) if row[-1] else None for row in rows}
    values = {name: sorted({point[i] for point in times}) for i, name in enumerate(header[:-1])}
    return Space(file, values, times)


@dataclass
class Search:
    """One search. A failed row costs a run; a repeat or a missing row costs none."""

    space: Space
    runs: int
    seed: int
    measured: dict[Point, float | None] = field(default_factory=dict)
    proposals: int = 0
    proposal_seconds: list[float] = field(default_factory=list)  # CPU time, in the last TIMED_RUNS runs

    def is_over(self) -> bool:
        return len(self.measured) >= self.runs or self.proposals >= PROPOSALS_PER_RUN * self.runs

    def measure(self, point: Point, proposal_seconds: float) -> float | None:
        self.proposals += 1
        if len(self.measured) >= self.runs - TIMED_RUNS:
            self.proposal_seconds.append(proposal_seconds)
        if point in self.space.times:
            self.measured[point] = self.space.times[point]
        return self.space.times.get(point)

    def score(self, budget: int) -> float:
        found = [seconds for seconds in itertools.islice(self.measured.values(), budget) if seconds]
        return min(self.space.finished()) / min(found) if found else 0


def run_optuna(search: Search) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=search.seed, multivariate=True))
    penalty = 2 * max(search.space.finished())
    while not search.is_over():
        started = time.process_time()
        trial = study.ask()
        point = tuple(
            values[trial.suggest_int(name, 0, len(values) - 1)]
            if isinstance(values[0], int)
            else trial.suggest_categorical(name, values)
            for name, values in search.space.values.items()
        )
        study.tell(trial, search.measure(point, time.process_time() - started) or penalty)


def run_smac(search: Search) -> None:
    from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace, OrdinalHyperparameter
    from smac import HyperparameterOptimizationFacade, Scenario
    from smac.runhistory.dataclasses import TrialValue

    configurations = ConfigurationSpace(seed=search.seed)
    for name, values in search.space.values.items():
        kind = OrdinalHyperparameter if isinstance(values[0], int) else CategoricalHyperparameter
        configurations.add(kind(name, values))
    worst = max(search.space.finished())
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            configurations,
            deterministic=True,
            n_trials=PROPOSALS_PER_RUN * search.runs,
            seed=search.seed,
            output_directory=Path(folder),
        )
        # Its default start of ten runs for each parameter would leave the model out of most budgets.
        start = HyperparameterOptimizationFacade.get_initial_design(scenario, n_configs=10)
        smac = HyperparameterOptimizationFacade(scenario, initial_design=start, logging_level=False)
        while not search.is_over():
            started = time.process_time()
            trial = smac.ask()
            point = tuple(value_of(str(trial.config[name])) for name in search.space.values)
            seconds = search.measure(point, time.process_time() - started)
            smac.tell(trial, TrialValue(cost=math.log(seconds or 2 * worst)), save=False)


def run_kernel_tuner(strategy: str, search: Search) -> None:
    """Replays the table as a cache file, in the simulation mode. It alone is told which rows exist."""
    import kernel_tuner
    import numpy

    space = search.space
    names = list(space.values)
    allowed = set(space.times)
    rows = {
        ",".join(map(str, point)): dict(zip(names, point, strict=True))
        | ({"time": seconds} if seconds else {"__error__": "RuntimeFailedConfig"})
        for point, seconds in space.times.items()
    }

    def exists(*values: Value | dict[str, Value]) -> bool:
        """Kernel Tuner passes the values one by one or by name, depending on who asks."""
        return (
            tuple(values[0][name] for name in names) if isinstance(values[0], dict) else values
        ) in allowed

    random.seed(search.seed)
    numpy.random.seed(search.seed)
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache.json")
        header = {"device_name": "table", "kernel_name": "table", "tune_params_keys": names}
        cache.write_text(json.dumps(header | {"tune_params": space.values, "cache": rows}))
        results, _ = kernel_tuner.tune_kernel(
            "table",
            "__global__ void table() {}",
            1,
            [],
            space.values,
            restrictions=exists,
            cache=str(cache),
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": search.runs},
            quiet=True,
        )
    for point in (tuple(result[name] for name in names) for result in results if result):
        if point in allowed:
            search.measured[point] = space.times[point]


def run_perfcast(program: str, search: Search) -> None:
    """A seed gives the same first runs under any budget, so the last runs cost what two budgets differ by."""
    cpu_seconds = []
    for runs in (max(search.runs - TIMED_RUNS, 1), search.runs):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        options = [f"--table={search.space.file}", f"--runs={runs}", f"--seed={search.seed}", "--json"]
        output = subprocess.run([program, "tune", *options], check=True, capture_output=True).stdout
        cpu_seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    for trial in json.loads(output)["trials"]:
        point = tuple(trial["params"][name] for name in search.space.values)
        search.measured[point] = search.space.times[point]
    search.proposal_seconds = [(cpu_seconds[1] - cpu_seconds[0]) / min(TIMED_RUNS, search.runs - 1)]


def print_row(tuner: str, name: str, searches: list[Search]) -> None:
    runs = searches[0].runs
    scores = [f"{statistics.mean(s.score(b) for s in searches):.3f}" if b <= runs else "" for b in BUDGETS]
    costs = [statistics.mean(s.proposal_seconds) for s in searches if s.proposal_seconds]
    cost = f"{1000 * statistics.mean(costs):.1f}" if costs else ""
    cut_short = sum(len(s.measured) < runs for s in searches)
    print("|", " | ".join([tuner, name, *scores, cost, f"{cut_short} of {len(searches)}"]), "|", flush=True)


def main() -> None:
    peers: dict[str, Callable[[Search], None]] = {
        "optuna": run_optuna,
        "smac": run_smac,
        "kernel-tuner-genetic": partial(run_kernel_tuner, "genetic_algorithm"),
        "kernel-tuner-grey-wolf": partial(run_kernel_tuner, "adaptive_tabu_greywolf"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the tables, as NAME.csv.xz")
    parser.add_argument("--tuners", nargs="+", choices=["perfcast", *peers], default=["perfcast", *peers])
    parser.add_argument("--spaces", nargs="+", default=SPACES)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, choices=BUDGETS, default=200)
    parser.add_argument("--perfcast", default="build/bin/perfcast")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    # On more cores, SMAC's forest spends most of its time starting threads.
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"

    tuners = peers | {"perfcast": partial(run_perfcast, options.perfcast)}
    spaces = {name: read_space(options.folder / f"{name}.csv.xz") for name in options.spaces}
    print("| tuner | space | 25 runs | 50 | 100 | 200 | ms a proposal | searches cut short |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for tuner in options.tuners:
        everywhere = []
        for name, space in spaces.items():
            searches = [Search(space, options.runs, seed) for seed in range(1, options.seeds + 1)]
            for search in searches:
                tuners[tuner](search)
            print_row(tuner, name, searches)
            everywhere += searches
        print_row(tuner, "all", everywhere)


if __name__ == "__main__":
    main()
