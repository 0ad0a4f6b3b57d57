"""Reads and builds syntax trees. It stands in for the module `ast`, which is not built in."""

from __future__ import annotations

import _ast as ast

from .tables import TABLE_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeVar

    Node = TypeVar("Node", bound=ast.AST)


def words_in(text: str) -> set[str]:
    return set(text.split())


SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
# Calls that take no longer than the statements around them.
CHEAP_CALLS = words_in("""
    abs bool chr divmod enumerate float int isinstance len max min ord pow print range round str zip iter next
    add append get pop items keys values format info debug warning flush set_description set_postfix set_epoch
    time perf_counter monotonic add_scalar
""")


def children(node: ast.AST) -> Iterator[ast.AST]:
    for field in node._fields:
        value = getattr(node, field, None)
        if isinstance(value, list):
            yield from (item for item in value if isinstance(item, ast.AST))
        elif isinstance(value, ast.AST) and field != "ctx":
            yield value


def walk(roots: Iterable[ast.AST], stops: tuple[type, ...] = SCOPES) -> list[ast.AST]:
    """All nodes, but for those inside `stops`."""
    found = list(roots)
    for node in found:
        if not isinstance(node, stops):
            found.extend(children(node))  # noqa: B909
    return found


def blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    """Those of a compound statement, the body first."""
    parts = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    found = [getattr(part, field, None) for part in parts for field in ("body", "orelse", "finalbody")]
    return [block for block in found if block]


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`, of `a["c"]` and of `a.c()`; empty for any other expression."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Subscript):
        key = getattr(node.slice, "value", None) if isinstance(node.slice, ast.Constant) else None
        return key if isinstance(key, str) else ""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def root_name(node: ast.AST) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def stored_names(nodes: Iterable[ast.AST]) -> set[str]:
    return {last_name(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)} - {""}


def does_work(nodes: Iterable[ast.AST]) -> bool:
    """Whether they may take long: they have a loop, a call, or the marks of arithmetic on arrays."""
    return any(
        isinstance(node, (*LOOPS, ast.comprehension, ast.MatMult, ast.Slice))
        or (isinstance(node, ast.Call) and last_name(node) not in CHEAP_CALLS and root_name(node) != "math")
        for node in nodes
    )


def may_hide_work(statement: ast.stmt) -> bool:
    """An `if` around a call whose name is cheap for a container or a stream, as `index.add` need not be."""
    return isinstance(statement, ast.If) and any(
        isinstance(node, ast.Call)
        and last_name(node) in ("add", "get", "next", "flush")
        and root_name(node) != "sys"
        for node in walk(statement.body)
    )


def terms(condition: ast.expr) -> list[ast.expr]:
    """What `and`, `or` and `not` join."""
    if isinstance(condition, ast.BoolOp):
        return [term for value in condition.values for term in terms(value)]
    if isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
        return terms(condition.operand)
    return [condition]


def compares_numbers(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Compare)
        and len(node.ops) == 1
        and isinstance(node.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq))
        and not any(is_text(side) for side in (node.left, *node.comparators))
    )


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (
        isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))
    )


def at(place: ast.AST, node: Node) -> Node:
    for attribute in ("lineno", "col_offset", "end_lineno", "end_col_offset"):
        setattr(node, attribute, getattr(place, attribute))
    return node


def table_call(entry: int, place: ast.AST, *arguments: ast.expr) -> ast.expr:
    table = at(place, ast.Name(TABLE_NAME, ast.Load()))
    function = at(place, ast.Subscript(table, at(place, ast.Constant(entry)), ast.Load()))
    return at(place, ast.Call(function, list(arguments), []))


def within(entry: int, statements: list[ast.stmt]) -> ast.stmt:
    first = statements[0]
    context = table_call(entry, first, at(first, ast.Constant(None)))
    return at(first, ast.With([ast.withitem(context, None)], statements))
