"""`scale` in short jobs beside a full run at each count, for an MPI job of timed waits whose time turns up.

    tests/slurm/cluster python3 bench/scaling/pretend_nodes.py build

Machine time is Slurm's own: each job's CPUs times its seconds, counting the second in which it began.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "tests/forecast/probe_programs/turning.c"
COUNTS = (1, 2, 4, 8, 16)
# A step's work and talk, in milliseconds. The time is least at 4 ranks, which save a quarter over 2.
WORK, TALK = 80, 4
LAUNCHER = "mpirun.openmpi --bind-to none --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -np {ranks}"


def output(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds_by_cpus(account: str) -> dict[int, int]:
    os.environ["SLURM_TIME_FORMAT"] = "%s"
    listed = output("squeue", "--noheader", "--states=all", f"--account={account}", "--format=%C %S %e")
    jobs = [[int(field) for field in line.split()] for line in listed.splitlines()]
    return {cpus: end - start + 1 for cpus, start, end in jobs}


def machine_seconds(jobs: dict[int, int]) -> int:
    return sum(cpus * seconds for cpus, seconds in jobs.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--steps", type=int, default=7000, help="7000 take ten minutes on one rank")
    arguments = parser.parse_args()
    if "PERFCAST_TEST_CLUSTER" not in os.environ:
        raise SystemExit("run it under tests/slurm/cluster")
    programs = arguments.build.resolve() / "bin"
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    job = f"{LAUNCHER} ./turning {arguments.steps} {WORK} {TALK}"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        output(str(programs / "perfcast-mpicc"), "-O2", "-DWITH_MPI", str(SOURCE), "-o", "turning")
        scale = [str(programs / "perfcast"), "scale", "--json", "--ranks", ",".join(map(str, COUNTS))]
        said = json.loads(output(*scale, "--sbatch=--account=probes", "--", *job.split()))
        runs = [
            subprocess.Popen(["sbatch", "-QWA", "full", f"-n{ranks}", f"--wrap={job.format(ranks=ranks)}"])
            for ranks in COUNTS
        ]
        if any([run.wait() for run in runs]):
            raise SystemExit("a full run has failed")
    probes, full = seconds_by_cpus("probes"), seconds_by_cpus("full")
    print("| ranks | basis | predicted | full run | probe's job |")
    for count in said["counts"][: len(COUNTS)]:
        ranks = count["ranks"]
        print(
            f"| {ranks} | {count['basis']} | {count['seconds']:.0f} s | {full[ranks]} s | {probes[ranks]} s |"
        )
    print(f"chosen: {said['pick']['ranks']}; the fastest full run: {min(full, key=full.__getitem__)}")
    print(f"machine time: {machine_seconds(probes)} CPU-seconds in probes, {machine_seconds(full)} in full")


if __name__ == "__main__":
    main()
