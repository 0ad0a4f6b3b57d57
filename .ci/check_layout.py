"""Checks the includes against the table in docs/architecture.md, and the size of each folder."""

import graphlib
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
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


def main() -> None:
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], text=True)
    files = [Path(name) for name in listed.splitlines() if Path(name).exists()]
    faults = [*include_faults(files), *size_faults(files)]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
