"""The CPU time of a build with Perfcast's compilers, over that with plain Clang.

    python3 bench/compile_time.py build FOLDER 'make CC=$CC'

The shell line runs in two copies of FOLDER, with $CC and $CXX naming the MPI compilers.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from paired import Contender, cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("folder", type=Path)
    parser.add_argument("line")
    parser.add_argument("--clang-version", default="19")
    options = parser.parse_args()
    programs = options.build.resolve() / "bin"
    version = options.clang_version
    settings = [
        {"CC": "mpicc", "CXX": "mpicxx", "OMPI_CC": f"clang-{version}", "OMPI_CXX": f"clang++-{version}"},
        {"CC": str(programs / "perfcast-mpicc"), "CXX": str(programs / "perfcast-mpicxx")},
    ]
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copytree(options.folder, Path(scratch, name)) for name in ("plain", "full")]
        plain, full = cpu_seconds(
            [
                Contender(["sh", "-c", options.line], copy, os.environ | setting)
                for copy, setting in zip(copies, settings, strict=True)
            ]
        )
    print(f"| {options.folder.resolve().name} | {plain:.1f} s | {full / plain:.2f} |")


if __name__ == "__main__":
    main()
