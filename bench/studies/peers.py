"""Runs Perfcast's tuner, Optuna, Kernel Tuner and SMAC on tables of measured times, and prints their scores.

The peers must be installed already: pip install optuna torch kernel_tuner smac
"""

import argparse
import csv
import itertools
import json
import logging
import lzma
import math
import operator
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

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
# Where proposals are passed over, a search is cut short after so many for each run.
MOST_PROPOSALS_A_RUN = 20
# The defaults of Kernel Tuner's strategies come from its own hyperparameter tuning (its pull request 329).
# Each may evaluate this many times the runs, of which the first count: dual annealing pays for its repeats,
# and simulated annealing has cooled after three quarters.
KERNEL_TUNER_STRATEGIES = {
    "genetic_algorithm": 1,
    "dual_annealing": 6,
    "simulated_annealing": 1.35,
    "pso": 1,
    "adaptive_tabu_greywolf": 1,
}

Value = int | str
Point = tuple[Value, ...]


@dataclass
class Space:
    file: Path
    values: dict[str, list[Value]]
    times: dict[Point, float | None]  # None where the configuration failed

    def finished(self) -> list[float]:
        return [seconds for seconds in self.times.values() if seconds is not None]

    @cached_property
    def slowest(self) -> float:
        return max(self.finished())

    @cached_property
    def rows(self) -> dict[Point, list[int]]:
        return {point: self.indices_of(point) for point in self.times}

    def indices_of(self, point: Point) -> list[int]:
        return [values.index(value) for value, values in zip(point, self.values.values(), strict=True)]

    def distances_from(self, point: Point) -> list[float]:
        """Of each row. A parameter adds 1 from end to end, or between any two words."""
        steps = [
            [
                abs(i - own) / max(len(values) - 1, 1) if isinstance(values[0], int) else float(i != own)
                for i in range(len(values))
            ]
            for own, values in zip(self.indices_of(point), self.values.values(), strict=True)
        ]
        return [sum(map(operator.getitem, steps, row)) for row in self.rows.values()]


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
    """One search. A failed row costs a run."""

    space: Space
    runs: int
    seed: int
    measured: dict[Point, float | None] = field(default_factory=dict)
    proposal_seconds: list[float] = field(default_factory=list)  # CPU time, in the last TIMED_RUNS runs

    def is_over(self) -> bool:
        return len(self.measured) >= self.runs

    def nearest_new_row(self, point: Point) -> Point:
        """So a peer that cannot be told the constraints loses nothing by them, nor by a repeat."""
        import numpy

        ties = numpy.random.default_rng([self.seed, len(self.measured)]).random(len(self.space.rows))
        ranked = zip(self.space.distances_from(point), ties.tolist(), self.space.rows, strict=True)
        return min(row for row in ranked if row[2] not in self.measured)[2]

    def measure(self, proposal: Point, proposal_seconds: float) -> tuple[Point, float]:
        """What ran, and its time. A failure is twice as slow as the slowest so far."""
        if len(self.measured) >= self.runs - TIMED_RUNS:
            self.proposal_seconds.append(proposal_seconds)
        point = self.nearest_new_row(proposal)
        self.measured[point] = self.space.times[point]
        finished = [seconds for seconds in self.measured.values() if seconds] or self.space.finished()
        return point, self.measured[point] or 2 * max(finished)

    def score(self, budget: int) -> float:
        found = [seconds for seconds in itertools.islice(self.measured.values(), budget) if seconds]
        return min(self.space.finished()) / min(found) if found else 0


def run_optuna(sampler: str, search: Search) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        sampler=optuna.samplers.GPSampler(seed=search.seed, deterministic_objective=True)
        if sampler == "gp"
        else optuna.samplers.TPESampler(seed=search.seed, multivariate=True)
    )
    space = search.space
    distributions = {
        name: optuna.distributions.IntDistribution(0, len(values) - 1)
        if isinstance(values[0], int)
        else optuna.distributions.CategoricalDistribution(range(len(values)))
        for name, values in space.values.items()
    }
    while not search.is_over():
        started = time.process_time()
        trial = study.ask(distributions)
        proposal = tuple(values[trial.params[name]] for name, values in space.values.items())
        point, seconds = search.measure(proposal, time.process_time() - started)
        study.tell(trial, state=optuna.trial.TrialState.FAIL)  # the samplers pass over it
        params = dict(zip(space.values, space.indices_of(point), strict=True))
        study.add_trial(
            optuna.trial.create_trial(params=params, distributions=distributions, value=math.log(seconds))
        )


def run_unordered_tpe(search: Search) -> None:
    """Every value is a category. A repeat is answered from memory and a missing row as a failure, free."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=search.seed, multivariate=True))
    space = search.space
    for _ in range(MOST_PROPOSALS_A_RUN * search.runs):
        if search.is_over():
            return
        trial = study.ask()
        point = tuple(
            values[trial.suggest_categorical(name, range(len(values)))]
            for name, values in space.values.items()
        )
        if point in space.times:
            search.measured[point] = space.times[point]
        study.tell(trial, math.log(space.times.get(point) or 2 * space.slowest))


def run_smac(search: Search) -> None:
    from ConfigSpace import (
        CategoricalHyperparameter,
        Configuration,
        ConfigurationSpace,
        OrdinalHyperparameter,
    )
    from smac import HyperparameterOptimizationFacade, Scenario
    from smac.runhistory.dataclasses import TrialInfo, TrialValue

    configurations = ConfigurationSpace(seed=search.seed)
    for name, values in search.space.values.items():
        kind = OrdinalHyperparameter if isinstance(values[0], int) else CategoricalHyperparameter
        configurations.add(kind(name, values))
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            configurations,
            deterministic=True,
            n_trials=2 * search.runs,  # it counts a proposal, and the row that ran in its place
            seed=search.seed,
            output_directory=Path(folder),
        )
        # Its default start of ten runs for each parameter would leave the model out of most budgets.
        start = HyperparameterOptimizationFacade.get_initial_design(scenario, n_configs=10)
        smac = HyperparameterOptimizationFacade(scenario, initial_design=start, logging_level=False)
        while not search.is_over():
            started = time.process_time()
            trial = smac.ask()
            proposal = tuple(value_of(str(trial.config[name])) for name in search.space.values)
            point, seconds = search.measure(proposal, time.process_time() - started)
            if point != proposal:
                params = dict(zip(search.space.values, point, strict=True))
                trial = TrialInfo(Configuration(configurations, params), seed=trial.seed)
            smac.tell(trial, TrialValue(cost=seconds), save=False)  # its model takes the logarithm


def run_kernel_tuner(strategy: str, search: Search) -> None:
    """Replays the table as a cache file, in the simulation mode. It is told which rows exist."""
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
            strategy_options={"max_fevals": round(KERNEL_TUNER_STRATEGIES[strategy] * search.runs)},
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


def result_of(tuner: str, name: str, search: Search) -> dict[str, Any]:
    return {
        "tuner": tuner,
        "space": name,
        "seed": search.seed,
        "scores": [search.score(budget) for budget in BUDGETS if budget <= search.runs],
        "proposal_seconds": statistics.mean(search.proposal_seconds) if search.proposal_seconds else None,
        "cut_short": not search.is_over(),
    }


def print_row(tuner: str, name: str, results: list[dict[str, Any]]) -> None:
    columns = zip(*(result["scores"] for result in results), strict=False)
    scores = [f"{statistics.mean(column):.3f}" for column in columns]
    scores += [""] * (len(BUDGETS) - len(scores))
    costs = [result["proposal_seconds"] for result in results if result["proposal_seconds"]]
    cost = f"{1000 * statistics.mean(costs):.1f}" if costs else ""
    cut_short = sum(result["cut_short"] for result in results)
    print("|", " | ".join([tuner, name, *scores, cost, f"{cut_short} of {len(results)}"]), "|")


def print_table(results: list[dict[str, Any]], tuners: list[str], spaces: list[str]) -> None:
    """Of the seeds that a tuner has ended on every space."""
    print("| tuner | space | 25 runs | 50 | 100 | 200 | ms a proposal | searches cut short |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for tuner in tuners:
        own = [result for result in results if result["tuner"] == tuner and result["space"] in spaces]
        ended = Counter(result["seed"] for result in own)
        own = [result for result in own if ended[result["seed"]] == len(spaces)]
        if not own:
            continue
        for name in spaces:
            print_row(tuner, name, [result for result in own if result["space"] == name])
        print_row(tuner, "all", own)


def main() -> None:
    peers: dict[str, Callable[[Search], None]] = {
        "optuna-tpe": partial(run_optuna, "tpe"),
        "optuna-tpe-unordered": run_unordered_tpe,
        "optuna-gp": partial(run_optuna, "gp"),
        "smac": run_smac,
    }
    peers |= {f"kernel-tuner-{name}": partial(run_kernel_tuner, name) for name in KERNEL_TUNER_STRATEGIES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the tables, as NAME.csv.xz")
    parser.add_argument(
        "results", type=Path, help="gets a line for each search; those in it are not run again"
    )
    parser.add_argument("--tuners", nargs="+", choices=["perfcast", *peers], default=["perfcast", *peers])
    parser.add_argument("--spaces", nargs="+", default=SPACES)
    parser.add_argument("--seeds", type=int, default=10, help="0 only prints the results")
    parser.add_argument("--runs", type=int, choices=BUDGETS, default=100)
    parser.add_argument("--perfcast", default="build/bin/perfcast")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    # On more cores, SMAC's forest spends most of its time starting threads.
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"

    tuners = peers | {"perfcast": partial(run_perfcast, options.perfcast)}
    spaces = {name: read_space(options.folder / f"{name}.csv.xz") for name in options.spaces}
    options.results.touch()
    results = [json.loads(line) for line in options.results.read_text().splitlines()]
    ended = {(result["seed"], result["tuner"], result["space"]) for result in results}
    for seed, tuner, name in itertools.product(range(1, options.seeds + 1), options.tuners, spaces):
        if (seed, tuner, name) in ended:
            continue
        search = Search(spaces[name], options.runs, seed)
        tuners[tuner](search)
        results.append(result_of(tuner, name, search))
        with options.results.open("a") as stream:
            print(json.dumps(results[-1]), file=stream)
    print_table(results, options.tuners, options.spaces)


if __name__ == "__main__":
    main()
