"""pagerank's answer on wiki-Vote, and its time per iteration on 10 million edges beside a plain loop's.

python3 bench/pagerank.py build DATA answer speed work

speed needs two idle cores; work compares CPU times, and stands a busy machine.
DATA holds SNAP's wiki-Vote.txt, compressed by xz.
"""

import argparse
import csv
import json
import lzma
import math
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from paired import Contender, cpu_seconds

VERTICES, DEGREE, ITERATIONS = "1e6", "10", 30


def reference_scores(graph: Path) -> dict[int, float]:
    """The textbook iteration, until nothing but rounding changes."""
    with lzma.open(graph, "rt") as lines:
        edges = [tuple(map(int, line.split())) for line in lines if not line.startswith("#")]
    degrees = Counter(source for source, _ in edges)
    vertices = {vertex for edge in edges for vertex in edge}
    scores = dict.fromkeys(vertices, 1 / len(vertices))
    for _ in range(80):
        stranded = sum(score for vertex, score in scores.items() if vertex not in degrees)
        following = dict.fromkeys(vertices, (0.15 + 0.85 * stranded) / len(vertices))
        for source, target in edges:
            following[target] += 0.85 * scores[source] / degrees[source]
        scores = following
    return scores


def answer(build: Path, data: Path) -> None:
    graph = data / "wiki-Vote.txt.xz"
    right = reference_scores(graph)
    print("| ranks | largest error of any vertex |\n| --- | --- |")
    for ranks in range(1, 5):
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "scores.csv")
            launcher = ["mpirun", "--oversubscribe", "-np", str(ranks)]
            subprocess.check_output([*launcher, build / "bin/pagerank", "--graph", graph, "--out", out])
            scores = {
                int(row["vertex"]): float(row["rank"]) for row in csv.DictReader(out.read_text().splitlines())
            }
        print(f"| {ranks} | {max(abs(scores[vertex] - right[vertex]) for vertex in right):.1e} |")


def contenders(build: Path, iterations: int, mpirun: list[str]) -> dict[str, list[str]]:
    job = [f"{build}/bin/pagerank", "--vertices", VERTICES, "--degree", DEGREE, "--tolerance", "0"]
    job += ["--max-iterations", str(iterations), "--json"]
    return {
        "a plain CSR loop": [f"{build}/bench/bench_plain_pagerank", VERTICES, DEGREE, str(iterations)],
        "one rank": [*mpirun, "-np", "1", *job],
        "two ranks": [*mpirun, "-np", "2", *job],
        "two ranks, overlap off": [*mpirun, "-np", "2", *job, "--overlap", "off"],
    }


def work(build: Path) -> None:
    """The CPU time that more iterations add. Both ranks share a core, and one that waits gives way."""
    mpirun = ["mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
    few, many = 1, 1 + 5 * ITERATIONS
    seconds: dict[str, list[float]] = {}
    for iterations in (few, many):
        commands = contenders(build, iterations, mpirun)
        used = cpu_seconds([Contender(command, Path(), dict(os.environ)) for command in commands.values()])
        for name, spent in zip(commands, used, strict=True):
            seconds.setdefault(name, []).append(spent)
    print("| | CPU time of an iteration, over all ranks |\n| --- | --- |")
    for name, (short, long) in seconds.items():
        print(f"| {name} | {(long - short) / (many - few) * 1000:.1f} ms |")


def speed(build: Path, rounds: int) -> None:
    commands = contenders(build, ITERATIONS, ["mpirun"])
    times: dict[str, list[float]] = {name: [] for name in commands}
    leaders = []
    for _ in range(rounds):
        for name, command in commands.items():
            result = json.loads(subprocess.check_output(command))
            times[name].append(result["seconds_per_iteration"] * 1000)
            leaders.append(result["top"][0]["rank"])
    if not math.isclose(min(leaders), max(leaders), rel_tol=1e-9):
        raise SystemExit("the programs disagree on the highest PageRank")
    print("| | median | range | speed, against one rank |\n| --- | --- | --- | --- |")
    for name, measured in times.items():
        ratio = median(times["one rank"]) / median(measured)
        spread = f"{min(measured):.1f} to {max(measured):.1f}"
        print(f"| {name} | {median(measured):.1f} ms | {spread} | {ratio:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("data", type=Path)
    parser.add_argument("steps", nargs="+", choices=["answer", "speed", "work"])
    parser.add_argument("--rounds", type=int, default=5, help="of speed; the programs take turns")
    asked = parser.parse_args()
    if "answer" in asked.steps:
        answer(asked.build, asked.data)
    if "work" in asked.steps:
        work(asked.build)
    if "speed" in asked.steps:
        speed(asked.build, asked.rounds)


if __name__ == "__main__":
    main()
