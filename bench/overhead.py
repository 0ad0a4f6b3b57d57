"""The CPU time that recording adds to real programs, on one rank.

    python3 bench/overhead.py build FOLDER lulesh comd ...
    python3 bench/overhead.py build --python 'python3 train.py' ...

FOLDER/plain, full, lean and profile each hold the programs, built with the same flags by plain Clang,
by Perfcast's compilers, by those with PERFCAST_KEEP, and by Clang with -fprofile-generate. The full
and lean ones run under `perfcast run`, whose own time counts too. A variant that is missing is left out.
"""

import argparse
import shlex
import tempfile
from pathlib import Path
from statistics import median

from paired import Contender, cpu_seconds
from subjects import ENVIRONMENT, SUBJECTS

# The second plain run shows what the method can resolve.
VARIANTS = ["plain", "full", "lean", "profile", "plain"]
# One rank starts without a daemon, whose time would be lost.
ALONE = ENVIRONMENT | {"OMPI_MCA_ess_singleton_isolated": "1"}


def measure(build: Path, programs: Path, name: str, work: float, rounds: int) -> list[str]:
    present = [place for place, variant in enumerate(VARIANTS) if (programs / variant / name).exists()]
    ratios: dict[int, list[float]] = {place: [] for place in present}
    problem = SUBJECTS[name].make(work, 0.3, 1)
    for turn in range(rounds):
        order = present[turn % len(present) :] + present[: turn % len(present)]
        with tempfile.TemporaryDirectory() as scratch:
            contenders = []
            for place in order:
                problem.write(Path(scratch, str(place)))
                recorder = (
                    [str(build / "bin/perfcast"), "run", "--"] if VARIANTS[place] in ("full", "lean") else []
                )
                command = [*recorder, str(programs / VARIANTS[place] / name), *problem.words()]
                folder = Path(scratch, str(place))
                # Lone ranks would share Open MPI's session folder, which the first to end removes.
                contenders.append(Contender(command, folder, ALONE | {"TMPDIR": str(folder)}))
            seconds = dict(zip(order, cpu_seconds(contenders), strict=True))
        for place in present:
            ratios[place].append(seconds[place] / seconds[0] - 1)
    return [f"{median(ratios[place]):+.1%}" if place in ratios else "" for place in range(1, len(VARIANTS))]


def measure_script(build: Path, command: list[str], rounds: int) -> list[str]:
    ratios: list[list[float]] = [[], []]
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as store:
            recorded = [str(build / "bin/perfcast"), "run", "--store", store, "--", *command]
            plain, *others = cpu_seconds(
                [Contender(one, Path.cwd(), ALONE) for one in (command, recorded, command)]
            )
        for ratio, seconds in zip(ratios, others, strict=True):
            ratio.append(seconds / plain - 1)
    return [f"{median(ratios[0]):+.1%}", "", "", f"{median(ratios[1]):+.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("programs", type=Path, metavar="FOLDER", nargs="?")
    parser.add_argument("--python", action="append", default=[], metavar="COMMAND")
    parser.add_argument(
        "names", nargs="*", help=", ".join(name for name in SUBJECTS if 1 in SUBJECTS[name].ranks)
    )
    parser.add_argument("--seconds", type=float, default=4, help="roughly, of each run")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| program | full | lean | -fprofile-generate | plain again |\n" + "| --- " * 5 + "|")
    for command in options.python:
        cells = measure_script(options.build.resolve(), shlex.split(command), options.rounds)
        print("| " + " | ".join([command, *cells]) + " |", flush=True)
    for name in options.names:
        cells = measure(
            options.build.resolve(), options.programs.resolve(), name, options.seconds, options.rounds
        )
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
