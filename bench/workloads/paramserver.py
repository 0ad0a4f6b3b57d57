"""The figures of paramserver.

python3 bench/workloads/paramserver.py build DATA accuracy straggler policies cost

accuracy   the defaults beside liblinear-train -s 0, on a9a, ijcnn1 and made rows that are not scaled
straggler  the time to a set loss over the staleness, with a rotating straggler
policies   the time to a set loss under each communication policy, with a tight budget
cost       the forecasts of --plan beside measured runs

DATA holds a9a, a9a.t, ijcnn1 and ijcnn1.t, each as .xz. All steps but the first need a quiet machine.
"""

import argparse
import json
import lzma
import math
import random
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

TIME_CELL = "time, gain, iterations, test error"
PRIORITIES = ("round-robin", "random", "absolute", "relative")


@dataclass
class Bench:
    program: Path
    scratch: Path
    repeats: int
    only: str
    delay: str

    def run(self, ranks: int, flags: str) -> dict[str, Any]:
        launcher = ["mpirun", "--oversubscribe", "-np", str(ranks)] if ranks > 1 else []
        words = [*launcher, str(self.program), "--json", *flags.split()]
        found: dict[str, Any] = json.loads(subprocess.check_output(words, cwd=self.scratch))
        return found

    def typical(self, ranks: int, flags: str) -> dict[str, Any]:
        """The run with the median training time. Each starts without a checkpoint."""
        runs = []
        for _ in range(self.repeats):
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                runs.append(self.run(ranks, flags.replace("FOLDER", Path(folder).name)))
        return sorted(runs, key=lambda run: run["training_seconds"])[len(runs) // 2]

    def to_loss_of(self, flags: str, iterations: int) -> str:
        """Flags that stop halfway between one rank's losses after this many iterations and one fewer."""
        history = self.run(1, f"{flags} --tolerance 0 --max-iterations {iterations}")["history"]
        return f"{flags} --target-loss {mean(entry['loss'] for entry in history[-2:])} --max-iterations 200"

    def chosen(self, cases: dict[str, Any]) -> list[tuple[str, Any]]:
        return [(name, case) for name, case in cases.items() if self.only in name]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def write_unscaled(path: Path, rows: int) -> None:
    """Twenty correlated features with units over six decades; half have an offset, a quarter a long tail."""
    truth = random.Random(0)
    features = [(10 ** truth.uniform(-2, 4), truth.choice([0, 20]), truth.gauss(0, 0.7)) for _ in range(20)]
    draws = random.Random(rows)
    with path.open("w") as file:
        for _ in range(rows):
            common = draws.gauss(0, 1)
            plain = [0.7 * common + 0.7 * draws.gauss(0, 1) for _ in features]
            plain[::4] = [math.exp(value) - 1.6 for value in plain[::4]]
            score = sum(value * weight for value, (_, _, weight) in zip(plain, features, strict=True))
            label = int(2 * draws.random() < 1 + math.tanh(score / 2))
            values = [
                unit * (offset + value) for value, (unit, offset, _) in zip(plain, features, strict=True)
            ]
            print(label, *(f"{i}:{value:.6g}" for i, value in enumerate(values, 1)), file=file)


def accuracy(bench: Bench) -> None:
    write_unscaled(bench.scratch / "unscaled", 10_000)
    write_unscaled(bench.scratch / "unscaled.t", 20_000)
    print_head("data", "liblinear", "least", "most", "iterations", "longest run")
    for name, options in bench.chosen({"a9a": [], "ijcnn1": [], "unscaled": ["-B", "1", "-e", "1e-8"]}):
        subprocess.check_call(
            ["liblinear-train", "-q", "-s", "0", *options, name, "model"], cwd=bench.scratch
        )
        said = subprocess.check_output(
            ["liblinear-predict", f"{name}.t", "model", "labels"], cwd=bench.scratch
        )
        settings = [(1, 0), *((ranks, staleness) for ranks in (2, 3, 4) for staleness in (0, 2, 8))]
        runs = [bench.run(ranks, f"--train {name} --test {name}.t --staleness {s}") for ranks, s in settings]
        scores = [run["test_accuracy"] for run in runs]
        iterations = [run["iterations"] for run in runs]
        print_row(
            name,
            f"{float(re.findall(rb'[0-9.]+', said)[0]):.2f}%",
            f"{min(scores):.2%}",
            f"{max(scores):.2%}",
            f"{min(iterations)} to {max(iterations)}",
            f"{max(run['seconds'] for run in runs):.1f} s",
        )


def time_cell(run: dict[str, Any], baseline: dict[str, Any]) -> str:
    if not run["converged"]:
        return "never"
    gain = baseline["training_seconds"] / run["training_seconds"]
    score = run.get("test_rmse") or run["test_loss"]
    return f"{run['training_seconds']:.2f} s, {gain:.2f}x, {run['iterations']}, {score:.4f}"


def straggler(bench: Bench) -> None:
    ratings = "--model factorisation --rows 3000 --columns 500 --factors 8"
    cases = {
        "a9a, 2 ranks": (2, "--train a9a --test a9a.t"),
        "a9a, 4 ranks": (4, "--train a9a --test a9a.t"),
        "ratings, 4 ranks": (4, ratings),
    }
    bounds = ("0", "1", "3", "8", "adaptive")
    print_head(TIME_CELL, *bounds)
    for name, (ranks, flags) in bench.chosen(cases):
        slowed = bench.to_loss_of(flags, 10) + f" --delay {bench.delay}"
        runs = [bench.typical(ranks, f"{slowed} --staleness {bound}") for bound in bounds]
        print_row(name, *(time_cell(run, runs[0]) for run in runs))


def policies(bench: Bench) -> None:
    ratings = "--model factorisation --rows 5000 --columns 1000 --factors 8 --batch 625"
    cases = {"four clocks a pass": f"{ratings} --steps 64", "one clock a pass": f"{ratings} --steps 256"}
    early = {"updates": "--updates continuous", "broadcast": "--broadcast time-shared"}
    settings = {"at ticks only": ""} | {f"early {name}, absolute": flags for name, flags in early.items()}
    settings |= {f"both, {name}": f"{' '.join(early.values())} --priority {name}" for name in PRIORITIES}
    for name, flags in bench.chosen(cases):
        tight = bench.to_loss_of(f"{flags} --rate 1", 10) + " --staleness 0 --bandwidth 20"
        print_head(name, TIME_CELL, "MB sent", "waiting")
        runs = {policy: bench.typical(2, f"{tight} {more}") for policy, more in settings.items()}
        for policy, run in runs.items():
            waiting = run["layers"]["waiting"] / run["training_seconds"]
            cell = time_cell(run, runs["at ticks only"])
            print_row(policy, cell, f"{run['bytes_sent'] / 1e6:.1f}", f"{waiting:.0%}")


def cost(bench: Bench) -> None:
    ratings = "--model factorisation --rows 8000 --columns 800 --nonzeros 40 --factors 8 --seed 3"
    # The settings are ranks, staleness and checkpoint interval.
    plain = [(1, 0, 0), (2, 0, 0), (2, 4, 0), (2, 0, 1)]
    cases = {
        "features": ("--rows 60000 --columns 3000 --nonzeros 24 --seed 2", "", plain),
        "ratings": (ratings, "", plain),
        "ijcnn1, slowed": (
            "--train ijcnn1",
            f"--delay {bench.delay}",
            [(2, 0, 0), (2, 2, 0), (4, 0, 0), (4, 4, 0)],
        ),
    }
    print_head(
        "data", "ranks, staleness, interval", "seconds said, measured", "iterations", "error", "per iteration"
    )
    errors: list[float] = []
    for name, (data, slowing, settings) in bench.chosen(cases):
        flags = f"{bench.to_loss_of(data, 25)} {slowing}"
        plan = bench.run(2, f"{flags} --plan --max-ranks 4 --cores 2 --checkpoint pilot-{len(errors)}")
        forecasts = {(f["ranks"], f["staleness"], f["checkpoint_every"]): f for f in plan["forecasts"]}
        for ranks, staleness, interval in settings:
            saving = f"--checkpoint FOLDER --checkpoint-every {interval}" if interval else ""
            run = bench.typical(ranks, f"{flags} --staleness {staleness} {saving}")
            said = forecasts[ranks, staleness, interval]
            pace = (said["seconds"] - said["layers"]["data"]) / said["iterations"]
            errors.append(said["seconds"] / run["seconds"] - 1)
            print_row(
                name,
                f"{ranks}, {staleness}, {interval or 'none'}",
                f"{said['seconds']:.2f}, {run['seconds']:.2f}",
                f"{said['iterations']}, {run['iterations']}",
                f"{errors[-1]:+.0%}",
                f"{pace * run['iterations'] / run['training_seconds'] - 1:+.0%}",
            )
    sizes = [abs(error) for error in errors]
    within = sum(size <= 0.2 for size in sizes)
    print(f"\nmean error {mean(sizes):.0%}, median {median(sizes):.0%}; {within} of {len(sizes)} within 20%")


def main() -> None:
    steps = {step.__name__: step for step in (accuracy, straggler, policies, cost)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("data", type=Path)
    parser.add_argument("steps", nargs="+", choices=steps)
    parser.add_argument("--repeats", type=int, default=3, help="of each timed run; the median counts")
    parser.add_argument("--only", default="", help="run only the cases with this in their names")
    parser.add_argument("--delay", default="5ms", help="of a straggler in each clock")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("a9a", "a9a.t", "ijcnn1", "ijcnn1.t"):
            Path(scratch, name).write_bytes(lzma.decompress((asked.data / f"{name}.xz").read_bytes()))
        program = asked.build.resolve() / "bin/paramserver"
        for step in asked.steps:
            steps[step](Bench(program, Path(scratch), asked.repeats, asked.only, asked.delay))


if __name__ == "__main__":
    main()
