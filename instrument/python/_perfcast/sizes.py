"""Asks an object for its length only where that changes nothing.

A `for` loop never asks, and a `__len__` that reads a file, counts or shuffles would change what it gets. So
each method and property that `__len__` may reach, by the names in its code, must be known to be harmless.
"""

from __future__ import annotations

import _ast as ast
import itertools
from time import monotonic

from .faults import raise_if_the_jobs
from .originals import inner_codes
from .syntax import SCOPES, last_name, walk, words_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

Function: Any = type(walk)
LOADER_LIBRARIES = words_in("torch torch_geometric accelerate keras lightning datasets tqdm collections")
PURE_CALLS = words_in(
    "len int float abs min max round divmod ceil floor isinstance size values __len__ super"
)
MOST_MEMBERS = 1000
FIRST_ITEMS = 16
CONTAINERS = (list, tuple, dict, set, range)

# Looking takes up to a millisecond, so a type whose loops are entered very often goes without a length.
FREE_SECONDS = 0.1
LARGEST_SHARE = 0.003
LOADED = monotonic()

spent: dict[str, float] = {}
# The user's methods and properties that only do arithmetic, by file and first line, with the attributes over
# which their comprehensions run.
mere_arithmetic: dict[tuple[str, int], set[str]] = {}


def size_of(items: Any) -> int | None:  # noqa: ANN401
    kind, now = type(items).__qualname__, monotonic()
    if type(items) not in CONTAINERS and spent.get(kind, 0) > FREE_SECONDS + LARGEST_SHARE * (now - LOADED):
        return None
    try:
        return len(items) if hasattr(type(items), "__len__") and has_harmless_length(items) else None
    except Exception as error:
        raise_if_the_jobs(error)
        return None
    finally:
        spent[kind] = spent.get(kind, 0) + monotonic() - now


def has_harmless_length(items: object) -> bool:
    # Each has the names of the code that reads it, by which that code may go on from there.
    members: list[tuple[object, str, set[str]]] = [(items, "__len__", set())]
    seen: set[tuple[int, str]] = set()
    for holder, name, names in members:
        if (id(holder), name) in seen:
            continue
        seen.add((id(holder), name))
        if len(seen) > MOST_MEMBERS:
            return False
        reached = [(part, names) for part in parts_of(stored(holder, name))]
        for function in definitions(type(holder), name):
            if not is_trusted(function, holder, is_first=len(seen) == 1):
                return False
            used = names_in(function.__code__)
            members.extend((holder, one, used) for one in used)  # noqa: B909
            reached += [(part, used) for one in used for part in parts_of(function.__globals__.get(one))]
        members.extend((part, one, used) for part, used in reached for one in ("__len__", *used))  # noqa: B909
    return True


def names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*map(names_in, inner_codes(code)))


def stored(holder: object, name: str) -> object:
    """An attribute that takes no code to read."""
    slot = next((vars(base)[name] for base in type(holder).__mro__ if name in vars(base)), None)
    try:
        if type(slot).__name__ == "member_descriptor":
            return object.__getattribute__(holder, name)
        return object.__getattribute__(holder, "__dict__").get(name)
    except AttributeError:
        return None


def parts_of(value: Any) -> list[object]:  # noqa: ANN401
    """It, or a container's items, but for a data set that is only indexed: a sampler asks that anyway."""
    parts = [value]
    if type(value) in (list, tuple, dict):
        parts = list(itertools.islice(value.values() if type(value) is dict else value, FIRST_ITEMS))
    return [
        part
        for kind, part in {type(part): part for part in parts}.items()
        if kind.__module__ != "builtins" and (hasattr(kind, "__iter__") or not hasattr(kind, "__getitem__"))
    ]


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


def is_trusted(function: Any, holder: object, is_first: bool) -> bool:  # noqa: ANN401
    """A loader's sampler may be of any installed package."""
    code = function.__code__
    if (iterated := mere_arithmetic.get((code.co_filename, code.co_firstlineno))) is not None:
        return all(type(stored(holder, name)) in CONTAINERS for name in iterated)
    return str(function.__module__).partition(".")[0] in LOADER_LIBRARIES or (
        not is_first and "-packages/" in code.co_filename
    )


def note_if_arithmetic(function: ast.FunctionDef | ast.AsyncFunctionDef, path: str) -> None:
    nodes = walk(function.body, stops=(*SCOPES, ast.Raise, ast.Assert))
    if not any(
        isinstance(node, (ast.For, ast.While, ast.With))
        or (isinstance(node, ast.Call) and not is_pure(node))
        or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
        for node in nodes
    ):
        sources = [node.iter for node in nodes if isinstance(node, ast.comprehension)]
        first_line = min(node.lineno for node in (function, *function.decorator_list))
        mere_arithmetic[path, first_line] = {attribute_in(source) for source in sources}


def is_pure(call: ast.Call) -> bool:
    if last_name(call) in ("sum", "min", "max") and len(call.args) == 1:
        return isinstance(call.args[0], (ast.GeneratorExp, ast.ListComp))
    return last_name(call) in PURE_CALLS


def attribute_in(source: ast.expr) -> str:
    """The `a` of `self.a` and of `self.a.values()`; else empty."""
    if isinstance(source, ast.Call) and isinstance(source.func, ast.Attribute):
        source = source.func.value
    return source.attr if isinstance(source, ast.Attribute) and isinstance(source.value, ast.Name) else ""
