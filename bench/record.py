"""Records whole runs for bench_replay.

    python3 bench/record.py build OUT [FOLDER...] [--only NAME...]

OUT gets a folder for each case, with one long run and, for some, short runs that train a model. The shapes
are built here, from bench/replay/shapes/. The FOLDERs hold the workloads and the outside programs, built with
Perfcast's compilers and named as in CASES. A case whose program is in none of them is listed as missing.
"""

import argparse
import functools
import io
import itertools
import json
import random
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import subjects
from subjects import ENVIRONMENT, Input

SHAPES = Path(__file__).resolve().parent / "replay/shapes"
LONG_SECONDS = 20
SHORT_RUNS = 10

# From the seconds that it should take, roughly, and a shape from 0 (many cheap steps) to 1 (few costly ones).
Maker = Callable[[float, float], Input]


@dataclass(frozen=True)
class Case:
    make: Maker
    program: str = ""  # if not the case's name
    trains: bool = False
    progress: str = ""  # with the input's "steps" as the total


def stepping(steps: int = 1000, trains: bool = False) -> Case:
    def make(seconds: float, shape: float) -> Input:
        count = round(steps * (seconds / LONG_SECONDS) ** 0.4 * 2 ** (1 - 2 * shape))
        return Input(f"{count} {seconds * 7e8 / count:.0f}", {})

    return Case(make, trains=trains)


def fixed(words: str = "", program: str = "", files: Callable[[], dict[str, str]] = dict) -> Case:
    return Case(lambda _seconds, _shape: Input(words, {}, files()), program)


def sized(maker: subjects.Maker, speed: float) -> Case:
    return Case(lambda seconds, shape: Input(maker(seconds * speed, shape, 1).arguments, {}), trains=True)


def jacobi(seconds: float, shape: float) -> Input:
    side = round(700 * (seconds / LONG_SECONDS) ** 0.25 * 2**shape)
    return Input(f"{side} {side**2 * 2e-10 / seconds:.3g}", {})


def wave(seconds: float, shape: float) -> Input:
    side = round(500 * 2**shape)
    steps = 20 * round(seconds * 5e7 / side**2)
    return Input(f"{side} {steps}", {"steps": steps})


def training_loop(seconds: float, _shape: float) -> Input:
    epochs = round(seconds * 6)
    return Input(f"training_loop.py {epochs}", {"steps": 200 * epochs})


def blast_wave() -> dict[str, str]:
    settings = {
        "tstop": "0.6",
        "meshtype": "rect",
        "meshparams": "200 200 1.125 1.125",
        "subregion": "0 0.026 0 0.026",
        "rinitsub": "1",
        "einitsub": "5000",
        "bcx": "0 1.125",
        "bcy": "0 1.125",
        "ssmin": "0.1",
        "q1": "0.1",
        "q2": "1",
        "dtinit": "2.5e-6",
    }
    return {"blast.pnt": "".join(f"{name} {value}\n" for name, value in settings.items())}


def noisy_classes() -> dict[str, str]:
    chance = random.Random(1)
    rows = [[chance.gauss(0, 1) for _ in range(20)] for _ in range(30_000)]
    return {
        "rows": "".join(
            f"{int(row[0] * row[1] > chance.gauss(0, 1))} "
            + " ".join(f"{column + 1}:{value:.3f}" for column, value in enumerate(row))
            + "\n"
            for row in rows
        )
    }


CASES = {
    # The shapes.
    **{name: stepping(trains=True) for name in ("steady", "phases", "growing_cost", "growing_step")},
    **{name: stepping(trains=True) for name in ("periodic_saves", "long_set_up")},
    **{name: stepping() for name in ("skewed_cost", "burst", "resumed", "flag_exit", "early_stopping")},
    **{name: stepping() for name in ("commands", "inner_solver")},
    "slow_steps": Case(stepping(16).make, "steady"),
    "jacobi": Case(jacobi, trains=True),
    "conjugate_gradients": fixed("1400 1e-8"),
    "factorisation": fixed("4800"),
    "epochs": fixed("4 1.4e7"),
    "wave_by_calls": Case(wave, "wave", trains=True),
    "wave_by_output": Case(wave, "wave", progress=r"step +(\d+)"),
    "python_by_output": Case(training_loop, "python", progress=r"step (\d+)"),
    # The workloads.
    "pagerank": fixed("--vertices 4000000 --degree 10 --tolerance 1e-12"),
    "paramserver": fixed("--rows 2e5 --tolerance 0 --max-iterations 350"),
    "splz": fixed("build --vertices 110000 --threads 1 --out index"),
    "cgc-svm": fixed("--rows 300000 --features 200 --threads 1"),
    "bsp-density": fixed("--points 400000 --threads 1"),
    # Outside programs. docs/figures.md names them, and the sizes that some are built for.
    "lulesh": sized(subjects.lulesh, 1.6),
    "lulesh_to_its_end_time": fixed("-q -s 32", "lulesh"),
    "comd": sized(subjects.comd, 1.6),
    "hpccg": sized(subjects.hpccg, 1.6),
    "minife": fixed("-nx 150 -ny 150 -nz 150"),
    "miniamr": fixed("--num_tsteps 150 --num_refine 3 --max_blocks 4000 --uniform_refine 1 --num_vars 6"),
    "xsbench": fixed("-t 1 -s small"),
    "pennant": fixed("blast.pnt", files=blast_wave),
    "svm-train": fixed("-q rows", files=noisy_classes),
    "gap-tc": fixed("-g 19 -n 2"),
    "gap-pr": fixed("-g 21 -n 24"),
    **{name: fixed() for name in ("3mm", "lu", "nussinov", "floyd-warshall", "seidel-2d", "correlation")},
    **{name: fixed() for name in ("npb-bt", "npb-cg", "npb-ep", "npb-ft", "npb-is")},
}


def build_shapes(build: Path, work: Path) -> None:
    for source in sorted(SHAPES.glob("*.c")):
        compiler = [str(build / "bin/perfcast-cc"), "-O2"]
        subprocess.run([*compiler, source.name, "-lm", "-o", work / source.stem], cwd=SHAPES, check=True)
    subprocess.run(["mpifort", "-O2", SHAPES / "wave.f90", "-o", "wave"], cwd=work, check=True)
    (work / "python").symlink_to(sys.executable)


def without_folders(trace: bytes) -> bytes:
    """Source files keep only their names. instrument/trace/format.h has the layout."""
    fields = {3: "if", 4: "iiiitf", 9: "tfiiiii"}  # by a record's type: integers, texts and files
    rest = io.BytesIO(trace)
    kept = rest.read(12)
    while head := rest.read(8):
        body = rest.read(int.from_bytes(head[:4], "little"))
        if body[0] in fields:
            old, body = io.BytesIO(body[1:]), body[:1]
            for field in itertools.cycle(fields[body[0]]):
                if not (integer := old.read(1)):
                    break
                while integer[-1] & 0x80:
                    integer += old.read(1)
                text = (
                    b"" if field == "i" else old.read(sum((b & 0x7F) << 7 * i for i, b in enumerate(integer)))
                )
                name = text.rpartition(b"/")[2]
                body += bytes([len(name)]) + name if field == "f" else integer + text
        checksum = functools.reduce(lambda own, byte: (own ^ byte) * 16777619 % 2**32, body, 2166136261)
        kept += struct.pack("<II", len(body), checksum) + body
    return kept


def record(perfcast: Path, name: str, program: Path, problem: Input, out: Path) -> str:
    """Keeps the folder that `perfcast run` leaves, without its host or folders. Says how it ended."""
    case = CASES[name]
    flags = ["--app", name, "--machine", "bench", *(f"--param={k}={v}" for k, v in problem.params.items())]
    if case.progress:
        flags += ["--progress", case.progress, "--total", str(problem.params["steps"])]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        problem.write(folder)
        (folder / program.name).symlink_to(program)
        (folder / "training_loop.py").symlink_to(SHAPES / "training_loop.py")
        command = [
            str(perfcast),
            "run",
            "--store",
            "store",
            "--timeout",
            "90s",
            *flags,
            "--",
            f"./{program.name}",
        ]
        environment = ENVIRONMENT | {"OMPI_MCA_ess_singleton_isolated": "1", "TMPDIR": temporary}
        subprocess.run(
            command + problem.words(), cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=False
        )
        [left] = (folder / "store/incoming").iterdir()
        out.mkdir(parents=True)
        run = json.loads((left / "run.json").read_text()) | {"owner": "gone"}
        (out / "run.json").write_text(json.dumps(run) + "\n")
        for trace in left.glob("*.trace"):
            rank, *_, pid, start, _ = trace.name.split(".")
            (out / f"{rank}.node.{pid}.{start}.trace").write_bytes(without_folders(trace.read_bytes()))
    return f"{run['status']} after {run['seconds']:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), metavar="NAME")
    parser.add_argument("--lanes", type=int, default=2, help="jobs that run at a time")
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory() as work:
        build_shapes(build, Path(work))
        programs = {
            path.name: path
            for folder in [*options.folders, Path(work)]
            for path in folder.resolve().iterdir()
        }
        names = [name for name in options.only if (CASES[name].program or name) in programs]

        def record_case(name: str) -> None:
            case = CASES[name]
            program = programs[case.program or name]
            shutil.rmtree(options.out / name, ignore_errors=True)
            chance = random.Random(name)
            inputs = {
                f"short{number}": case.make(0.3 * 5 ** (number / SHORT_RUNS), chance.random())
                for number in range(SHORT_RUNS if case.trains else 0)
            }
            for run, problem in (inputs | {"long": case.make(LONG_SECONDS, 0.5)}).items():
                outcome = record(build / "bin/perfcast", name, program, problem, options.out / name / run)
            print(f"{name}: {outcome}", flush=True)

        with ThreadPoolExecutor(options.lanes) as lanes:
            list(lanes.map(record_case, names))
    if missing := [name for name in options.only if name not in names]:
        print("missing:", ", ".join(missing))


if __name__ == "__main__":
    main()
