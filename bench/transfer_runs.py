"""Records short runs of a real program under one setting, for `bench_transfer store`.

    python3 bench/transfer_runs.py build STORE comd=O2/comd --machine O2
    python3 bench/transfer_runs.py build STORE hpccg=PATH --machine one-core --ranks 2 --cores 0

The program is built with Perfcast's compilers. Each machine gets inputs of its own, from the same range.
"""

import argparse
import math
import random
import subprocess
import tempfile
from pathlib import Path

from subjects import ENVIRONMENT, SUBJECTS, named_program

LEAST_WORK, MOST_WORK = 0.05, 0.5  # seconds of one core


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("program", type=named_program)
    parser.add_argument("--machine", required=True)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--cores", default="0,1")
    given = parser.parse_args()
    name, program = given.program
    chance = random.Random(given.machine)
    record = [str(given.build.resolve() / "bin/perfcast"), "run", "--store", str(given.store.resolve())]
    record += ["--app", name, "--machine", given.machine]
    launch = [
        "taskset",
        "-c",
        given.cores,
        "mpirun",
        "--bind-to",
        "none",
        "--mca",
        "mpi_yield_when_idle",
        "1",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(given.runs):
            work = LEAST_WORK * math.pow(MOST_WORK / LEAST_WORK, chance.random())
            problem = SUBJECTS[name].make(work, chance.random(), given.ranks)
            problem.write(Path(folder))
            params = [f"--param={key}={value}" for key, value in problem.params.items()]
            job = [*launch, "-np", str(given.ranks), str(program), *problem.words()]
            subprocess.run(
                [*record, *params, "--", *job],
                cwd=folder,
                env=ENVIRONMENT,
                input=problem.stdin,
                text=True,
                stdout=subprocess.DEVNULL,
                check=True,
            )


if __name__ == "__main__":
    main()
