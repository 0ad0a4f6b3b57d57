"""The figures of bsp-density.

python3 bench/workloads/bsp.py build DATA cytometry integral mixture speed

cytometry  held-out likelihood on DATA/sachs_cytometry.csv.xz, against products of marginals
integral   the density's integral over the plane, for two of those channels
mixture    the divergence from a known mixture, as the points grow
speed      a million points of 10 dimensions, on one thread and on two
"""

import argparse
import bisect
import csv
import json
import lzma
import math
import random
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean, median, stdev
from time import perf_counter
from typing import Any

FOLDS = 5
Rows = list[list[float]]


@dataclass
class Bench:
    program: Path
    data: Path
    scratch: Path
    rounds: int

    def run(self, *flags: str | Path) -> dict[str, Any]:
        found: dict[str, Any] = json.loads(subprocess.check_output([self.program, "--json", *flags]))
        return found

    def file(self, name: str, rows: Rows) -> Path:
        with (self.scratch / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return self.scratch / name

    def cells(self) -> Rows:
        with lzma.open(self.data / "sachs_cytometry.csv.xz", "rt") as file:
            rows = [[float(cell) for cell in row] for row in list(csv.reader(file))[1:]]
        random.Random(1).shuffle(rows)
        return rows


def unrounded(rows: Rows) -> Rows:
    """Moves every value to a random place between the midpoints to its column's neighbouring values.

    These stretches tile each axis, so no density gains by a spike at a recorded value.
    """
    chance = random.Random(2)
    columns = []
    for column in zip(*rows, strict=True):
        values = sorted(set(column))
        middles = [(low + high) / 2 for low, high in pairwise(values)]
        edges = [2 * values[0] - middles[0], *middles, 2 * values[-1] - middles[-1]]
        places = [bisect.bisect_left(values, value) for value in column]
        columns.append([chance.uniform(edges[place], edges[place + 1]) for place in places])
    return [list(row) for row in zip(*columns, strict=True)]


def kernel_marginals(train: Rows, test: Rows) -> float:
    """A product that owes nothing to bsp-density: a binned Gaussian kernel estimate of each log channel."""
    total = 0.0
    for known, asked in zip(zip(*train, strict=True), zip(*test, strict=True), strict=True):
        logs = [math.log(value) for value in known]
        width = 0.9 * stdev(logs) * len(logs) ** -0.2  # Silverman's rule
        step = width / 4
        bins: dict[int, int] = {}
        for log in logs:
            bins[round(log / step)] = bins.get(round(log / step), 0) + 1
        for value in asked:
            place = math.log(value) / step
            height = sum(count * math.exp(-(((place - at) / 4) ** 2) / 2) for at, count in bins.items())
            total += math.log(height / (len(logs) * width * math.sqrt(2 * math.pi) * value))
    return total / len(test)


def cytometry(bench: Bench) -> None:
    cells = bench.cells()
    found: dict[str, dict[str, list[float]]] = {}
    for form, rows in {"as recorded": cells, "unrounded": unrounded(cells)}.items():
        for fold in range(FOLDS):
            train = [row for index, row in enumerate(cells) if index % FOLDS != fold]
            test = rows[fold::FOLDS]
            files: list[str | Path] = [
                "--train",
                bench.file("train", train),
                "--test",
                bench.file("test", test),
            ]
            copula = bench.run(*files, "--copula")
            for name, value in {
                "`--copula`": copula["test_log_likelihood"],
                "`--copula --ties keep`": bench.run(*files, "--copula", "--ties=keep")["test_log_likelihood"],
                "no copula": bench.run(*files)["test_log_likelihood"],
                "product of its own marginals": copula["marginals_log_likelihood"],
                "product of kernel estimates": kernel_marginals(train, test),
            }.items():
                found.setdefault(name, {}).setdefault(form, []).append(value)
    print("| density | as recorded | unrounded | folds above both products |\n| --- | --- | --- | --- |")
    products = [forms["unrounded"] for name, forms in found.items() if name.startswith("product")]
    for name, forms in found.items():
        wins = sum(value > max(others) for value, *others in zip(forms["unrounded"], *products, strict=True))
        print(f"| {name} | {' | '.join(f'{mean(values):.2f}' for values in forms.values())} | {wins} |")


def integral(bench: Bench) -> None:
    """A Fibonacci lattice rule in t, where x = sinh(t) reaches far beyond the data on both sides."""
    steps, stride, low, high = 514_229, 317_811, -12.0, 18.0
    lattice = [
        [low + (high - low) * (k + 0.5) / steps for k in (i, i * stride % steps)] for i in range(steps)
    ]
    train = bench.file("train", [row[:2] for row in bench.cells()])
    test = bench.file("test", [[math.sinh(t) for t in point] for point in lattice])
    for flags in ([], ["--copula"]):
        bench.run("--train", train, "--test", test, "--out", bench.scratch / "out", *flags)
        with (bench.scratch / "out").open() as file:
            total = sum(
                float(row["density"]) * math.cosh(first) * math.cosh(second)
                for row, (first, second) in zip(csv.DictReader(file), lattice, strict=True)
            )
        print(f"{' '.join(flags) or 'no copula'}: {total * (high - low) ** 2 / steps:.4f}")


def mixture(bench: Bench) -> None:
    sizes = ["1e3", "1e4", "1e5"]
    print(f"| dimensions | copula | {' | '.join(sizes)} |\n| --- | --- |{' --- |' * len(sizes)}")
    for dimensions in ("2", "5", "10"):
        for flags in ([], ["--copula"]):
            fits = [
                bench.run("--points", size, "--dimensions", dimensions, "--test-points=1e5", *flags)
                for size in sizes
            ]
            errors = [f"{fit['true_log_likelihood'] - fit['test_log_likelihood']:.3f}" for fit in fits]
            print(f"| {dimensions} | {'yes' if flags else 'no'} | {' | '.join(errors)} |")


def speed(bench: Bench) -> None:
    fits: dict[int, list[dict[str, Any]]] = {1: [], 2: []}
    for _ in range(bench.rounds):
        for threads, done in fits.items():
            start = perf_counter()
            fit = bench.run("--points=1e6", "--dimensions=10", f"--threads={threads}")
            done.append(fit | {"wall": perf_counter() - start})
    print(f"{fit['regions']} regions, from {fit['queries']} queries in {fit['batches']} batches")
    print(f"partitions found: {len({fit['partition'] for done in fits.values() for fit in done})}")
    print("| | one thread | two threads | gain |\n| --- | --- | --- | --- |")
    for name, field in {"counting": "counting_seconds", "the whole program": "wall"}.items():
        one, two = (median(fit[field] for fit in done) for done in fits.values())
        print(f"| {name} | {one:.1f} s | {two:.1f} s | {one / two:.2f} |")


def main() -> None:
    steps = {step.__name__: step for step in (cytometry, integral, mixture, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("data", type=Path, help="the folder of the workloads' data")
    parser.add_argument("steps", nargs="+", choices=steps)
    parser.add_argument("--rounds", type=int, default=1, help="of speed")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for step in asked.steps:
            steps[step](Bench(asked.build / "bin/bsp-density", asked.data, Path(scratch), asked.rounds))


if __name__ == "__main__":
    main()
