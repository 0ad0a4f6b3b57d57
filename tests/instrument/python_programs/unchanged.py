"""Prints what must be the same with Perfcast and without, and then dies of an exception."""
from __future__ import annotations

import atexit
import builtins
import functools
import gc
import inspect
import marshal
import os
import pickle
import sys
import threading
import traceback
import warnings
import weakref

import helper

print(sorted(globals()), __file__, __doc__, type(__loader__).__name__, sys.argv, sys.path[0], sys._getframe().f_back)
print(getattr(builtins, "customised", None), os.environ.get("PYTHONPATH"))


def control(limit):
    seen = []
    for index in range(limit):
        if index < 2:
            continue
        seen.append(repr(index))
        if index > 5:
            break
    else:
        seen.append("whole")
    while limit > 0:
        limit -= len(repr(limit))
        if limit == 7:
            break
    else:
        seen.append("run down")
    return seen, sorted(locals())


def depth(level):
    total = 1
    for _ in range(level):
        total += depth(level - 1)
    return total


def numbers(count):
    for index in range(count):
        yield index


class Once:
    """It tells when it is asked for an iterator, and has no length."""

    def __iter__(self):
        print("iter")
        return iter("ab")


class Lines:
    """Asking for its length uses it up."""

    def __iter__(self):
        self.left = ["a", "b"]
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        return self.left.pop()

    def __len__(self):
        return sum(1 for _ in self)


class Wrapped:
    def __init__(self):
        self.lines = Lines()

    def __iter__(self):
        return iter(self.lines)

    def __len__(self):
        return len(self.lines)


class Nested:
    __slots__ = ("data",)

    def __init__(self):
        self.data = {"train": Wrapped()}

    def __iter__(self):
        self.data["train"].lines = lines = iter(Lines())
        return (line for line in iter(lambda: next(lines, None), None))

    def __len__(self):
        return len(self.data["train"].lines)


class Cached(Lines):
    __len__ = functools.lru_cache(Lines.__len__)


class Counted(Lines):
    @functools.cached_property
    def count(self):
        return sum(1 for _ in self)

    def __len__(self):
        return self.count


class Derived(Lines):
    def __len__(self):
        return super().__len__() + 1


def below(level):
    if level:
        yield deepest(level - 1)


def deepest(level):
    for found in below(level):
        return found + len(repr(0))
    return 0


def save():
    print("saved")


def session():
    try:
        yield
    finally:
        save()


class Noisy:
    def __del__(self):
        for word in ("gone", "at exit"):
            say(word)


def say(word):
    for _ in range(1):
        print(word)


def report(action):
    try:
        action()
    except Exception:
        print(traceback.format_exc())


def not_iterable():
    for item in len("abc"):
        repr(item)


def not_comparable():
    while repr(1) < 5:
        repr(2)


def failing_items():
    for item in map(int, ["1", "x"]):
        repr(item)


def is_freed():
    items = Once()
    watcher = weakref.ref(items)
    for item in (items, (items := None))[0]:
        print(item, repr(watcher()))


def by_value(count):
    for index in range(count):
        count += len(repr(index))
    return count


print(control(4), control(9), depth(5), [repr(index) for index in numbers(3)], helper.total(10))
for step, value in enumerate(numbers(3)):
    print(step, repr(value), "%d" % step == "1")
for action in (not_iterable, not_comparable, failing_items, lambda: __import__("broken"), lambda: __import__("raising")):
    report(action)
is_freed()
for kind in (Lines, Wrapped, Nested, Cached, Counted, Derived):
    for line in kind():
        print(repr(line))
sys.setrecursionlimit(100_000)
print(deepest(6000 if sys.version_info >= (3, 12) else 300))
suspended = session()
next(suspended)
print(inspect.signature(control), inspect.getsource(depth), pickle.loads(pickle.dumps(depth)) is depth)
print(marshal.loads(marshal.dumps(by_value.__code__)).co_names, flush=True)
if os.fork() == 0:
    print(control(9), flush=True)
    os._exit(0)
os.wait()
# After the fork, which would warn if the thread still lingered.
worker = threading.Thread(target=lambda: print(control(9)))
worker.start()
worker.join()
atexit.register(getattr, control, "__code__")
print(1 is 1)
warnings.warn("from the top")
gc.collect()
noisy = Noisy()
noisy.cycle = noisy
for index in range(3):
    helper.total(1 // (2 - index))
