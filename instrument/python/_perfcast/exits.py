"""Finds what may end a loop besides its items."""

from __future__ import annotations

import _ast as ast

from .syntax import (
    LOOPS,
    SCOPES,
    blocks,
    compares_numbers,
    does_work,
    last_name,
    root_name,
    stored_names,
    terms,
    walk,
)


class Exits:
    """`comparisons` have sides that can be followed; `flags` counts the other conditions that may change."""

    def __init__(self, loop: ast.For | ast.While, nodes: list[ast.AST]) -> None:
        self.comparisons: list[ast.Compare] = []
        self.flags = 0
        self.jumps_out = False
        self._nodes = nodes
        self._stored = stored_names([*nodes, *walk([loop.target] if isinstance(loop, ast.For) else [])])
        self._called = {root_name(node) for node in nodes if isinstance(node, ast.Call)}
        if isinstance(loop, ast.While):
            self._take(loop.test)
        self._search(loop.body, None, breaks_leave=True)

    def changes(self, expression: ast.expr) -> bool:
        """An object's attribute may change in any of its methods."""
        return any(
            isinstance(node, ast.Call)
            or (
                isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) and last_name(node) in self._stored
            )
            or (isinstance(node, ast.Attribute) and root_name(node) in self._called)
            for node in walk([expression])
        )

    def _search(self, block: list[ast.stmt], condition: ast.expr | None, breaks_leave: bool) -> None:
        for statement in block:
            if isinstance(statement, ast.Return) or (isinstance(statement, ast.Break) and breaks_leave):
                self.jumps_out = True
                if condition is None:
                    self.flags += 1
                else:
                    self._take(condition)
            elif not isinstance(statement, SCOPES):
                own = statement.test if isinstance(statement, ast.If) else condition
                # What a handler does about a failure is no part of the plan.
                inner = blocks(statement)[: 1 if isinstance(statement, ast.Try) else None]
                for index, part in enumerate(inner):
                    self._search(
                        part, own, breaks_leave and not (isinstance(statement, LOOPS) and index == 0)
                    )
                self.jumps_out |= isinstance(statement, ast.Try)

    def _take(self, condition: ast.expr, follows_flags: bool = True) -> None:
        for term in terms(condition):
            if isinstance(term, ast.Compare) and compares_numbers(term):
                if self.changes(term) and not is_remainder(term.left) and term not in self.comparisons:
                    self.comparisons.append(term)
            elif follows_flags and (causes := self._causes(last_name(term))):
                for cause in causes:
                    self._take(cause, follows_flags=False)
            elif self.changes(term) or (not isinstance(term, ast.Constant) and not self.jumps_out):
                self.flags += 1

    def _causes(self, flag: str) -> list[ast.expr]:
        """The conditions that set it, as in `done = step >= n` and `if step >= n: done = True`."""

        def value_given(node: ast.AST) -> ast.expr | None:
            return node.value if isinstance(node, ast.Assign) and last_name(node.targets[0]) == flag else None

        causes = [
            value for node in self._nodes if isinstance(value := value_given(node), (ast.Compare, ast.BoolOp))
        ]
        return (
            [
                *causes,
                *(
                    node.test
                    for node in self._nodes
                    if isinstance(node, ast.If)
                    and any(isinstance(value_given(one), ast.Constant) for one in node.body)
                ),
            ]
            if flag
            else []
        )


def is_remainder(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Mod)
        and not isinstance(node.left, (ast.Constant, ast.JoinedStr))
    )


def find_resumption(loop: ast.For) -> int | None:
    """The index of a statement such as `if step < resumed_at: continue`, ahead of any work."""
    for index, statement in enumerate(loop.body):
        if isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Continue):
            order = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
            tests = [term for term in terms(statement.test) if isinstance(term, ast.Compare)]
            sides = [
                side
                for test in tests
                if isinstance(test.ops[0], order)
                for side in (test.left, *test.comparators)
            ]
            counters = stored_names(walk([loop.target, *loop.body[: index + 1]]))
            if any(last_name(side) in counters for side in sides) and does_work(walk(loop.body[index + 1 :])):
                return index
        if does_work(walk([statement])):
            break
    return None
