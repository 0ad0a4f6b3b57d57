"""What a loop needs only now and then: its length at its entry, and in a probe its jumps.

visit.cpp calls these straight from the loop's frame. They raise nothing but what a signal's handler does.
"""

from __future__ import annotations

import gc
import sys

from . import lengths, recording
from .counters import Counters
from .faults import raise_if_the_jobs
from .originals import restore
from .tables import FOR_LOOP, WHILE_LOOP, encoded, hash_of, outline_entry
from .traits import CANNOT_SKIP, FILLS_INDICES, UNCOUNTED_EXIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

    Entry = tuple[int, int, bool, bool, bool, object]

LONGEST_LOOP = 1 << 53


class Loop:
    def __init__(
        self, path: str, line: int, traits: int, trips_rule: str = "", callbacks_rule: str = ""
    ) -> None:
        self.path = path
        self.line = line
        self.traits = traits
        self.name = ""
        self.flags = 0
        self.form = FOR_LOOP
        self.is_alone = False  # in its function
        self.has_unlike_items = False  # as in `for phase in ("train", "val")`
        self._trips_rule = trips_rule
        self._callbacks_rule = callbacks_rule
        self._counters = Counters()
        self._generator = 0
        self._cap: int | None = None

    @property
    def key(self) -> int:
        return hash_of(encoded(f"{self.path}:{self.name}:{self.line}"))

    @property
    def is_while(self) -> bool:
        return self.form == WHILE_LOOP

    def outline_entry(self) -> bytes:
        return outline_entry("S", self.key, self.traits, self.line, self.name, self.path)

    def enter(self, iterable: object, iterator: object) -> Entry:
        """Its trips or -1, its flags, whether it may skip, may wait for items and learns its trips from the
        first, and the list whose length they are, if any.
        """
        try:
            self._counters.restart()
            recording.find_rank()
            if self._trips_rule:
                return self._enter_by_rule(sys._getframe(1))
            if self.is_while or self.has_unlike_items:
                return -1, self.flags, self.is_while, False, False, None
            source = lengths.Source(iterable, iterator)
            if source.is_concurrent:
                self._add_traits(CANNOT_SKIP)
            self._generator = source.generator
            length = self._cap if source.length is None else source.length
            trips = length if length is not None and length < LONGEST_LOOP else -1
            return (
                trips,
                self.flags,
                not source.is_concurrent,
                source.waits,
                trips < 0 and source.generator != 0,
                source.growable,
            )
        except Exception as error:
            raise_if_the_jobs(error)
            return -1, self.flags, False, True, False, None

    def retire(self) -> None:
        """It is entered too often to be followed. Later calls of its function may then run their own code."""
        if self.is_alone:
            for function in gc.get_referrers(sys._getframe(1).f_code):
                restore(function)

    def cap(self, stop: object) -> object:
        self._cap = stop if isinstance(stop, int) else None
        return stop

    def announced_trips(self) -> int:
        return lengths.announced(self._generator)

    def observe(self, position: int) -> None:
        try:
            if self._counters.observe(sys._getframe(1), position):
                self._add_traits(FILLS_INDICES)
        except Exception:
            self._counters = Counters()

    def jump(self, iterator: Iterator[object] | None, position: int, count: int) -> Iterator[object] | None:
        try:
            if not self._counters.advance(sys._getframe(1), position, count):
                self._add_traits(FILLS_INDICES)
            return None if iterator is None else lengths.advanced(iterator, position, count)
        except Exception:
            return iterator

    def _enter_by_rule(self, frame: FrameType) -> Entry:
        names = frame.f_locals
        try:
            trips = int(eval(self._trips_rule, {}, names))
            callbacks = eval(self._callbacks_rule or "()", {}, names)
        except Exception as error:
            raise_if_the_jobs(error)
            trips, callbacks = -1, ()
        finally:
            if isinstance(names, dict):
                names.clear()  # Before 3.13 it is a copy, which would keep the frame's tensors alive.
        may_stop = any("EarlyStopping" in kind.__name__ for one in callbacks for kind in type(one).__mro__)
        if may_stop:
            self._add_traits(UNCOUNTED_EXIT)
        is_known = 0 <= trips < LONGEST_LOOP
        return trips if is_known else -1, may_stop, is_known, not self.is_while, False, None

    def _add_traits(self, traits: int) -> None:
        if traits & ~self.traits:
            self.traits |= traits
            recording.add_outline(self.outline_entry())
