"""cgc-svm on a9a and ijcnn1: its optimum, its accuracy and time beside LIBSVM's, and its memory.

python3 bench/workloads/svm.py build DATA optimum libsvm rank memory syrk --libsvm /usr/bin

optimum  the linear dual optimum on 1 to 4 ranks
libsvm   the RBF kernel with the default rank beside svm-train and svm-predict, each on one thread
rank     the RBF kernel's accuracy and time over the factor's rank
memory   a rank's peak memory on wide sparse rows, over the number of ranks
syrk     the SYRK beside OpenBLAS's dsyrk; it needs idle cores

Times are CPU seconds of whole programs. DATA holds a9a, a9a.t, ijcnn1 and ijcnn1.t, compressed by xz.
"""

import argparse
import json
import lzma
import re
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# With C = 1, from an independent interior-point solver.
OPTIMA = {"a9a": -11433.387, "ijcnn1": -8590.159}
COST_AND_GAMMA = {"a9a": ("1", "0.05"), "ijcnn1": ("32", "2")}
LIBSVM_CACHE_MB = "2000"  # Its default of 100 would slow it.


def timed(*words: str | Path) -> tuple[str, float]:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    return subprocess.check_output(words, text=True), used() - before


@dataclass
class Bench:
    build: Path
    plain: Path  # the data, unpacked
    libsvm: Path
    sets: list[str]
    ranks: list[str]

    def svm(self, *flags: str | Path, ranks: int = 1) -> tuple[dict[str, Any], float]:
        launcher = ["mpirun", "--oversubscribe", "-np", str(ranks)] if ranks > 1 else []
        output, seconds = timed(*launcher, self.build / "bin/cgc-svm", "--threads", "1", "--json", *flags)
        return json.loads(output), seconds

    def rbf(self, name: str, *flags: str) -> str:
        cost, gamma = COST_AND_GAMMA[name]
        model = self.plain / "model"
        kernel = ["--kernel", "rbf", "--cost", cost, "--gamma", gamma]
        trained, training = self.svm("--train", self.plain / name, *kernel, "--save", model, *flags)
        tested, testing = self.svm("--model", model, "--test", self.plain / f"{name}.t")
        facts = f"rank {trained['rank']}, {trained['iterations']} iterations"
        return f"| {name} | {facts} | {tested['test_accuracy']:.2%} | {training:.1f} | {testing:.1f} |"


RBF_HEADER = "| set | solver | accuracy | training, s | predicting, s |\n| --- | --- | --- | --- | --- |"


def optimum(bench: Bench) -> None:
    print(
        "| set | ranks | dual objective | relative error | gap | iterations | accuracy |\n"
        + "| --- " * 7
        + "|"
    )
    for name in bench.sets:
        for ranks in range(1, 5):
            found, _ = bench.svm(
                "--train", bench.plain / name, "--test", bench.plain / f"{name}.t", ranks=ranks
            )
            error = abs(found["dual_objective"] / OPTIMA[name] - 1)
            print(
                f"| {name} | {ranks} | {found['dual_objective']:.5f} | {error:.1e} "
                f"| {found['duality_gap']:.1e} | {found['iterations']} | {found['test_accuracy']:.2%} |"
            )


def libsvm(bench: Bench) -> None:
    print(RBF_HEADER)
    for name in bench.sets:
        cost, gamma = COST_AND_GAMMA[name]
        model, labels = bench.plain / "model", bench.plain / "labels"
        flags = ["-q", "-m", LIBSVM_CACHE_MB, "-c", cost, "-g", gamma]
        _, training = timed(bench.libsvm / "svm-train", *flags, bench.plain / name, model)
        said, testing = timed(bench.libsvm / "svm-predict", bench.plain / f"{name}.t", model, labels)
        accuracy = float(re.findall(r"Accuracy = ([0-9.]+)%", said)[0])
        print(f"| {name} | LIBSVM | {accuracy:.2f}% | {training:.1f} | {testing:.1f} |", flush=True)
        print(bench.rbf(name), flush=True)


def rank(bench: Bench) -> None:
    print(RBF_HEADER)
    for name in bench.sets:
        for columns in bench.ranks:
            print(bench.rbf(name, "--rank", columns), flush=True)


def memory(bench: Bench) -> None:
    print("| ranks | features | the largest rank's peak, MB |\n| --- | --- | --- |")
    rows = ["--rows", "2e5", "--features", "1e7", "--nonzeros", "40", "--rank", "256", "--tolerance", "0"]
    for ranks in (1, 2, 4):
        found, _ = bench.svm(*rows, "--max-iterations", "1", ranks=ranks)
        print(f"| {ranks} | {found['features']} | {found['peak_bytes'] / 1e6:.0f} |")


def syrk(bench: Bench) -> None:
    for threads in ("1", "2"):
        print(timed(bench.build / "bench/bench_svm_syrk", threads)[0])


def main() -> None:
    steps = {step.__name__: step for step in (optimum, libsvm, rank, memory, syrk)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("data", type=Path)
    parser.add_argument("steps", nargs="+", choices=steps)
    parser.add_argument("--libsvm", type=Path, default=Path(), help="the folder of svm-train, if not on PATH")
    parser.add_argument("--sets", nargs="+", choices=OPTIMA, default=list(OPTIMA))
    parser.add_argument("--ranks", nargs="+", default=["64", "128", "256", "512"], help="of the factor")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name + ending for name in asked.sets for ending in ("", ".t")]:
            Path(scratch, name).write_bytes(lzma.decompress((asked.data / f"{name}.xz").read_bytes()))
        bench = Bench(asked.build.resolve(), Path(scratch), asked.libsvm, asked.sets, asked.ranks)
        for step in asked.steps:
            steps[step](bench)


if __name__ == "__main__":
    main()
