"""Checks the includes against the table in docs/architecture.md, and that each file compiles by itself.

python3 .ci/check_layout.py [BUILD [PATTERN]]
"""

import graphlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MOST_SOURCES = 18
SOURCE_ENDINGS = (".c", ".cpp", ".cu", ".py")
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def allowed_includes() -> dict[str, list[str]]:
    """The table's folders, each with those in its last column."""
    rows = re.findall(r"^\| `(\S+/)` \|.*\|(.*)\|$", Path("docs/architecture.md").read_text(), re.MULTILINE)
    return {folder: [""] if "any" in last else re.findall(r"`(\S+/)`", last) for folder, last in rows}


def subject_of(path: Path) -> str:
    return "/".join(path.parent.parts[:2]) + "/"


def include_faults(files: list[Path]) -> Iterator[str]:
    table = allowed_includes()
    needs: dict[str, set[str]] = defaultdict(set)
    for file in files:
        if file.suffix not in (".h", ".cpp", ".cu"):
            continue
        own = max((folder for folder in table if str(file).startswith(folder)), key=len, default=None)
        if own is None:
            yield f"{file}: its folder is not in the table of docs/architecture.md"
            continue
        for included in INCLUDE.findall(file.read_text()):
            if not included.startswith((own, *table[own])):
                yield f"{file}: {own} may not include {included}; see docs/architecture.md"
            # Some headers are made by the build.
            if Path(included).exists() and subject_of(Path(included)) != subject_of(file):
                needs[subject_of(file)].add(subject_of(Path(included)))
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as cycle:
        yield "includes must run one way: " + " includes ".join(reversed(cycle.args[1]))


def size_faults(files: list[Path]) -> Iterator[str]:
    sources = Counter(file.parent for file in files if file.suffix in SOURCE_ENDINGS)
    for folder, count in sources.items():
        if count > MOST_SOURCES:
            yield f"{folder}/ has {count} source files, and may have {MOST_SOURCES}; add a subfolder"


def compile_faults(build: Path, pattern: str) -> Iterator[str]:
    """A unity build hides a missing include, so this parses each file of the product alone."""
    commands = []
    for unit in json.loads((build / "compile_commands.json").read_text()):
        if not unit["file"].endswith(".cxx") or re.search("/(tests|bench)/.*CMakeFiles/", unit["file"]):
            continue
        words = shlex.split(unit["command"])
        flags = [word for word in words[1 : words.index("-o")] if not word.startswith(("-Wno-sha", "-O"))]
        for source in INCLUDE.findall(Path(unit["file"]).read_text()):
            if re.search(pattern, source):
                commands.append(["clang++-19", *flags, *CLANG_FLAGS, source])

    def said(command: list[str]) -> str:
        return subprocess.run(command, capture_output=True, text=True, check=False).stderr

    with ThreadPoolExecutor(os.cpu_count()) as cores:
        yield from filter(None, cores.map(said, commands))


# Clang does not know all of GCC's warnings, and finds a deprecated call inside libstdc++ 12's stable_sort.
CLANG_FLAGS = ["-fsyntax-only", "-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]


def main() -> None:
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], text=True)
    files = [Path(name) for name in listed.splitlines() if Path(name).exists()]
    faults = [*include_faults(files), *size_faults(files)]
    if len(sys.argv) > 1:
        faults += compile_faults(Path(sys.argv[1]), "".join(sys.argv[2:]))
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
