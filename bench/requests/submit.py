"""Queues each script of a folder with `perfcast submit`, twice, and sets its limits against what it used.

    tests/slurm/cluster --set JobAcctGatherType=jobacct_gather/linux --set JobAcctGatherFrequency=1 \\
        --set JobAcctGatherParams=OverMemoryKill,UsePss \\
        python3 bench/requests/submit.py build bench/requests/scripts

With those settings, Slurm kills a job that passes its memory. The second time is a dry run.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parents[2] / "tests"
PROGRAMS = [
    "forecast/skip_programs/waits.c",
    "forecast/memory_programs/grows.c",
    "collector/memory_programs/hold.c",
]
SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMP_NUM_THREADS": "1"}
UNITS = {"M": 2**20, "G": 2**30}


def output_of(*words: str) -> str:
    return subprocess.check_output(words, text=True)


def granted(said: dict[str, Any]) -> tuple[float, float]:
    """The seconds and bytes that the job is queued with."""
    seconds, memory = said["asked"]["time"], said["asked"]["memory"]
    request = said["request_memory"]
    return (
        seconds["seconds"] if seconds["stays"] else said["request_seconds"],
        memory["bytes"] if memory["stays"] else int(request[:-1]) * UNITS[request[-1]],
    )


def states_at_end(job: str) -> set[str]:
    while output_of("squeue", "--noheader", "--jobs", job):
        time.sleep(2)
    return set(output_of("squeue", "--noheader", "--states=all", "--jobs", job, "--format=%T").split())


def measure(script: Path) -> tuple[str, bool, list[float]]:
    shutil.copy(script, ".")
    first = json.loads(output_of("perfcast", "submit", script.name, "--json"))
    states = states_at_end(first["job"])
    runs = json.loads(output_of("perfcast", "runs", script.stem, "--json"))["runs"]
    seconds = max(run["seconds"] for run in runs)
    peak = max(json.loads(output_of("perfcast", "show", run["id"], "--json"))["memory_bytes"] for run in runs)
    second = json.loads(output_of("perfcast", "submit", script.name, "--json", "--dry-run"))
    limits = [
        (first["asked"]["time"]["seconds"], first["asked"]["memory"]["bytes"]),
        granted(first),
        granted(second),
    ]
    ratios = [limit[0] / seconds for limit in limits] + [limit[1] / peak for limit in limits]
    cells = [script.stem, f"{seconds:.0f} s, {peak / 2**20:.0f} MiB", " ".join(sorted(states)).lower()]
    cells += ["whole" if first["complete"] else "at least", "no" if second["earlier_runs"] else "yes"]
    return (
        "| " + " | ".join(cells + [f"{ratio:.3g}" for ratio in ratios]) + " |",
        states == {"COMPLETED"},
        ratios,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("scripts", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    print("| script | used | ended | first answer | probed again |", end=" ")
    print("time: asked | first | second | memory: asked | first | second |")
    print("| --- | --- | --- | --- | --- |" + " ---: |" * 6)
    results = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(
            SETTINGS, PATH=f"{options.build}/bin:{os.environ['PATH']}", XDG_CACHE_HOME=f"{folder}/cache"
        )
        for source in PROGRAMS:
            subprocess.run(["perfcast-cc", "-O1", TESTS / source, "-o", Path(source).stem], check=True)
        subprocess.run(
            ["perfcast-c++", "-O2", "-std=c++20", TESTS.parent / "workloads/heat/heat.cpp", "-o", "heat"],
            check=True,
        )
        os.environ.update(OMPI_MCA_oob_tcp_if_include="lo")  # The private cluster has no other network.
        for script in sorted(options.scripts.glob("*.sbatch")):
            results.append(measure(script))
            print(results[-1][0], flush=True)
    medians = [
        statistics.median(column) for column in zip(*(ratios for _, _, ratios in results), strict=True)
    ]
    print(
        f"| median | | {sum(completed for _, completed, _ in results)} of {len(results)} completed | | | ",
        end="",
    )
    print(" | ".join(f"{ratio:.3g}" for ratio in medians) + " |")


if __name__ == "__main__":
    main()
