"""From a file's source to its rewritten code."""

from __future__ import annotations

import _ast as ast
import _warnings
import sys

from . import recording
from .originals import inner_codes, remember
from .rewriting import Rewriter
from .tables import Tables, hash_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from .frameworks import Framework

IGNORE_ALL = ("ignore", None, Warning, None, 0)


def compile_quietly(source: Any, path: str, flags: int = 0) -> Any:  # noqa: ANN401
    """Python has given this file's warnings already."""
    filters = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
    filters.insert(0, IGNORE_ALL)
    try:
        return compile(source, path, "exec", flags, dont_inherit=True)
    finally:
        filters.remove(IGNORE_ALL)


def bytecode_of(code: CodeType) -> bytes:
    return code.co_code + b"".join(map(bytecode_of, inner_codes(code)))


def instrument(code: CodeType, source: bytes, is_script: bool, framework: Framework | None) -> CodeType:
    path = code.co_filename
    tree = compile_quietly(source, path, ast.PyCF_ONLY_AST)
    tables = Tables(path, source)
    Rewriter(tables, framework).rewrite(tree, is_script)
    # The loader may have had other code, from a hook of the job's or a cache that is never checked.
    if not tables.is_used or compile_quietly(source, path) != code:
        return code
    rewritten: CodeType = compile_quietly(tree, path)
    remember(rewritten, code)
    recording.add(tables.finish(hash_of(bytecode_of(code))), tables.outline)
    return rewritten
