"""Compares CPU times on a noisy machine: the commands run at once on one core, so all meet the same noise."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Contender:
    command: list[str]
    folder: Path
    environment: dict[str, str]


def cpu_seconds(contenders: list[Contender]) -> list[float]:
    """User and system time of each command, with its children."""
    core = max(os.sched_getaffinity(0))
    started = [
        subprocess.Popen(
            ["taskset", "-c", str(core), *contender.command],
            cwd=contender.folder,
            env=contender.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        for contender in contenders
    ]
    seconds = []
    for contender, process in zip(contenders, started, strict=True):
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise SystemExit(f"{' '.join(contender.command)} exited with {process.returncode}")
        seconds.append(usage.ru_utime + usage.ru_stime)
    return seconds
