"""The live ETA's error at 10%, 25% and 50% of a first run, as `perfcast watch` gives it.

python3 bench/eta.py build lulesh=PROGRAM lammps=/usr/bin/lmp --examples

Programs are built with Perfcast's compilers, except LAMMPS, which is followed by its output.
--examples adds the gfortran program and the Python training loop of bench/first_run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from subjects import ENVIRONMENT, SUBJECTS, named_program

SHARES = (0.1, 0.25, 0.5)
LOOKS = 40  # in a run of the asked length
EXAMPLES = Path(__file__).resolve().parent / "first_run"
Look = dict[str, Any]


def subject_words(name: str, program: Path, seconds: float, folder: Path) -> list[str]:
    ranks = SUBJECTS[name].ranks[0]
    problem = SUBJECTS[name].make(seconds, 0.3, ranks)
    problem.write(folder)
    (folder / "stdin").write_text(problem.stdin)
    flags = []
    if name == "lammps":
        script = folder / "input.lj"
        script.write_text("thermo 50\n" + script.read_text())
        flags = ["--progress", r"^ +(\d+) +[-\d.]+ ", "--total", str(problem.params["steps"])]
    return [*flags, "--", "mpirun", "-np", str(ranks), "--bind-to", "none", str(program), *problem.words()]


def example_words(seconds: float, folder: Path) -> dict[str, list[str]]:
    subprocess.run(["mpif90", "-O2", EXAMPLES / "wave.f90", "-o", folder / "wave"], check=True)
    steps, epochs = 20 * round(60 * seconds), round(5 * seconds)
    follow = ["--progress", r"step +(\d+)", "--total"]
    return {
        "wave.f90": [
            *follow,
            str(steps),
            "--",
            "mpirun",
            "-np",
            "1",
            str(folder / "wave"),
            "600",
            str(steps),
        ],
        "training_loop.py": [
            *[*follow, str(200 * epochs), "--"],
            *[sys.executable, str(EXAMPLES / "training_loop.py"), str(epochs)],
        ],
    }


def watch(perfcast: Path, words: list[str], folder: Path, pause: float) -> tuple[float, list[Look]]:
    """The run's time, and what was said while it ran."""

    def ask(command: str) -> dict[str, Any]:
        return dict(json.loads(subprocess.check_output([perfcast, command, "--json"], cwd=folder)))

    folder.mkdir(exist_ok=True)
    (folder / "stdin").touch()
    looks: list[Look] = []
    with (folder / "stdin").open() as stdin:
        job = subprocess.Popen(
            [perfcast, "run", *words], cwd=folder, env=ENVIRONMENT, stdin=stdin, stdout=subprocess.DEVNULL
        )
        while job.poll() is None:
            time.sleep(pause)
            looks += ask("watch")["jobs"]
    if job.returncode != 0:
        sys.exit(f"{' '.join(words)} exited with {job.returncode}")
    return ask("show")["seconds"], looks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("programs", type=named_program, nargs="*", metavar="NAME=PROGRAM")
    parser.add_argument("--examples", action="store_true")
    parser.add_argument("--seconds", type=float, default=30, help="a run's length, roughly")
    asked = parser.parse_args()
    errors: dict[float, list[float]] = {share: [] for share in SHARES}
    held = 0
    print("| program | run | at 10% | at 25% | at 50% | from |\n| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {
            name: subject_words(name, path, asked.seconds, Path(scratch, name))
            for name, path in asked.programs
        }
        jobs |= example_words(asked.seconds, Path(scratch)) if asked.examples else {}
        for name, words in jobs.items():
            perfcast = asked.build.resolve() / "bin/perfcast"
            seconds, looks = watch(perfcast, words, Path(scratch, name), asked.seconds / LOOKS)
            cells = []
            for share in SHARES:
                look = min(looks, key=lambda look: abs(look["elapsed"] - share * seconds))
                cells.append(f"{look['seconds'] / seconds - 1:+.1%}" if look["seconds"] else "none")
                if look["seconds"]:
                    errors[share].append(abs(look["seconds"] / seconds - 1))
                    held += look["low"] <= seconds <= look["high"]
            print(
                f"| {name} | {seconds:.0f} s | {' | '.join(cells)} | {look['basis'] or look['reason']} |",
                flush=True,
            )
    print(f"| median | | {' | '.join(f'{median(e):.1%}' if e else 'none' for e in errors.values())} | |")
    print(f"\nThe 90% interval held {held} of {sum(map(len, errors.values()))} estimates.")


if __name__ == "__main__":
    main()
