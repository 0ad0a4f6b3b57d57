"""How many items a loop will get, through the wrappers that scripts use, and how to pass over some."""

from __future__ import annotations

import gc
import itertools
import sys

from .sizes import size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Generator: Any = type(_ for _ in ())
RANGES = (type(iter(range(0))), type(iter(range(1 << 70))))
SEQUENCES: tuple[type, ...] = (type(iter([])), type(iter(())))
ENDLESS = (itertools.count, itertools.cycle)
# Their work goes on in the background, whether or not the loop takes it.
CONCURRENT = ("multiprocessing", "concurrent", "joblib", "mpi4py", "ray", "dask", "distributed", "queue")
MOST_ITEMS_CONSUMED = 10_000_000

latest_announcement = (0, -1)  # a generator's code, by id, and its length


def owner_of(iterator: Any) -> Any:  # noqa: ANN401
    """The object whose `__iter__` has made this generator, or None."""
    if type(iterator) is not Generator or iterator.gi_code.co_name != "__iter__" or iterator.gi_frame is None:
        return None
    return iterator.gi_frame.f_locals.get("self")


def is_bar(owner: object) -> bool:
    return any(kind.__module__.startswith("tqdm.") for kind in type(owner).__mro__)


def is_builtin(iterator: object) -> bool:
    """Two of them ask a sequence of the user's for its length."""
    kind = type(iterator)
    return (
        kind.__module__ == "builtins"
        and kind.__name__ not in ("iterator", "reversed")
        and hasattr(iterator, "__length_hint__")
    )


class Source:
    """Where a loop's items come from."""

    def __init__(self, iterable: object, iterator: object) -> None:
        self.waits = False  # It runs code for each item.
        self.is_concurrent = False
        self.generator = 0  # the id of the code of one that may announce its length
        self.growable: object = None  # a list that gives its length, and that the loop may lengthen
        length = self._measure(iterator)
        if length is None and iterable is not iterator:
            length = size_of(iterable)
        self.length = None if length is None or length == float("inf") else int(length)

    def _measure(self, items: Any) -> float | None:  # noqa: ANN401
        kind = type(items)
        if kind is enumerate:
            return self._measure(items.__reduce__()[1][0])
        if kind is zip or kind is map:
            self.waits |= kind is map
            lengths = [self._measure(part) for part in items.__reduce__()[1][kind is map :]]
            self.generator = 0
            known = [length for length in lengths if length is not None]
            return min(known) if known and len(known) == len(lengths) else None
        if kind in ENDLESS:
            return float("inf")
        if kind is itertools.product:
            product = 1
            for pool in next(part for part in gc.get_referents(items) if type(part) is tuple):
                product *= len(pool)
            return product
        if kind is list:
            self.growable = items
        if kind is SEQUENCES[0]:
            self.growable = items.__reduce__()[1][0]
        if is_builtin(items):
            return int(items.__length_hint__())
        self.waits |= kind not in (range, list, tuple)
        module = (
            items.gi_frame.f_globals.get("__name__")
            if kind is Generator and items.gi_frame
            else kind.__module__
        )
        self.is_concurrent |= str(module).partition(".")[0] in CONCURRENT
        owner = owner_of(items)
        if is_bar(owner):
            self.waits = False
            length = self._measure(owner.iterable)
            return owner.total if length is None else length
        if kind is Generator:
            self.generator = id(items.gi_code)
        return size_of(items if owner is None else owner)


def announce(iterable: object) -> object:
    global latest_announcement
    length = size_of(iterable) if type(iterable) in (range, list, tuple) else None
    latest_announcement = id(sys._getframe(1).f_code), -1 if length is None else length
    return iterable


def announced(generator: int) -> int:
    global latest_announcement
    (code, length), latest_announcement = latest_announcement, (0, -1)
    return length if code == generator else -1


def advanced(iterator: Any, position: int, count: int) -> Any:  # noqa: ANN401
    """An iterator that is `count` items further. One whose items are dear stays where it is."""
    kind = type(iterator)
    if kind is enumerate:
        inner, index = iterator.__reduce__()[1]
        return enumerate(advanced(inner, position, count), index + count)
    if kind is zip:
        return zip(*(advanced(part, position, count) for part in iterator.__reduce__()[1]))
    if kind in RANGES or kind in SEQUENCES:
        _, (items,), *index = iterator.__reduce__()
        return iter(items[(index[0] or 0 if index else 0) + count :])
    owner = owner_of(iterator)
    if is_bar(owner):
        if type(owner.iterable) in (range, list, tuple):
            return iter(owner.iterable[position + count :])
        if type(owner.iterable) in (enumerate, zip):
            return advanced(owner.iterable, position, count)
    elif (is_builtin(iterator) or kind in (*ENDLESS, itertools.product)) and count <= MOST_ITEMS_CONSUMED:
        next(itertools.islice(iterator, count, count), None)
    return iterator
