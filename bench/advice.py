"""How good `advise` is on problems that its model never saw, among their measured settings of kripke.

python3 bench/advice.py build FOLDER --seeds 20
"""

import argparse
import csv
import json
import lzma
import random
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from typing import Any

PROBLEM = ("ngroups", "ndirections", "legendre_order")
LEAST_SETTINGS = 20  # With fewer, any pick is near the best.
Row = dict[str, str]


def write_table(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def setting_of(values: dict[str, Any]) -> tuple[tuple[str, float], ...]:
    return tuple(sorted((name, float(value)) for name, value in values.items() if name != "time"))


def excesses(perfcast: list[str], folder: Path, rows: list[Row]) -> dict[str, float]:
    """For each aim, how far the pick and a random option are from the best, as measured."""
    times = defaultdict(list)
    for row in rows:
        times[setting_of(row)].append(float(row["time"]))
    seconds = {setting: median(values) for setting, values in times.items()}
    cost = {
        setting: time * dict(setting)["ppn"] * dict(setting)["nthreads"] for setting, time in seconds.items()
    }
    write_table(folder / "options.csv", rows)
    (folder / "study.toml").write_text('candidates = "options.csv"\ncores = "ppn * nthreads"\n')
    command = [*perfcast, "advise", "kripke", "--study", "study.toml", "--json"]
    advice = json.loads(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)
    result = {}
    for aim, truth, option in (
        ("fastest", seconds, advice["options"][0]),
        ("cheapest", cost, advice["pick"]),
    ):
        result[f"{aim}: the pick"] = truth[setting_of(option["params"])] / min(truth.values()) - 1
        result[f"{aim}: a random option"] = mean(truth.values()) / min(truth.values()) - 1
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("data", type=Path, help="the folder with kripke-stampede2.csv.xz")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--rows", type=int, default=2000, help="that a model learns from")
    parser.add_argument("--problems", type=int, default=25, help="held back for each seed")
    args = parser.parse_args()
    perfcast = [str(args.build.resolve() / "bin/perfcast")]
    problems = defaultdict(list)
    with lzma.open(args.data / "kripke-stampede2.csv.xz", "rt") as file:
        for row in csv.DictReader(file):
            if row["time"]:
                problems[tuple(row[name] for name in PROBLEM)].append(row)
    results = []
    for seed in range(args.seeds):
        chance = random.Random(seed)
        unseen = chance.sample(
            [key for key, rows in problems.items() if len(rows) >= LEAST_SETTINGS], args.problems
        )
        others = [row for key, rows in problems.items() if key not in unseen for row in rows]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_table(folder / "runs.csv", chance.sample(others, args.rows))
            for words in (["import", "kripke", "runs.csv"], ["train", "kripke"]):
                subprocess.run([*perfcast, *words], cwd=folder, check=True, capture_output=True)
            results += [excesses(perfcast, folder, problems[key]) for key in unseen]
    print("| above the best | mean | within 10% |\n| --- | --- | --- |")
    for aim in results[0]:
        values = [result[aim] for result in results]
        print(f"| {aim} | {mean(values):.1%} | {mean(value <= 0.1 for value in values):.0%} |")


if __name__ == "__main__":
    main()
