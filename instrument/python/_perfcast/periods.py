"""Marks the tests that set off rare work, as `step % interval == 0` and `step == warm_up` do.

Only a probe that may skip needs them.
"""

from __future__ import annotations

import _ast as ast

from .counters import resets, totals
from .exits import is_remainder
from .syntax import compares_numbers, does_work, last_name, stored_names, table_call, terms, walk
from .tables import HIDDEN, VALUE, Tables

# Work that comes so often is in every sample, unless it is the loop's own.
LARGEST_SMALL_DIVISOR = 8


def find_totals(tree: ast.AST) -> None:
    """One that is reset when it is large enough, as in `if since_save == 1000`, must not be advanced."""
    for node in walk([tree], stops=()):
        if isinstance(node, ast.AugAssign) and isinstance(node.op, (ast.Add, ast.Sub)):
            totals.add(last_name(node.target))
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.BinOp):
            totals.update({last_name(node.targets[0])} & {last_name(node.value.left)})
        elif isinstance(node, ast.If):
            compared = [term for term in terms(node.test) if compares_numbers(term)]
            resets.update(zeroed(node.body) & {last_name(one) for one in walk(compared)})
        elif isinstance(node, ast.FunctionDef) and any(
            word in node.name for word in ("save", "flush", "checkpoint")
        ):
            resets.update(zeroed(node.body))
    totals.discard("")


def zeroed(block: list[ast.stmt]) -> set[str]:
    constant = [
        node for node in walk(block) if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    ]
    return stored_names(walk(constant))


def mark_tests(tables: Tables, statement: ast.stmt, function: str, counters: set[str] | None) -> None:
    """`counters` are the targets of the loops around it, and None where there is no loop."""
    condition = statement.test if isinstance(statement, ast.If) else getattr(statement, "value", None)
    if not isinstance(condition, ast.expr):
        return
    for term in terms(condition):
        is_comparison = compares_numbers(term)
        if (
            is_comparison
            and is_remainder(getattr(term, "left", term))
            or isinstance(statement, ast.If)
            and is_remainder(term)
        ):
            mark_remainder(tables, term, function, counters is not None)
        elif isinstance(statement, ast.If) and is_comparison and is_trigger(term, statement, counters):
            mark_trigger(tables, term, function)


def mark_remainder(tables: Tables, test: ast.expr, function: str, is_in_loop: bool) -> None:
    division = test.left if isinstance(test, ast.Compare) else test
    if not isinstance(division, ast.BinOp):
        return
    divisor = getattr(division.right, "value", None) if isinstance(division.right, ast.Constant) else None
    if isinstance(divisor, int) and divisor <= LARGEST_SMALL_DIVISOR and not is_in_loop:
        return
    name = tables.name(function, f"{tables.words(test)}?")
    dividend = tables.site(name + ".dividend", test.lineno, VALUE, HIDDEN)
    division.left = noted(tables, dividend, division.left)
    division.right = noted(tables, tables.site(name + ".divisor", test.lineno, VALUE, HIDDEN), division.right)
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.Eq, ast.NotEq)):
        test.comparators[0] = noted(tables, dividend, test.comparators[0], subtracts=True)


def is_trigger(test: ast.expr, statement: ast.If, counters: set[str] | None) -> bool:
    """Outside a loop, only an attribute outlives the call."""
    nodes = walk([test])
    names = {last_name(node) for node in nodes if counters is not None or isinstance(node, ast.Attribute)}
    if any(isinstance(node, ast.Call) and last_name(node) != "len" for node in nodes):
        return False
    branches = walk([*statement.body, *statement.orelse])
    return (
        not names.isdisjoint(totals | (counters or set()))
        and not isinstance(statement.body[-1], (ast.Break, ast.Raise))
        and (
            does_work(branches)
            or isinstance(statement.body[-1], (ast.Continue, ast.Return))
            or bool(zeroed(statement.body))
        )
    )


def mark_trigger(tables: Tables, test: ast.expr, function: str) -> None:
    if isinstance(test, ast.Compare):
        name = tables.name(function, f"{tables.words(test)}?")
        test.left = noted(tables, tables.site(name + ".left", test.lineno, VALUE, HIDDEN), test.left)
        right = tables.site(name + ".right", test.lineno, VALUE, HIDDEN)
        test.comparators[0] = noted(tables, right, test.comparators[0])


def noted(tables: Tables, site: int, value: ast.expr, subtracts: bool = False) -> ast.expr:
    return table_call(tables.note(site, subtracts), value, value)
