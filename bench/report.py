"""How long a report of many runs takes to write and to draw, and how large it is.

/usr/bin/python3 bench/report.py build SPACES JOBS [--runs 10000] [--recorded 10000]

SPACES holds kripke-stampede2.csv.xz, and JOBS holds KTH-SP2-1996-2.1-cln.swf.xz. With --recorded, so many
runs of a small instrumented program are recorded too, which takes minutes.
"""

import argparse
import json
import lzma
import random
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent


def record(programs: Path, work: Path, runs: int) -> None:
    sleeper = SOURCE / "tests/forecast/probe_programs/sleeper.c"
    subprocess.run([programs / "perfcast-cc", "-O2", sleeper, "-o", "sleeper"], cwd=work, check=True)

    def run_one(seed: int) -> None:
        steps, pause = (
            str(random.Random(2 * seed + k).randint(*ends)) for k, ends in enumerate([(20, 200), (1, 4)])
        )
        flags = [f"--param=steps={steps}", f"--param=pause={pause}", "--store=store"]
        words: list[str | Path] = [programs / "perfcast", "run", *flags, "--", "./sleeper", steps, pause]
        subprocess.run(words, cwd=work, check=True, stdout=subprocess.DEVNULL)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(run_one, range(runs)))
    # Taking new runs in is the store's cost, which any first command pays.
    subprocess.run(
        [programs / "perfcast", "runs", "--store=store"], cwd=work, check=True, stdout=subprocess.DEVNULL
    )


def measure(label: str, words: list[str | Path], work: Path) -> None:
    page = work / "page.html"
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run([*words, page], cwd=work, check=True, stdout=subprocess.DEVNULL)
    seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    seen = json.loads(subprocess.check_output([sys.executable, SOURCE / "tests/report/look.py", page]))[
        "page"
    ]
    drawn = max(seen[view]["drawn_seconds"] for view in ("light", "phone"))
    size = page.stat().st_size / 1e6
    charts, messages = len(seen["light"]["charts"]), len(seen["console"])
    print(
        f"| {label} | {seconds:.1f} s | {cpu:.1f} s | {size:.2f} MB | {charts} | {drawn:.2f} s | {messages} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("build", "spaces", "jobs"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--runs", type=int, default=10000)
    parser.add_argument("--recorded", type=int, default=0)
    asked = parser.parse_args()
    perfcast = asked.build / "bin/perfcast"
    print("| report | written in | CPU time | size | charts | drawn in | console messages |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        header, *rows = lzma.decompress((asked.spaces / "kripke-stampede2.csv.xz").read_bytes()).splitlines()
        table = b"\n".join([header, *random.Random(1).sample(rows, asked.runs)])
        words = [perfcast, "import", "kripke", "-", "--store=store"]
        subprocess.run(words, input=table, cwd=work, check=True, stdout=subprocess.DEVNULL)
        report = [perfcast, "report", "--store=store"]
        measure(f"{asked.runs:,} imported runs of kripke", [*report, "kripke", "-o"], work)
        if asked.recorded:
            record(perfcast.parent, work, asked.recorded)
            measure(f"{asked.recorded:,} recorded runs", [*report, "sleeper", "-o"], work)
        log = asked.jobs / "KTH-SP2-1996-2.1-cln.swf.xz"
        measure("the KTH log, with its six replays", [perfcast, "jobs", "simulate", log, "--report"], work)


if __name__ == "__main__":
    main()
