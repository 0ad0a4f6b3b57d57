"""Probes each job with no model, then records it while a sampler of its own adds up the processes' PSS.

    python3 bench/requests/memory.py build CASES

CASES has a line `NAME|COMMAND` for each job, which starts in the current folder. The true peak is the larger
of the recorded and the sampled one.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from submit import SETTINGS, UNITS


def probe(build: Path, command: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as store:
        words = [str(build / "bin/perfcast"), "predict", "--json", "--store", store, "--", *command]
        environment = os.environ | SETTINGS | {"XDG_CACHE_HOME": store}
        return dict(json.loads(subprocess.check_output(words, env=environment)))


def summed_pss(process: int) -> int:
    """Of its descendants, in bytes, but for Perfcast's own."""
    total = 0
    try:
        threads = list(Path(f"/proc/{process}/task").iterdir())
        for child in [child for thread in threads for child in (thread / "children").read_text().split()]:
            if Path(f"/proc/{child}/exe").readlink().name == "perfcast":
                continue
            lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
            total += 1024 * sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
            total += summed_pss(int(child))
    except OSError:
        return total  # One has just ended.
    return total


def recorded_and_sampled(build: Path, command: list[str]) -> tuple[int, int]:
    perfcast = str(build / "bin/perfcast")
    with tempfile.TemporaryDirectory() as store:
        job = subprocess.Popen(
            [perfcast, "run", "--store", store, "--", *command],
            env=os.environ | SETTINGS,
            stdout=subprocess.DEVNULL,
        )
        sampled = 0
        while job.poll() is None:
            sampled = max(sampled, summed_pss(job.pid))
            time.sleep(0.05)
        shown = json.loads(subprocess.check_output([perfcast, "show", "--json", "--store", store]))
    return shown["memory_bytes"], sampled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("cases", type=Path)
    options = parser.parse_args()
    print(
        "| job | sampled PSS | recorded | predicted | slack of `--mem` |\n| --- | ---: | ---: | ---: | ---: |"
    )
    gaps, errors, slacks = [], [], []
    for line in options.cases.read_text().splitlines():
        name, command = line.split("|")
        said = probe(options.build, shlex.split(command))
        recorded, sampled = recorded_and_sampled(options.build, shlex.split(command))
        truth, request = max(recorded, sampled), said["request_memory"]
        gaps.append(recorded / sampled - 1)
        cells = f"at least {said['memory_bytes'] / truth:.0%} |"
        if request:
            errors.append(said["memory_bytes"] / truth - 1)
            slacks.append(int(request[:-1]) * UNITS[request[-1]] / truth - 1)
            cells = f"{errors[-1]:+.1%} | {slacks[-1]:.0%}"
        print(f"| {name} | {sampled / 2**20:.0f} MiB | {gaps[-1]:+.1%} | {cells} |", flush=True)
    print(f"\nRecorded: median {statistics.median(map(abs, gaps)):.1%} off, most {max(map(abs, gaps)):.1%}.")
    print(f"Requests: {len(slacks)} of {len(gaps)}, {sum(slack < 0 for slack in slacks)} too small.", end=" ")
    print(f"Median error {statistics.median(map(abs, errors)):.1%},", end=" ")
    print(f"median slack {statistics.median(slacks):.0%}.")


if __name__ == "__main__":
    main()
