"""Inputs for the programs that the benchmarks know. The programs themselves are built elsewhere."""

import argparse
import math
import os
import random
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Input:
    """One problem: its arguments, the files that it reads, and what a user would call its parameters."""

    arguments: str
    params: dict[str, float]
    files: dict[str, str] = field(default_factory=dict)
    stdin: str = ""

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            (folder / name).write_text(text)

    def words(self) -> list[str]:
        return shlex.split(self.arguments)


# Each takes the work in seconds of one core, roughly; a shape from 0 (a small problem, many steps)
# to 1 (a large one, few steps); and the ranks. Larger work makes the problem larger as well as longer.
Maker = Callable[[float, float, int], Input]


def size_for(work: float, shape: float, least: float, most: float, growth: float) -> int:
    return round(least * math.pow(most / least, shape) * math.pow(work, growth))


def lulesh(work: float, shape: float, _ranks: int) -> Input:
    size = size_for(work, shape, 15, 28, 0.18)
    steps = max(8, round(work / (1e-6 * size**3)))
    return lulesh_input(size, steps)


def lulesh_input(size: int, steps: int) -> Input:
    return Input(f"-q -s {size} -i {steps}", {"size": size, "steps": steps})


def comd(work: float, shape: float, ranks: int) -> Input:
    size = size_for(work, shape, 8, 13, 0.18)
    steps = max(8, round(work / (11e-6 * size**3)))
    return comd_input(size, steps, ranks)


def comd_input(size: int, steps: int, ranks: int = 1) -> Input:
    return Input(f"-x {size} -y {size} -z {size} -i {ranks} -N {steps} -n 1", {"size": size, "steps": steps})


def hpccg(work: float, shape: float, ranks: int) -> Input:
    side = size_for(work, shape, 40, 70, 0.33)
    depth = max(4, round(work / (5.5e-6 * side**2 * ranks)))
    return hpccg_input(side, depth)


def hpccg_input(side: int, depth: int) -> Input:
    return Input(f"{side} {side} {depth}", {"side": side, "depth": depth})


def heat2d(work: float, shape: float, ranks: int) -> Input:
    mesh = size_for(work, shape, 24, 48, 0.18)
    steps = 20 * max(1, round(work / (1.9e-6 * mesh**2) / 20))
    return heat2d_input(mesh, steps, ranks)


def heat2d_input(mesh: int, steps: int, ranks: int = 1) -> Input:
    step = 2e-5
    arguments = f"--mesh {mesh} {mesh} --np {ranks} 1 --fixedstep {step} --tf {steps * step:g} --output 0"
    return Input(arguments + " --maxsteps 1000000", {"mesh": mesh, "steps": steps})


def pmandel(work: float, shape: float, _ranks: int) -> Input:
    pixels = size_for(work, shape, 300, 700, 0.25)
    depth = max(50, round(work / (1.3e-9 * pixels**2)))
    return pmandel_input(pixels, depth)


def pmandel_input(pixels: int, depth: int) -> Input:
    # Without -i it would listen on a socket.
    return Input(
        f"-i -nosave -xscale {pixels} -yscale {pixels}",
        {"pixels": pixels, "depth": depth},
        stdin=f"-2 -1.5 1 1.5 {depth}\n0 0 0 0 0\n",
    )


def hpcc(work: float, shape: float, ranks: int) -> Input:
    order = round(900 * math.pow(work, 0.42))
    block = 16 * round(2 + 6 * shape)
    # One value a line, in the order of HPL.dat; the programs ignore the rest of each line.
    values = [
        "",
        "",
        "HPL.out",
        8,
        1,
        order,
        1,
        block,
        0,
        1,
        1,
        ranks,
        16.0,
        1,
        2,
        1,
        4,
        1,
        2,
        1,
        1,
        1,
        1,
        1,
        1,
    ]
    values += [2, 64, 0, 0, 1, 8, "", 0, 1, 0, 1]
    return Input("", {"order": order, "block": block}, {"hpccinf.txt": "".join(f"{v} #\n" for v in values)})


def mrbayes(work: float, shape: float, _ranks: int) -> Input:
    sites = size_for(work, shape, 300, 1500, 0.3)
    generations = 100 * max(2, round(work / (2.2e-7 * sites) / 100))
    return mrbayes_input(sites, generations)


def mrbayes_input(sites: int, generations: int) -> Input:
    chance = random.Random(sites)
    rows = [chance.choices("ACGT", k=sites)]
    for _ in range(11):
        rows.append(
            [base if chance.random() > 0.2 else chance.choice("ACGT") for base in chance.choice(rows)]
        )
    matrix = "".join(f"t{number} {''.join(row)}\n" for number, row in enumerate(rows))
    nexus = (
        f"#NEXUS\nbegin data;\ndimensions ntax={len(rows)} nchar={sites};\nformat datatype=dna;\n"
        f"matrix\n{matrix};\nend;\nbegin mrbayes;\nset autoclose=yes nowarn=yes seed=1 swapseed=1;\n"
        f"lset nst=6 rates=gamma;\nmcmc ngen={generations} nruns=1 nchains=2;\nend;\n"
    )
    return Input("input.nex", {"sites": sites, "generations": generations}, {"input.nex": nexus})


def lammps(work: float, shape: float, _ranks: int) -> Input:
    cells = size_for(work, shape, 7, 14, 0.18)
    steps = max(20, round(work / (3.4e-6 * cells**3)))
    return lammps_input(cells, steps)


def lammps_input(cells: int, steps: int) -> Input:
    script = (
        f"units lj\nlattice fcc 0.8442\nregion box block 0 {cells} 0 {cells} 0 {cells}\ncreate_box 1 box\n"
        "create_atoms 1 box\nmass 1 1.0\nvelocity all create 1.5 1\npair_style lj/cut 2.5\n"
        f"pair_coeff 1 1 1.0 1.0\nfix 1 all nve\nrun {steps}\n"
    )
    return Input("-in input.lj -log none", {"cells": cells, "steps": steps}, {"input.lj": script})


def pagerank(work: float, shape: float, _ranks: int) -> Input:
    vertices = size_for(work, shape, 30_000, 150_000, 0.4)
    steps = max(8, round(work / (34e-9 * vertices)))
    arguments = f"--vertices {vertices} --degree 10 --tolerance 0 --max-iterations {steps}"
    return Input(arguments, {"vertices": vertices, "steps": steps})


@dataclass(frozen=True)
class Subject:
    make: Maker
    ranks: tuple[int, ...] = (1, 2)
    instrumented: bool = True


SUBJECTS = {
    "lulesh": Subject(lulesh, ranks=(1,)),  # It needs a cube of ranks.
    "comd": Subject(comd),
    "hpccg": Subject(hpccg),
    "heat2d": Subject(heat2d),
    "pmandel": Subject(pmandel, ranks=(2,)),  # A manager and a worker.
    "hpcc": Subject(hpcc),
    "mrbayes": Subject(mrbayes),
    "pagerank": Subject(pagerank),
    "lammps": Subject(lammps, instrumented=False),
}


def named_program(text: str) -> tuple[str, Path]:
    """Reads a NAME=PATH argument."""
    name, _, path = text.partition("=")
    if name not in SUBJECTS or not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"give NAME=PROGRAM, with a name from: {', '.join(SUBJECTS)}")
    return name, Path(path).resolve()
