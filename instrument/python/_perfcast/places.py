"""Chooses the statements that are timed besides loops."""

from __future__ import annotations

import _ast as ast

from . import native
from .syntax import within
from .tables import STATEMENT, Tables

# Calls that are timed wherever they stand. Any call is at the top of a script.
SAVING = ("save", "checkpoint", "dump", "to_csv", "to_parquet", "to_pickle", "imwrite")
TIMED = (*SAVING, "load", "read_", "evaluate", "validat", "fit")


def is_timed(callee: str) -> bool:
    parts = (callee, callee.lstrip("_"), callee.rpartition("_")[2])
    return callee not in ("loads", "dumps") and any(part.startswith(TIMED) for part in parts)


def timed(tables: Tables, words: str, statements: list[ast.stmt]) -> ast.stmt:
    node = tables.place(words, statements[0].lineno)
    return within(tables.bind(lambda file: native.add_spot(file, None, 0, node, 0, 0, STATEMENT)), statements)


def is_import(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, (ast.Import, ast.ImportFrom))
        and getattr(statement, "module", "") != "__future__"
    )


def time_imports(tables: Tables, body: list[ast.stmt]) -> None:
    end = len(body)
    for start in reversed(range(len(body))):
        if not is_import(body[start]):
            end = start
        elif start == 0 or not is_import(body[start - 1]):
            body[start:end] = [timed(tables, "imports", body[start:end])]
