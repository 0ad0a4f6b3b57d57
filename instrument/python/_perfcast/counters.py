"""Finds what a loop raises evenly, by reading its frame at a probe's checks, and advances that in a jump.

That is an integer such as `global_step`, also inside an object, or the length of a list. A list is lengthened
with its own items, so that later code has as much to do as in the real run.
"""

from __future__ import annotations

import itertools

from . import native
from .frameworks import FRAMEWORK_TOTALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

    Path = tuple[str, ...]  # a variable, then attributes or keys

# Names that the rewritten files add to, and those that they reset now and then.
totals = set(FRAMEWORK_TOTALS)
resets: set[str] = set()
# Of their remainders. A counter may grow once in so many iterations.
divisors: set[int | Path] = set()

MOST_HOLDERS = 1500
DEEPEST_PATH = 8
LARGEST_NAMESPACE = 300
# A search takes a millisecond, so after these only what has changed is read.
SEARCHES = 4
LONGEST_LIST = 100_000_000
UNEVEN_SHARE = 0.1
# A table that grows by less than this for each iteration is a cache or a summary.
LEAST_TABLE_GROWTH = 0.2
# Neither their insides nor a library's private counters, such as a loader's, are the job's progress.
OPAQUE = (type, type(native), type(lambda: None))


def namespace_of(holder: object) -> dict[str, Any] | None:
    if type(holder) is dict:
        return holder
    if isinstance(holder, OPAQUE) or not type(holder).__dictoffset__:
        return None
    return vars(holder) if type(holder).__getattribute__ is object.__getattribute__ else None


def variables_of(frame: FrameType) -> dict[str, Any]:
    return {**frame.f_globals, **frame.f_locals}


def search(variables: dict[str, Any]) -> Iterator[tuple[Path, object]]:
    seen: set[int] = set()
    namespaces: list[tuple[Path, dict[str, Any]]] = [((), variables)]
    for path, names in namespaces:
        for name, value in list(names.items()):
            if (
                type(name) is not str
                or name.startswith("__")
                or (path and name.startswith("_") and name not in totals)
            ):
                continue
            if type(value) is not int and id(value) in seen:
                continue
            seen.add(id(value))
            yield (*path, name), value
            inner = (
                namespace_of(value) if len(namespaces) < MOST_HOLDERS and len(path) < DEEPEST_PATH else None
            )
            if inner and len(inner) <= LARGEST_NAMESPACE:
                namespaces.append(((*path, name), inner))  # noqa: B909


def holder_of(variables: dict[str, Any], path: Path) -> dict[str, Any]:
    names = variables
    for name in path[:-1]:
        names = namespace_of(names.get(name)) or {}
    return names


def amount_of(value: object) -> int | None:
    if type(value) is int:
        return value
    return len(value) if isinstance(value, (list, dict, set, str, bytearray)) else None


class Counters:
    def __init__(self) -> None:
        self._searches = 0
        self._has_jumped = False
        self._readings: dict[Path, list[tuple[int, int]]] = {}  # positions and amounts, in this entry
        self._steps: dict[Path, float] = {}  # for an iteration; from earlier entries too

    def restart(self) -> None:
        self._readings = {path: [] for path in self._readings}
        if self._searches < SEARCHES:
            self._searches = 0

    def observe(self, frame: FrameType, position: int) -> bool:
        """Returns whether the loop fills a table, which no jump can do for it."""
        variables = variables_of(frame)
        self._searches += 1
        if self._searches <= SEARCHES:
            values = dict(search(variables))
        else:
            values = {path: holder_of(variables, path).get(path[-1]) for path in self._readings}
        for path, value in values.items():
            if (amount := amount_of(value)) is not None:
                self._readings.setdefault(path, []).append((position, amount))
        if self._searches == SEARCHES:
            self._readings = {
                path: seen for path, seen in self._readings.items() if seen and seen[0][1] != seen[-1][1]
            }
        for path, seen in self._readings.items():
            # An earlier entry has had longer to show it.
            is_known = (
                self._has_jumped
                and self._steps.get(path)
                and seen
                and is_in_line(seen, self._steps[path], True)
            )
            if len(seen) > 1 and not is_known:
                self._steps[path] = even_step(seen, path[-1] in totals or type(values.get(path)) is not int)
        return any(
            step >= LEAST_TABLE_GROWTH
            and isinstance(values.get(path), (dict, set, str, bytearray))
            and len(self._readings.get(path, ())) > 2
            for path, step in self._steps.items()
        )

    def advance(self, frame: FrameType, position: int, count: int) -> bool:
        """Returns whether the lists could be lengthened."""
        variables = variables_of(frame)
        self._has_jumped = is_whole = True
        for path, step in self._steps.items():
            holder, name = holder_of(variables, path), path[-1]
            value = holder.get(name)
            stride = stride_of(step, variables) if type(value) is int and 0 < step < 1 else 0
            more = (position + count) // stride - position // stride if stride else round(step * count)
            if type(value) is int and more != 0 and name not in resets:
                holder[name] = value + more
                if len(path) == 1:
                    assign(frame, name, value + more)
            elif isinstance(value, list) and value and more > 0:
                is_whole &= more <= LONGEST_LIST
                value.extend(
                    itertools.islice(itertools.cycle(value[len(value) // 2 :]), min(more, LONGEST_LIST))
                )
            elif path in self._readings:
                # Its readings go on as if it had been advanced.
                self._readings[path] = [(at + count, amount) for at, amount in self._readings[path]]
        return is_whole


def stride_of(step: float, variables: dict[str, Any]) -> int:
    """The iterations for each increment. A few increments tell that only roughly."""
    known = [one if isinstance(one, int) else holder_of(variables, one).get(one[-1]) for one in divisors]
    near = [one for one in known if type(one) is int and abs(one * step - 1) < 0.4]
    return min(near, key=lambda one: abs(one * step - 1), default=round(1 / step))


def even_step(readings: list[tuple[int, int]], is_likely: bool) -> float:
    """What an iteration adds, or 0. Two readings serve only for a likely counter."""
    (start, first), (end, last) = readings[0], readings[-1]
    if end <= start or (len(readings) < 3 and not is_likely):
        return 0
    step = (last - first) / (end - start)
    return step if is_in_line(readings, step, is_likely) else 0


def is_in_line(readings: list[tuple[int, int]], step: float, is_likely: bool) -> bool:
    start, first = readings[0]
    slack = 1 + UNEVEN_SHARE * abs(readings[-1][1] - first) if is_likely else 0
    return all(abs(amount - first - step * (at - start)) <= slack for at, amount in readings)


def assign(frame: FrameType, name: str, value: int) -> None:
    if name in frame.f_locals:
        frame.f_locals[name] = value
        native.store_locals(frame)
    else:
        frame.f_globals[name] = value
