"""Extra-P on the HPC series and questions of bench_scaling.

    python3 bench/scaling/by_extra_p.py DATA_FOLDER

It needs `pip install extrap`. Its default modeler has only growing terms, so it is also run with its negative
exponents, and on core-seconds, into which it converts strong scaling. It asks for five counts.
"""

import argparse
import csv
import json
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

Times = dict[int, list[float]]
WAYS = ("default", "negative exponents", "core-seconds")


def hpc_series(folder: Path) -> list[Times]:
    series: dict[str, Times] = defaultdict(lambda: defaultdict(list))
    with (folder / "series.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["scaling"] == "strong" and not row["app"].startswith("dataflow"):
                series[row["series"]][int(row["ranks"])].append(float(row["time"]))
    return list(series.values())


def fit(known: Times, way: str) -> Callable[[int], float]:
    from extrap.fileio.file_reader.jsonlines_file_reader import read_jsonlines_file
    from extrap.modelers.model_generator import ModelGenerator
    from extrap.modelers.single_parameter.basic import SingleParameterModeler

    power = int(way == "core-seconds")
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        for ranks, repeats in known.items():
            for seconds in repeats:
                print(json.dumps({"params": {"ranks": ranks}, "value": seconds * ranks**power}), file=file)
        file.flush()
        experiment = read_jsonlines_file(file.name)
    modeler = SingleParameterModeler()
    modeler.allow_negative_exponents = way == "negative exponents"
    generator = ModelGenerator(experiment, modeler)
    with warnings.catch_warnings(action="ignore"):
        generator.model_all()
    (model,) = generator.models.values()
    return lambda ranks: float(model.hypothesis.function.evaluate(ranks) / ranks**power)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with series.csv")
    series = hpc_series(parser.parse_args().data)
    print("| trained counts | Extra-P | error to 2 times | to 4, past 2 |")
    for count in (4, 3):
        for way in WAYS:
            near: list[float] = []
            far: list[float] = []
            for times in series:
                trained = sorted(times)[:count]
                model = fit({ranks: times[ranks] for ranks in trained}, way)
                for ranks in times:
                    if trained[-1] < ranks <= 4 * trained[-1]:
                        error = abs(model(ranks) / median(times[ranks]) - 1)
                        (near if ranks <= 2 * trained[-1] else far).append(error)
            print(f"| the {count} smallest | {way} | {median(near):.1%} | {median(far):.1%} |")


if __name__ == "__main__":
    main()
