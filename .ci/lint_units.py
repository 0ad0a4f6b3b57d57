"""Runs clang-tidy on each unit of the build, and parses each file of the product by itself.

python3 .ci/lint_units.py BUILD [PATTERN]

Without a pattern for their paths, it takes those that have changed since the commit in .ci/linted.

A unity build hides a missing include, hence the second part. Most of the time of both goes to a few library
headers, so files that include the same ones share a precompiled header.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

INCLUDE = re.compile(r'^#include ([<"])(.+)[>"]', re.MULTILINE)
SLOW_HEADERS = {
    *("algorithm", "filesystem", "string", "fmt/format.h", "nlohmann/json.hpp", "gmock/gmock.h"),
    *("llvm/IR/IRBuilder.h", "llvm/IR/PassManager.h", "llvm/Analysis/LoopInfo.h"),
}
FEWEST_USERS = 5
NEW_FILES = ["git", "ls-files", "--others", "--exclude-standard"]
# Clang does not know all of GCC's warnings, and finds a deprecated call inside libstdc++ 12's stable_sort.
FLAGS = ["-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]


@dataclass(frozen=True)
class Prefix:
    """What a precompiled header depends on."""

    headers: frozenset[str]
    flags: tuple[str, ...]


@dataclass
class Check:
    file: str
    flags: list[str]
    is_tidy: bool

    def prefix(self) -> Prefix:
        language = [flag for flag in self.flags if flag.startswith(("-std", "-fno-", "-fopenmp", "-DNDEBUG"))]
        llvm = [flag for flag in self.flags if flag.startswith("-isystem") and "llvm" in flag]
        return Prefix(includes_of(self.file) & SLOW_HEADERS, (*language, *llvm))


@cache
def includes_of(file: str) -> frozenset[str]:
    """Libraries' headers by name and the project's by path, through those of the project."""
    includes = INCLUDE.findall(Path(file).read_text()) if Path(file).exists() else []
    own = [name for mark, name in includes if mark == '"']
    return frozenset({name for _, name in includes}).union(map(os.path.relpath, own), *map(includes_of, own))


def changed_files() -> set[str] | None:
    """Since the last commit that passed whole. None where everything must be checked again."""
    since = ["git", "diff", "--name-only", Path(".ci/linted").read_text().strip()]
    done = subprocess.run(since, capture_output=True, text=True, check=False)
    changed = {*done.stdout.split(), *subprocess.check_output(NEW_FILES, text=True).split()}
    return None if done.returncode or ".clang-tidy" in changed else changed


def checks_in(build: Path, pattern: str) -> list[Check]:
    # Debian installs omp.h for one Clang at a time.
    resources = subprocess.check_output(["clang-19", "-print-resource-dir"], text=True).strip()
    checks = []
    # Some files are compiled for several programs.
    for file, unit in {
        u["file"]: u for u in json.loads((build / "compile_commands.json").read_text())
    }.items():
        if not file.endswith((".cpp", ".cxx")):
            continue
        words = shlex.split(unit["command"].replace("-isystem ", "-isystem"))
        ignored = (
            "-DGTEST_HAS_PTHREAD",
            "-O",
            "-fPI",
            "-fsanitize",
            "-fvisibility",
            "-fno-semantic",
            "-fopenmp-simd",
            "-pthread",
        )
        flags = [word for word in words[1 : words.index("-o")] if not word.startswith(ignored)]
        flags += [*FLAGS, f"-idirafter{resources}/include"]
        checks.append(Check(file, flags, True))
        if file.endswith(".cxx") and not re.search("/(tests|bench)/.*CMakeFiles/", file):
            alone = [flag for flag in flags if flag != "-Wno-shadow"]
            checks += [Check(source, alone, False) for _, source in INCLUDE.findall(Path(file).read_text())]
    changed = None if pattern else changed_files()
    if changed is None:
        return [check for check in checks if re.search(pattern, check.file)]
    return [check for check in checks if changed & {os.path.relpath(check.file), *includes_of(check.file)}]


def precompile(prefix: Prefix, stem: Path) -> Path:
    header = stem.with_suffix(".h")
    header.write_text("".join(f"#include <{name}>\n" for name in sorted(prefix.headers)))
    command = [
        "clang++-22",
        *prefix.flags,
        *FLAGS,
        "-fpch-instantiate-templates",
        "-xc++-header",
        str(header),
    ]
    subprocess.run([*command, "-o", stem], check=True)
    return stem


def faults_of(check: Check, precompiled: dict[Prefix, Path]) -> str:
    own = check.prefix()
    usable = [other for other in precompiled if other.flags == own.flags and other.headers <= own.headers]
    largest = max((precompiled[other] for other in usable), key=os.path.getsize, default=None)
    flags = [*check.flags, *(["-include-pch", str(largest)] if largest else [])]
    tidy = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", check.file, "--", *flags]
    parse = ["clang++-22", "-fsyntax-only", check.file, *flags]
    done = subprocess.run(tidy if check.is_tidy else parse, capture_output=True, text=True, check=False)
    return f"{check.file}:\n{done.stdout}{done.stderr}" if done.returncode else ""


def main() -> None:
    checks = checks_in(Path(sys.argv[1]), "".join(sys.argv[2:]))
    users = Counter(check.prefix() for check in checks)
    shared = [prefix for prefix, count in users.items() if prefix.headers and count >= FEWEST_USERS]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as cores:
        stems = [Path(folder, str(number)) for number in range(len(shared))]
        precompiled = dict(zip(shared, cores.map(precompile, shared, stems), strict=True))
        faults = [fault for fault in cores.map(lambda check: faults_of(check, precompiled), checks) if fault]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
