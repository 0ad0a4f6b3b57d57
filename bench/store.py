"""The store at scale and on bad days.

python3 bench/store.py build WORK runs start bad-days stops
python3 bench/store.py build WORK ranks -- mpirun -np 2 ./lulesh

runs      imports 10,000 and 100,000 runs, and lists and shows them
ranks     records the job after --, and takes in copies of its first rank's trace as a run of many ranks
start     times `perfcast run -- true`
bad-days  kills the commands that write, fills their disk, and starts many at once
stops     suspends writers on pretend nodes until they lose the lock, then wakes or kills them
"""

import argparse
import os
import random
import shutil
import sqlite3
import struct
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from subjects import ENVIRONMENT

BAD_DAYS = Path(__file__).resolve().parent.parent / "tests/collector/bad_days.sh"
SUSPENDED_WRITERS = BAD_DAYS.with_name("suspended_writers.py")
TRACE_HEADER_BYTES = 12
RANK_RECORD = 2


@dataclass(order=True)
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.mebibytes:.0f} MiB"


@dataclass
class Bench:
    build: Path
    work: Path
    job: list[str]
    ranks: list[int]

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir(parents=True)
        return self.work / name

    def perfcast(self, store: Path, *words: str | Path) -> Cost:
        start = time.perf_counter()
        environment = ENVIRONMENT | {"PERFCAST_STORE": str(store)}
        child = subprocess.Popen(
            [self.build / "bin/perfcast", *words], env=environment, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise SystemExit(f"perfcast {words[0]} failed")
        return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def runs(bench: Bench) -> None:
    costs: dict[str, list[Cost]] = {}
    for count in (10_000, 100_000):
        chance = random.Random(1)
        store, copy, table = bench.fresh("store"), bench.fresh("copy"), bench.work / "runs.csv"
        with table.open("w") as file:
            print("n,ranks,tile,layout,time", file=file)
            for _ in range(count):
                sizes = chance.randrange(10**5), 2 ** chance.randrange(8), 8 * chance.randrange(1, 33)
                print(*sizes, chance.choice(["rows", "blocks"]), chance.uniform(1, 100), sep=",", file=file)
        for name in ("import", "import again"):
            costs.setdefault(name, []).append(bench.perfcast(store, "import", "app", table))
        for line in ("runs", "runs --json", "show"):
            middle = sorted(bench.perfcast(store, *line.split()) for _ in range(3))[1]
            costs.setdefault(line, []).append(middle)
        costs.setdefault("merge", []).append(bench.perfcast(copy, "merge", store))
        costs.setdefault("delete", []).append(bench.perfcast(copy, "delete", "--app", "app", "--yes"))
    print("| command | 10,000 runs | 100,000 runs | time grows | memory grows |\n" + "| --- " * 5 + "|")
    for name, (few, many) in costs.items():
        growth = f"{many.seconds / few.seconds:.1f} | {many.mebibytes / few.mebibytes:.1f}"
        print(f"| {name} | {few} | {many} | {growth} |")


def rank_record(rank: int, ranks: int) -> bytes:
    """As instrument/trace/format.h lays it out."""
    body = bytearray([RANK_RECORD])
    for number in (rank, ranks):
        while number >= 0x80:
            body.append(number & 0x7F | 0x80)
            number >>= 7
        body.append(number)
    checksum = 2166136261
    for byte in body:
        checksum = (checksum ^ byte) * 16777619 % 2**32
    return struct.pack("<II", len(body), checksum) + body


def around_rank_record(trace: bytes) -> tuple[bytes, bytes]:
    at = TRACE_HEADER_BYTES
    while at < len(trace):
        end = at + 8 + struct.unpack_from("<I", trace, at)[0]
        if trace[at + 8] == RANK_RECORD:
            return trace[:at], trace[end:]
        at = end
    raise SystemExit("the job after -- must be an MPI job")


def ranks(bench: Bench) -> None:
    recorded = bench.fresh("recorded")
    bench.perfcast(recorded, "run", "--", *bench.job)
    (real,) = (recorded / "incoming").iterdir()
    trace = max((file.read_bytes() for file in real.glob("0.*.trace")), key=len)
    before, after = around_rank_record(trace)
    for count in bench.ranks:
        store = bench.fresh("store")
        folder = store / "incoming" / real.name
        folder.mkdir(parents=True)
        shutil.copy(real / "run.json", folder)
        for rank in range(count):
            (folder / f"{rank}.node.1.0.trace").write_bytes(before + rank_record(rank, count) + after)
        cost = bench.perfcast(store, "runs")
        with sqlite3.connect(store / "runs.db") as database:
            found, notes = database.execute("SELECT ranks, notes FROM runs").fetchone()
            (features,) = database.execute("SELECT count(*) FROM features").fetchone()
        if found != count or "left a trace" in notes:
            raise SystemExit(f"{found} of {count} ranks were taken in: {notes}")
        print(f"{count} ranks, {features} features, {len(trace) / 1024:.0f} KiB a trace: {cost}")


def start(bench: Bench) -> None:
    store = bench.fresh("store")
    seconds = sorted(bench.perfcast(store, "run", "--", "true").seconds for _ in range(100))
    print(
        f"run -- true: median {1000 * median(seconds):.1f} ms; nine in ten within {1000 * seconds[89]:.1f} ms"
    )


def bad_days(bench: Bench) -> None:
    environment = ENVIRONMENT | {"PATH": f"{bench.build / 'bin'}:{os.environ['PATH']}"}
    free_pages = [str(pages) for pages in (0, 1, 2, 3, 5, 8, 13, 21, 34)]
    for words in (["kills", "200"], ["writers", "64"], ["full", *free_pages]):
        folder = bench.fresh(words[0])
        own_mounts = ["unshare", "-rm"] * (words[0] == "full")
        subprocess.run([*own_mounts, str(BAD_DAYS), *words], cwd=folder, env=environment, check=True)
        if not own_mounts:
            with sqlite3.connect(folder / "disk/store/runs.db") as database:
                print("SQLite's integrity check:", *database.execute("PRAGMA integrity_check").fetchone())


def stops(bench: Bench) -> None:
    environment = ENVIRONMENT | {"PATH": f"{bench.build / 'bin'}:{os.environ['PATH']}"}
    words = [sys.executable, str(SUSPENDED_WRITERS), "200"]
    subprocess.run(words, cwd=bench.fresh("stops"), env=environment, check=True)


def main() -> None:
    steps = {step.__name__.replace("_", "-"): step for step in (runs, ranks, start, bad_days, stops)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("work", type=Path, help="a folder for the stores")
    parser.add_argument("steps", nargs="+", choices=steps)
    parser.add_argument("--ranks", type=int, nargs="+", default=[128, 1024])
    dashes = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    asked = parser.parse_args(sys.argv[1:dashes])
    for step in asked.steps:
        steps[step](Bench(asked.build.resolve(), asked.work.resolve(), sys.argv[dashes + 1 :], asked.ranks))


if __name__ == "__main__":
    main()
