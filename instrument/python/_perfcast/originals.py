"""Gives a function its own code back as soon as anything reads that code.

Numba, torch.compile, cloudpickle and dill all start from `function.__code__`, whose reading raises an audit
event. So none of them compiles or pickles a call of ours, and none needs a rule of its own.
"""

from __future__ import annotations

import atexit
import gc
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# They read only a function's flags and arguments, for decorators that leave it to run as it is.
HARMLESS_READERS = ("inspect", "typing")

# By the rewritten code's id, which holding that code keeps unique.
originals: dict[int, tuple[CodeType, CodeType]] = {}


def inner_codes(code: CodeType) -> list[CodeType]:
    inner = [constant for constant in code.co_consts if isinstance(constant, type(code))]
    return sorted(inner, key=lambda one: (one.co_firstlineno, one.co_name))


def remember(rewritten: CodeType, original: CodeType) -> None:
    """Raises ValueError where the two do not match, as when another tool has made the original."""
    ours, theirs = inner_codes(rewritten), inner_codes(original)
    if (rewritten.co_name, rewritten.co_freevars, len(ours)) != (
        original.co_name,
        original.co_freevars,
        len(theirs),
    ):
        raise ValueError(original.co_name)
    if not originals:
        atexit.register(restore_all)
    originals[id(rewritten)] = rewritten, original
    for index, inner in enumerate(ours):
        remember(inner, theirs[index])


def restore(function: object) -> None:
    if isinstance(function, type(restore)) and (pair := originals.get(id(function.__code__))):
        function.__code__ = pair[1]


def on_code_read(function: object) -> None:
    reader = sys._getframe().f_back
    if originals and not (reader and reader.f_globals.get("__name__") in HARMLESS_READERS):
        restore(function)


def restore_all() -> None:
    """A `__del__` may run after Python has reset its builtins, and our table with them."""
    files = {original.co_filename for _, original in originals.values()}
    kind = type(restore)
    for function in [one for one in gc.get_objects() if type(one) is kind]:
        if function.__globals__.get("__file__", "") in files or function.__module__ == "__main__":
            restore(function)
