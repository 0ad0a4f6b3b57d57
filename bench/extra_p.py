"""Perfcast and Extra-P learn from the same runs of real programs, and predict runs that neither has seen.

    python3 bench/extra_p.py build WORK lulesh=PATH comd=PATH lammps=/usr/bin/lmp ...

It needs `pip install extrap`. The runs lie on the grid that Extra-P asks for, five values of two parameters,
and reach it through `perfcast export`. A program that has results in the work folder is not run again.
"""

import argparse
import json
import random
import shutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import subjects
from accuracy import Bench, params, row
from subjects import Input, named_program

# Two lines and the one point beside them that tells a sum from a product; some more; the whole grid.
STAGES = (10, 15, 25)
INSIDE = 5
# Of the largest trained values. Each takes three to four times the work of the longest trained run.
BEYOND = ((1.5, 1.0), (1.0, 4.0), (1.25, 2.0))
PREDICTORS = ("Extra-P", "parameters", "probe")


@dataclass(frozen=True)
class Grid:
    make: Callable[[int, int], Input]
    sizes: range
    lengths: range
    length_unit: int = 1


GRIDS = {
    "lulesh": Grid(subjects.lulesh_input, range(12, 25, 3), range(12, 61, 12)),
    "comd": Grid(subjects.comd_input, range(6, 15, 2), range(6, 31, 6)),
    "hpccg": Grid(subjects.hpccg_input, range(24, 57, 8), range(10, 51, 10)),
    "heat2d": Grid(subjects.heat2d_input, range(20, 45, 6), range(40, 201, 40), 20),
    "pmandel": Grid(subjects.pmandel_input, range(200, 601, 100), range(350, 1751, 350)),
    "mrbayes": Grid(subjects.mrbayes_input, range(300, 1501, 300), range(500, 2501, 500), 100),
    "lammps": Grid(subjects.lammps_input, range(6, 15, 2), range(18, 91, 18)),
}


def training_points(grid: Grid, chance: random.Random) -> list[tuple[int, int]]:
    """The lines cross at the longest run, where they rise most above the noise."""
    points = [(size, length) for size in grid.sizes for length in grid.lengths]
    first = [point for point in points if point[0] == grid.sizes[-1] or point[1] == grid.lengths[-1]]
    first.append((grid.sizes[1], grid.lengths[1]))
    rest = [point for point in points if point not in first]
    return chance.sample(first, len(first)) + chance.sample(rest, len(rest))


def test_points(grid: Grid, chance: random.Random) -> dict[str, list[tuple[int, int]]]:
    sizes = [size for size in range(grid.sizes[0], grid.sizes[-1]) if size not in grid.sizes]
    lengths = range(grid.lengths[0], grid.lengths[-1], grid.length_unit)
    return {
        "inside": chance.sample([(size, length) for size in sizes for length in lengths], INSIDE),
        "beyond": [(round(a * grid.sizes[-1]), round(b * grid.lengths[-1])) for a, b in BEYOND],
    }


def measure(bench: Bench) -> list[dict[str, Any]]:
    grid, ranks = GRIDS[bench.name], bench.subject.ranks[0]
    shutil.rmtree(bench.folder, ignore_errors=True)
    for count, point in enumerate(training_points(grid, bench.chance), 1):
        problem = grid.make(*point)
        problem.write(bench.folder / "job")
        bench.run(problem, ranks, "train")
        if count in STAGES:
            shutil.copytree(bench.folder / "train", bench.folder / str(count))
    for stage in STAGES:
        bench.perfcast(["train", bench.name], str(stage))
    tests = []
    for group, points in test_points(grid, bench.chance).items():
        for point in points:
            problem = grid.make(*point)
            problem.write(bench.folder / "job")
            questions = {"parameters": params(problem, ranks)}
            if bench.subject.instrumented:
                questions["probe"] = bench.job(problem, ranks)
            test = {"group": group, "params": problem.params, "seconds": bench.run(problem, ranks, "test")}
            for how, question in questions.items():
                for stage in STAGES:
                    words = ["predict", bench.name, "--json", *question]
                    said = json.loads(bench.perfcast(words, str(stage), problem.stdin))
                    test[f"{how} {stage}"] = said["seconds"]
                    test[f"{how} {stage} finished"] = said.get("finished", False)
            tests.append(test)
    return tests


def add_extra_p(bench: Bench, tests: list[dict[str, Any]]) -> None:
    from extrap.fileio.file_reader.jsonlines_file_reader import read_jsonlines_file
    from extrap.modelers.model_generator import ModelGenerator

    for stage in STAGES:
        exported = bench.perfcast(["export", bench.name, "--format", "extrap"], str(stage))
        records = [json.loads(line) for line in exported.splitlines()]
        for record in records:
            del record["params"]["ranks"]  # It is constant, and Extra-P wants five values of each.
        path = bench.folder / f"{stage}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        experiment = read_jsonlines_file(path)
        generator = ModelGenerator(experiment)
        with warnings.catch_warnings(action="ignore"):
            generator.model_all()
        (model,) = generator.models.values()
        for test in tests:
            point = [test["params"][parameter.name] for parameter in experiment.parameters]
            test[f"Extra-P {stage}"] = float(model.hypothesis.function.evaluate(point))


def error(tests: list[dict[str, Any]], key: str) -> str:
    """A probe that saw its job end has measured it, and does not count."""
    cases = [test for test in tests if key in test and not test.get(f"{key} finished")]
    return f"{mean(abs(test[key] / test['seconds'] - 1) for test in cases):.1%}" if cases else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("work", type=Path, help="a folder for stores and results")
    parser.add_argument("programs", type=named_program, nargs="+", metavar="NAME=PROGRAM")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--record-only", action="store_true", help="run the programs, and compare later")
    options = parser.parse_args()

    results: dict[str, list[dict[str, Any]]] = {}
    for name, program in options.programs:
        bench = Bench(options.build.resolve(), options.work.resolve() / name, name, program, options.seed)
        saved = bench.folder / "results.json"
        if not saved.exists():
            saved.write_text(json.dumps(measure(bench), indent=1))
        if not options.record_only:
            results[name] = json.loads(saved.read_text())
            add_extra_p(bench, results[name])
    if options.record_only:
        return
    results["all"] = [test for tests in results.values() for test in tests]
    columns = [f"{how} {stage}" for stage in STAGES for how in PREDICTORS]
    for group in ("inside", "beyond"):
        print(row([group, *columns], []), row(["---"] * (1 + len(columns)), []), sep="\n")
        for name, tests in results.items():
            chosen = [test for test in tests if test["group"] == group]
            print(row([name, *(error(chosen, column) for column in columns)], []))
        print()


if __name__ == "__main__":
    main()
