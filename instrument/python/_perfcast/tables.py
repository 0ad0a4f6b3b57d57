"""Collects a file's features, places and outline, as instrument/trace/ lays them out."""

from __future__ import annotations

import _ast as ast
import _imp
import _thread
import builtins

from . import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# What rewritten code calls, by number. It is among the builtins, so that no namespace of the user's changes.
TABLE_NAME = "__perfcast__"
TABLE: list[object] = []
setattr(builtins, TABLE_NAME, TABLE)
table_lock = _thread.RLock()

# These numbers are those of kind.h and module.h.
VALUE, LOOP = 0, 1
NO_ROLE, HIDDEN, CURSOR, BOUND = 0, 1, 2, 3
# Those of Form in visit.h.
STATEMENT, WHILE_LOOP, FOR_LOOP, WHOLE_FOR, TIGHT_FOR = range(5)
# In the order of LoopSlot in visit.h.
LOOP_SITES = (
    ("", LOOP, NO_ROLE),
    (".entries", LOOP, HIDDEN),
    (".trips", VALUE, HIDDEN),
    (".cursor1", VALUE, CURSOR),
    (".bound1", VALUE, BOUND),
    (".flags", VALUE, HIDDEN),
)
LONGEST_WORDS = 60


def hash_of(data: bytes) -> int:
    """Unlike hash(), it is the same in all processes."""
    return int.from_bytes(_imp.source_hash(0, data), "little")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def outline_entry(letter: str, *fields: int | str) -> bytes:
    words = (f"{field:x}" if isinstance(field, int) else field for field in fields)
    return encoded("\x1f".join((letter, *words)) + "\x1e")


class Tables:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.outline: list[bytes] = []
        self._lines = source.removeprefix(b"\xef\xbb\xbf").splitlines()
        self._strings = bytearray(encoded(path) + b"\0")
        self._sites: list[tuple[int, int, int, int]] = []
        self._nodes = [(0, 0)]
        self._repeats: dict[str, int] = {}
        self._bindings: list[Callable[[native.File], None]] = []

    @property
    def is_used(self) -> bool:
        return bool(self._bindings)

    def words(self, first: ast.expr, last: ast.expr | None = None) -> str:
        """The source from one expression to another. Strings are left out, as they may be secrets."""
        last = last or first
        lines = self._lines[first.lineno - 1 : last.end_lineno]
        lines[-1] = lines[-1][: last.end_col_offset]
        lines[0] = lines[0][first.col_offset :]
        text = " ".join(b" ".join(line.partition(b"#")[0] for line in lines).decode(errors="replace").split())
        quotes = [index for index, letter in enumerate(text) if letter in "'\""]
        if quotes:
            text = f"{text[: quotes[0]]}'...'{text[quotes[-1] + 1 :] if len(quotes) > 1 else ''}"
        return text if len(text) <= LONGEST_WORDS else text[:LONGEST_WORDS] + "..."

    def name(self, function: str, words: str) -> str:
        name = f"{self.path.rpartition('/')[2]}:{function}:{words}"
        count = self._repeats[name] = self._repeats.get(name, 0) + 1
        return name if count == 1 else f"{name}#{count}"

    def site(self, name: str, line: int, kind: int, role: int) -> int:
        self._sites.append((self._string(name), line, kind, role))
        return len(self._sites) - 1

    def loop_sites(self, name: str, line: int) -> int:
        first = len(self._sites)
        for ending, kind, role in LOOP_SITES:
            self.site(name + ending, line, kind, role)
        return first

    def node(self, name: str, line: int) -> int:
        self._nodes.append((self._string(name), line))
        return len(self._nodes) - 1

    def place(self, words: str, line: int) -> int:
        """A node that is no loop, and so is named as a function is."""
        return self.node(f"{self.path.rpartition('/')[2]}:{words.replace(':', ' ')}", line)

    def bind(self, make: Callable[[native.File], tuple[object, ...]], count: int = 1) -> int:
        """Reserves entries of the table, which are made once the file is whole."""
        with table_lock:
            first = len(TABLE)
            TABLE.extend([None] * count)

        def fill(file: native.File) -> None:
            TABLE[first : first + count] = make(file)[:count]

        self._bindings.append(fill)
        return first

    def note(self, site: int) -> int:
        return self.bind(lambda file: (native.add_note(file, site),))

    def finish(self, fingerprint: int) -> native.File:
        file = native.add_file(bytes(self._strings), fingerprint, self._sites, self._nodes)
        for fill in self._bindings:
            fill(file)
        return file

    def _string(self, text: str) -> int:
        offset = len(self._strings)
        self._strings += encoded(text) + b"\0"
        return offset
