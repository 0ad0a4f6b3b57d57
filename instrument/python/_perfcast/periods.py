"""Marks the tests that set off rare work, as `step % interval == 0` and `step == warm_up` do.

Only a probe that may skip needs them.
"""

from __future__ import annotations

import _ast as ast

from . import native
from .counters import divisors, resets, totals
from .exits import is_remainder
from .syntax import at, compares_numbers, does_work, is_text, last_name, stored_names, table_call, terms, walk
from .tables import HIDDEN, VALUE, Tables

# Work that comes so often is in every sample, unless it is the loop's own.
LARGEST_SMALL_DIVISOR = 8

# The calls that read one, and the variables that are set from those.
clocks = {"time", "perf_counter", "monotonic", "now", "default_timer"}


def find_totals(tree: ast.AST) -> None:
    """One that is reset when it is large enough, as in `if since_save == 1000`, must not be advanced."""
    for node in walk([tree], stops=()):
        if isinstance(node, ast.Assign) and any(
            isinstance(one, ast.Call) and last_name(one) in clocks for one in walk([node.value])
        ):
            clocks.add(last_name(node.targets[0]) or "now")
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
    if isinstance(statement, ast.Try):
        mark_exhaustion(tables, statement, function)
    condition = statement.test if isinstance(statement, ast.If) else getattr(statement, "value", None)
    if not isinstance(condition, ast.expr):
        return
    for term in terms(condition):
        division = term.left if isinstance(term, ast.Compare) and compares_numbers(term) else term
        if isinstance(division, ast.BinOp) and is_remainder(division):
            if division is not term or isinstance(statement, ast.If):
                mark_remainder(tables, term, division, function, counters is not None)
        elif isinstance(statement, ast.If) and isinstance(term, ast.Compare):
            if is_unforeseeable(term, counters) and has_rare_work(statement.body):
                name = tables.name(function, f"{tables.words(term)}?")
                statement.test = counted(tables, name + ".tried", statement.test)
                count_entry(tables, name + ".taken", statement.body)
                return
            if compares_numbers(term) and is_trigger(term, statement, counters):
                mark_trigger(tables, term, function)


def mark_remainder(
    tables: Tables, test: ast.expr, division: ast.BinOp, function: str, is_in_loop: bool
) -> None:
    divisor = division.right.value if isinstance(division.right, ast.Constant) else path_of(division.right)
    if isinstance(divisor, int) and divisor <= LARGEST_SMALL_DIVISOR and not is_in_loop:
        return
    if isinstance(divisor, (int, tuple)):
        divisors.add(divisor)
    name = tables.name(function, f"{tables.words(test)}?")
    site = tables.site(name + ".dividend", test.lineno, VALUE, HIDDEN)
    tables.site(name + ".divisor", test.lineno, VALUE, HIDDEN)
    entry = tables.bind(lambda file: native.add_remainder(file, site), 3)
    division.left = table_call(entry, division.left, division.left)
    division.right = table_call(entry + 1, division.right, division.right)
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.Eq, ast.NotEq)):
        test.comparators[0] = table_call(entry + 2, test.comparators[0], test.comparators[0])


def path_of(node: ast.expr) -> tuple[str, ...]:
    around = path_of(node.value) if isinstance(node, (ast.Attribute, ast.Subscript)) else ()
    return (*around, last_name(node))


def is_unforeseeable(test: ast.Compare, counters: set[str] | None) -> bool:
    """It asks a clock, or whether a counter is among some numbers."""
    if isinstance(test.ops[0], ast.In):
        return not {last_name(node) for node in walk([test.left])}.isdisjoint(
            totals | (counters or set())
        ) and not any(is_text(node) for node in walk(test.comparators))
    return compares_numbers(test) and any(
        last_name(node) in clocks - {"time"} or (isinstance(node, ast.Call) and last_name(node) == "time")
        for node in walk([test])
    )


def has_rare_work(block: list[ast.stmt]) -> bool:
    return does_work(walk(block)) and not isinstance(block[-1], (ast.Break, ast.Return, ast.Raise))


def counted(tables: Tables, name: str, value: ast.expr) -> ast.expr:
    site = tables.site(name, value.lineno, VALUE, HIDDEN)
    return table_call(tables.bind(lambda file: (native.add_count(file, site),)), value, value)


def count_entry(tables: Tables, name: str, block: list[ast.stmt]) -> None:
    first = block[0]
    block.insert(0, at(first, ast.Expr(counted(tables, name, at(first, ast.Constant(None))))))


def mark_exhaustion(tables: Tables, statement: ast.Try, function: str) -> None:
    """Work at the end of an iterator that the loop reads with `next`."""
    for handler in statement.handlers:
        if handler.type and last_name(handler.type) == "StopIteration" and has_rare_work(handler.body):
            name = tables.name(function, "except StopIteration?")
            count_entry(tables, name + ".tried", statement.body)
            count_entry(tables, name + ".taken", handler.body)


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


def mark_trigger(tables: Tables, test: ast.Compare, function: str) -> None:
    name = tables.name(function, f"{tables.words(test)}?")
    test.left = noted(tables, tables.site(name + ".left", test.lineno, VALUE, HIDDEN), test.left)
    right = tables.site(name + ".right", test.lineno, VALUE, HIDDEN)
    test.comparators[0] = noted(tables, right, test.comparators[0])


def noted(tables: Tables, site: int, value: ast.expr) -> ast.expr:
    return table_call(tables.note(site), value, value)
