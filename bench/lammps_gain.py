"""Measures tuned LAMMPS settings against the defaults of bench/lammps/study.toml, apart from the tuner."""

import argparse
import os
import statistics
import tomllib
from pathlib import Path

from paired import Contender, cpu_seconds

FOLDER = Path(__file__).parent / "lammps"


def contender(settings: dict[str, object]) -> Contender:
    variables = [word for name, value in settings.items() for word in ("-var", name, str(value))]
    return Contender(["lmp", "-in", "in.liquid", "-log", "none", *variables], FOLDER, dict(os.environ))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="+", metavar="NAME=VALUE")
    parser.add_argument("--pairs", type=int, default=6)
    options = parser.parse_args()
    default = tomllib.loads((FOLDER / "study.toml").read_text())["default"]
    tuned = default | dict(setting.split("=") for setting in options.settings)
    pairs = [cpu_seconds([contender(default), contender(tuned)]) for _ in range(options.pairs)]
    gains = [1 - after / before for before, after in pairs]
    print(f"{statistics.mean(gains):.1%} less CPU time; the pairs gave {min(gains):.1%} to {max(gains):.1%}")


if __name__ == "__main__":
    main()
