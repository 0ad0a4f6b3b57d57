"""Times whole runs on a machine whose speed wanders: they take turns, so all meet the same spells of it."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

TURN_SECONDS = 1


def seconds_in_turns(lines: list[str], folder: Path) -> list[float | None]:
    """How long each shell line ran, or None where it failed. Only one runs at a time."""
    seconds = [0.0] * len(lines)
    with tempfile.TemporaryDirectory() as scratch:
        jobs: list[subprocess.Popen[bytes]] = []
        try:
            while len(jobs) < len(lines) or any(job.returncode is None for job in jobs):
                for i, line in enumerate(lines):
                    began = time.monotonic()
                    if i == len(jobs):
                        own = line.replace("TRIAL_DIR", tempfile.mkdtemp(dir=scratch))
                        jobs.append(
                            subprocess.Popen(
                                own, shell=True, cwd=folder, stdout=subprocess.DEVNULL, process_group=0
                            )
                        )
                    if jobs[i].returncode is not None:
                        continue
                    os.killpg(jobs[i].pid, signal.SIGCONT)
                    try:
                        jobs[i].wait(TURN_SECONDS)
                    except subprocess.TimeoutExpired:
                        os.killpg(jobs[i].pid, signal.SIGSTOP)
                    seconds[i] += time.monotonic() - began
        finally:
            for job in jobs:
                with suppress(ProcessLookupError):
                    os.killpg(job.pid, signal.SIGKILL)
    return [ran if job.returncode == 0 else None for ran, job in zip(seconds, jobs, strict=True)]
