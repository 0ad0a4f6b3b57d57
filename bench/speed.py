"""The time of `train` on 100 recorded runs of over 5,000 features, of `predict --param`, and of `run`.

python3 bench/speed.py build
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

LOOPS = 2500  # Each gives a count and a bound.


def wide_program() -> str:
    """Many small loops, each with a bound of its own, inside a main loop."""
    lines = ["#include <stdlib.h>", "static volatile long sink;"]
    for loop in range(LOOPS):
        lines.append(
            f"__attribute__((noinline)) void f{loop}(long n) {{ for (long i = 0; i < n; i++) sink += i; }}"
        )
    lines += [
        "int main(int argc, char** argv) {",
        "long size = atol(argv[1]), steps = atol(argv[2]), seed = atol(argv[3]);",
        "for (long step = 0; step < steps; step++) {",
        *(f"f{loop}(1 + size * {loop % 7} / 6 + seed * {2 * loop + 1} % 23);" for loop in range(LOOPS)),
        "} }",
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="Perfcast's build folder")
    programs = parser.parse_args().build.resolve() / "bin"
    with tempfile.TemporaryDirectory() as scratch:

        def timed(line: str) -> tuple[float, str]:
            start = time.perf_counter()
            done = subprocess.run(
                [programs / "perfcast", *line.split()],
                cwd=scratch,
                check=True,
                capture_output=True,
                text=True,
            )
            return time.perf_counter() - start, done.stdout

        Path(scratch, "wide.c").write_text(wide_program())
        subprocess.run([programs / "perfcast-cc", "-O1", "wide.c", "-o", "wide"], cwd=scratch, check=True)
        chance = random.Random(1)
        for _ in range(100):
            size, steps, seed = chance.randint(100, 1000), chance.randint(50, 300), chance.randrange(10**6)
            timed(f"run --param size={size} --param steps={steps} -- ./wide {size} {steps} {seed}")
        taking_in = timed("runs")[0]
        training = timed("train wide")[0]
        features = len(json.loads(timed("show --json")[1])["features"])
        predicting = median(timed("predict wide --param size=500 --param steps=100")[0] for _ in range(21))
        running = median(timed("run -- true")[0] for _ in range(21))
    print("| command | time |\n| --- | --- |")
    print(f"| taking in 100 new runs of {features:,} features | {taking_in:.1f} s |")
    print(f"| `train` on them | {training:.1f} s |")
    print(f"| `predict --param` | {predicting * 1000:.0f} ms |")
    print(f"| `run -- true` | {running * 1000:.0f} ms |")


if __name__ == "__main__":
    main()
