"""Probes jobs of outside tools, and compares each with a real run of it.

    python3 bench/guard_trials.py build PYTHON JULIA OPEN_MPI_5

PYTHON has torch, safetensors, h5py and uv beside it. OPEN_MPI_5 is that installation's mpirun.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from subjects import ENVIRONMENT

HERE = Path(__file__).resolve().parent
SNAPSHOT = "find . -printf '%p %m %s %T@\\n' -type f -exec cksum {} + | sort; ls -A /dev/shm; ipcs"


def jobs(python: Path, julia: Path, mpirun: Path) -> dict[str, str]:
    training = f"{HERE}/guard/training.py"
    return {
        "PyTorch with workers, safetensors and HDF5": f"{python} {training}",
        "the same under torchrun": f"{python.parent}/torchrun --nproc-per-node 2 {training} 2> /dev/null",
        "uv run with a cold cache": f"UV_CACHE_DIR=cache {python.parent}/uv -q run --isolated --no-project "
        "--with markdown-it-py markdown-it --version",
        "Julia's ccall and LibGit2": f"{julia} {HERE}/guard/saving.jl",
        "parallel HDF5": f"mpicc {HERE}/guard/parallel_hdf5.c $(pkg-config --cflags --libs hdf5-openmpi) && "
        "mpirun -np 2 ./a.out && h5dump results.h5",
        "Open MPI 5 on one node": f"{mpirun} -np 2 sh -c 'echo rank >> notes' && cat notes",
    }


def shell(line: str, folder: str) -> str:
    return subprocess.run(
        ["bash", "-c", line],
        cwd=folder,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("build", "python", "julia", "mpirun"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    predict = f"{options.build.resolve()}/bin/perfcast predict --max-probe 5m --"
    print("| job | files unchanged | output as in a real run | gets a limit |\n" + "| --- " * 4 + "|")
    for name, job in jobs(options.python, options.julia, options.mpirun).items():
        with tempfile.TemporaryDirectory() as folder:
            for file in ("model.safetensors", "results.h5", "notes"):
                Path(folder, file).write_text("old\n")
            Path(folder, "job.sh").write_text(f"set -e\n{job}\necho passed\nexit $1\n")
            before = shell(SNAPSHOT, folder)
            # A probe shows the output of a job that fails.
            seen = shell(f"{predict} bash job.sh 9", folder).partition("error: the job exited")[0]
            has_limit = "--time=" in shell(f"{predict} bash job.sh 0", folder)
            unchanged = shell(SNAPSHOT, folder) == before
            alike = seen.endswith("passed\n") and seen == shell("bash job.sh 0", folder)
        cells = ["yes" if holds else "NO" for holds in (unchanged, alike, has_limit)]
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
