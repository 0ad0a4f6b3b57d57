"""Each function's share of a run as `perfcast show` gives it, beside perf's samples of the same run.

    python3 bench/places.py build FOLDER hpccg comd

FOLDER holds the programs, built by Perfcast's compilers. A sample of perf's goes to the innermost caller
that Perfcast times. perf cannot see inlined functions, so the table has only those that both know, and
shares are of the time in those. It needs an idle core.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from overhead import ALONE
from subjects import SUBJECTS

LEAST_SHARE = 0.01


def output(words: list[str], folder: str) -> str:
    return subprocess.run(words, cwd=folder, env=ALONE, check=True, capture_output=True, text=True).stdout


def measure(perfcast: str, program: Path, work: float) -> tuple[dict[str, float], Counter[str]]:
    """Seconds by function, and perf's samples."""
    problem = SUBJECTS[program.name].make(work, 0.3, 1)
    with tempfile.TemporaryDirectory() as scratch:
        problem.write(Path(scratch))
        job = [perfcast, "run", "--", str(program), *problem.words()]
        record = "perf record -e cpu-clock -F 499 --call-graph dwarf,4096 -o perf.data --"
        output([*record.split(), *job], scratch)
        script = "perf script -i perf.data --no-inline -F ip,sym --comms"
        stacks = output([*script.split(), program.name], scratch).split("\n\n")
        places = json.loads(output([perfcast, "show", "--json"], scratch))["places"]
    seconds: dict[str, float] = {}
    for place in places:
        seconds[place["function"]] = seconds.get(place["function"], 0) + place["seconds"]
    return seconds, Counter(next((word for word in stack.split() if word in seconds), "") for stack in stacks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    parser.add_argument("programs", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="+", choices=[name for name in SUBJECTS if 1 in SUBJECTS[name].ranks])
    parser.add_argument("--seconds", type=float, default=4, help="roughly, of each run")
    options = parser.parse_args()
    print("| program | function | Perfcast | perf |\n" + "| --- " * 4 + "|")
    for name in options.names:
        perfcast = str(options.build.resolve() / "bin/perfcast")
        seconds, samples = measure(perfcast, options.programs.resolve() / name, options.seconds)
        both = [function for function, _ in samples.most_common() if function in seconds]
        for function in both:
            ours = seconds[function] / sum(seconds[known] for known in both)
            perfs = samples[function] / sum(samples[known] for known in both)
            if max(ours, perfs) >= LEAST_SHARE:
                print(f"| {name} | `{function}` | {ours:.1%} | {perfs:.1%} |", flush=True)


if __name__ == "__main__":
    main()
