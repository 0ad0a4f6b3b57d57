"""Asks an object for its length only where that changes nothing.

A `for` loop never asks, and a `__len__` that reads a file, counts or shuffles would change what it gets. So
each method and property that `__len__` may reach, by the names in its code, must be known to be harmless.
"""

from __future__ import annotations

from .counters import namespace_of
from .faults import raise_if_the_jobs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

Function: Any = type(namespace_of)
LOADER_LIBRARIES = (
    "torch",
    "torch_geometric",
    "accelerate",
    "keras",
    "lightning",
    "datasets",
    "tqdm",
    "collections",
)
MOST_MEMBERS = 500

mere_arithmetic: set[tuple[str, int]] = set()  # the user's methods and properties, by file and first line


def size_of(items: Any) -> int | None:  # noqa: ANN401
    try:
        return len(items) if hasattr(type(items), "__len__") and has_harmless_length(items) else None
    except Exception as error:
        raise_if_the_jobs(error)
        return None


def has_harmless_length(items: object) -> bool:
    members = [(items, "__len__")]
    seen: set[tuple[int, str]] = set()
    for holder, name in members:
        if (id(holder), name) in seen:
            continue
        seen.add((id(holder), name))
        for function in definitions(type(holder), name):
            if len(seen) > MOST_MEMBERS or not is_trusted(function, is_first=len(seen) == 1):
                return False
            members.extend(reached_by(function, holder))  # noqa: B909
    return True


def definitions(kind: type, name: str) -> Iterator[Any]:
    """The Python functions behind a method or a property, through `super()` and decorators."""
    for base in kind.__mro__:
        if (member := vars(base).get(name)) is None:
            continue
        for wrapper in ("fget", "func", "__func__"):
            member = getattr(member, wrapper, member) if hasattr(type(member), "__get__") else member
        if type(member).__name__ == "_lru_cache_wrapper":
            member = member.__wrapped__
        if type(member) is not Function:
            return
        yield member
        if "super" not in member.__code__.co_names:
            return


def is_trusted(function: Any, is_first: bool) -> bool:  # noqa: ANN401
    """A loader's sampler may be of any installed package."""
    code = function.__code__
    return (
        str(function.__module__).partition(".")[0] in LOADER_LIBRARIES
        or (code.co_filename, code.co_firstlineno) in mere_arithmetic
        or (not is_first and "-packages/" in code.co_filename)
    )


def reached_by(function: Any, holder: object) -> Iterator[tuple[object, str]]:  # noqa: ANN401
    names = function.__code__.co_names
    own = namespace_of(holder) or {}
    for name in names:
        yield holder, name
        value = own.get(name, function.__globals__.get(name))
        kind = type(value)
        # A sampler asks a data set that is only indexed in any case.
        if kind.__module__ != "builtins" and (hasattr(kind, "__iter__") or not hasattr(kind, "__getitem__")):
            yield from ((value, inner) for inner in ("__len__", *names))
