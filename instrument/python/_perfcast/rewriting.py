"""Chooses a file's loops and timed statements, and puts the calls of visit.h around them.

Every new node has the place of the one that it wraps, so tracebacks do not change.
"""

from __future__ import annotations

import _ast as ast

from . import native
from .exits import Exits, find_resumption
from .lengths import announce
from .loops import Loop
from .periods import find_totals, mark_tests, noted
from .places import is_timed, time_imports, timed
from .sizes import note_if_arithmetic
from .syntax import (
    at,
    blocks,
    does_work,
    last_name,
    may_hide_work,
    root_name,
    stored_names,
    table_call,
    walk,
    within,
    words_in,
)
from .tables import (
    BOUND,
    CURSOR,
    FOR_LOOP,
    LOOP_SITES,
    TIGHT_FOR,
    VALUE,
    WHILE_LOOP,
    WHOLE_FOR,
    Tables,
    encoded,
    hash_of,
    outline_entry,
)
from .traits import CALLS_WORK, FILLS_INDICES, UNCOUNTED_EXIT, traits_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .frameworks import Framework

# Another compiler takes these from their frames or their source: a module's `forward`, and those with such a
# decorator.
COMPILED_METHODS = {"forward", "backward", "call", "__del__"}
COMPILING_DECORATORS = words_in("""
    jit njit vectorize guvectorize stencil cfunc jitclass overload register_jitable
    script script_method export compile autotune heuristics function kernel func pmap
""")
MOST_EXITS = 3
PART_NAME = "__perfcast_part__"
READS_VARIABLES = {"locals", "vars", "dir", "eval", "exec", "f_locals"}


class Routine:
    """A function, or a file's top level."""

    def __init__(self, name: str, is_top_of_script: bool, is_suspended: bool = False) -> None:
        self.name = name
        self.is_top_of_script = is_top_of_script
        self.is_suspended = is_suspended  # Its loops would stay open while other code runs.
        self.may_gain_variable = False
        self.loops: list[Loop] = []
        self.outline: list[bytes] = []
        self.counters: list[set[str]] = []  # for each loop that is open
        self.is_tight = False  # in the innermost of them


class Rewriter:
    def __init__(self, tables: Tables, framework: Framework | None) -> None:
        self._tables = tables
        self._framework = framework
        self._may_skip = native.may_skip()

    def rewrite(self, tree: ast.Module, is_script: bool) -> None:
        if self._may_skip:
            find_totals(tree)
        routine = Routine("<module>", is_script and self._framework is None)
        self._rewrite_routine(tree.body, routine, self._tables.path, 1)
        if routine.is_top_of_script:
            time_imports(self._tables, tree.body)

    def _rewrite_routine(self, body: list[ast.stmt], routine: Routine, identity: str, line: int) -> None:
        self._rewrite_block(body, routine, is_certain=True)
        if routine.outline:
            self._tables.outline.append(
                outline_entry("F", hash_of(encoded(identity)), line, self._tables.path)
            )
            self._tables.outline += routine.outline

    def _rewrite_function(self, function: ast.FunctionDef | ast.AsyncFunctionDef, around: Routine) -> None:
        nodes = walk(function.body)
        yields = [node for node in nodes if isinstance(node, (ast.Yield, ast.YieldFrom))]
        note_if_arithmetic(function, self._tables.path)
        is_suspended = bool(yields) or isinstance(function, ast.AsyncFunctionDef)
        if len(yields) == 1 and self._framework is None:
            self._announce_length(function.body, yields[0])
        is_main = around.is_top_of_script and function.name == "main"
        routine = Routine(function.name, is_main, is_suspended)
        routine.may_gain_variable = READS_VARIABLES.isdisjoint(last_name(node) for node in nodes)
        self._rewrite_routine(function.body, routine, function.name, function.lineno)
        if len(routine.loops) == 1:
            routine.loops[0].is_alone = True

    def _rewrite_block(self, block: list[ast.stmt], routine: Routine, is_certain: bool) -> None:
        for index, statement in enumerate(block):
            if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                self._rewrite_definition(statement, routine)
                continue
            if self._may_skip and (not routine.is_tight or may_hide_work(statement)):
                counters = set().union(*routine.counters) if routine.counters else None
                mark_tests(self._tables, statement, routine.name, counters)
            if isinstance(statement, (ast.For, ast.While)):
                block[index] = self._rewrite_loop(statement, routine, is_certain)
            elif inner := blocks(statement):
                is_sure = isinstance(statement, (ast.With, ast.Try)) or is_main_guard(statement)
                for part in inner:
                    self._rewrite_block(part, routine, is_certain and is_sure and part is inner[0])
                is_certain = is_certain and not any(
                    isinstance(one, ast.Return) for one in statements_in([statement])
                )
            elif self._framework is None:
                block[index] = self._rewrite_simple(statement, routine, is_certain)

    def _rewrite_definition(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, around: Routine
    ) -> None:
        decorators = {last_name(part) for part in walk(node.decorator_list)}
        if node.name in COMPILED_METHODS or not decorators.isdisjoint(COMPILING_DECORATORS):
            return
        if not isinstance(node, ast.ClassDef):
            self._rewrite_function(node, around)
            return
        # A class's own statements run in a namespace that its metaclass may watch.
        for member in node.body:
            if isinstance(member, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                self._rewrite_definition(member, Routine(node.name, is_top_of_script=False))

    def _rewrite_simple(self, statement: ast.stmt, routine: Routine, is_certain: bool) -> ast.stmt:
        value = getattr(statement, "value", None)
        if routine.is_suspended or not isinstance(value, ast.expr):
            return statement
        if isinstance(value, ast.ListComp):
            self._rewrite_comprehension(value, routine, is_certain)
        if not isinstance(value, ast.Call):
            return statement
        callee = last_name(value)
        if isinstance(value.func, ast.Name) or last_name(getattr(value.func, "value", value)) == "self":
            routine.outline.append(
                outline_entry("C", len(routine.counters), is_certain, 0, hash_of(encoded(callee)))
            )
        is_at_top = routine.is_top_of_script and not routine.counters and does_work([value])
        if not isinstance(statement, (ast.Expr, ast.Assign)) or not (is_at_top or is_timed(callee)):
            return statement
        return timed(self._tables, f"{self._tables.words(value.func)}()", [statement])

    def _announce_length(self, body: list[ast.stmt], only_yield: ast.AST) -> None:
        """A generator that yields once for each item of a loop tells whoever reads it how many to expect."""
        for loop in body:
            if isinstance(loop, ast.For) and any(
                getattr(one, "value", None) is only_yield for one in loop.body
            ):
                leaves = (ast.Break, ast.Continue, ast.Return)
                if isinstance(only_yield, ast.Yield) and not any(
                    isinstance(one, leaves) for one in walk(loop.body)
                ):
                    loop.iter = table_call(self._tables.bind(lambda _: (announce,)), loop.iter, loop.iter)

    def _rewrite_comprehension(self, node: ast.ListComp, routine: Routine, is_certain: bool) -> None:
        first = node.generators[0]
        if not first.is_async and does_work(walk([node.elt])) and not routine.counters:
            loop = Loop(self._tables.path, node.lineno, CALLS_WORK | FILLS_INDICES)
            words = f"for({self._tables.words(first.target, first.iter)})"
            first.iter = table_call(self._add(loop, words, routine, is_certain)[0], first.iter, first.iter)

    def _rewrite_loop(self, node: ast.For | ast.While, routine: Routine, is_certain: bool) -> ast.stmt:
        tables = self._tables
        is_for = isinstance(node, ast.For)
        words = (
            f"for({tables.words(node.target, node.iter)})"
            if isinstance(node, ast.For)
            else f"while({tables.words(node.test)})"
        )
        known = [
            rule
            for (function, start), rule in (self._framework or {}).items()
            if function == routine.name and words.startswith(start)
        ]
        nodes = walk(node.body) if self._framework is None or known else []
        is_tight = not does_work(nodes if is_for else [*nodes, *walk([getattr(node, "test", node)])])
        # Following a tight `while`, or each entry of a tight inner loop, would show in its time.
        is_followed = (
            bool(nodes) and not routine.is_suspended and (not is_tight or (is_for and not routine.counters))
        )
        rewritten: ast.stmt = node
        if is_followed:
            rewritten = self._follow(node, nodes, words, routine, is_certain, known[0] if known else ("", ""))
        was_tight, routine.is_tight = routine.is_tight, is_tight and bool(nodes)
        if is_followed:
            routine.counters.append(stored_names(walk([node.target])) if isinstance(node, ast.For) else set())
        self._rewrite_block(node.body, routine, is_certain and is_followed)
        if is_followed:
            routine.counters.pop()
        routine.is_tight = was_tight
        self._rewrite_block(node.orelse, routine, is_certain=False)
        return rewritten

    def _follow(
        self,
        node: ast.For | ast.While,
        nodes: list[ast.AST],
        words: str,
        routine: Routine,
        is_certain: bool,
        rule: tuple[str, str],
    ) -> ast.stmt:
        exits = Exits(node, nodes)
        is_for = isinstance(node, ast.For)
        followed = exits.comparisons[: MOST_EXITS - is_for] if does_work(nodes) and not rule[0] else []
        loop = Loop(self._tables.path, node.lineno, traits_of(node, nodes), *rule)
        loop.flags = exits.flags + len(exits.comparisons) - len(followed)
        loop.form = WHILE_LOOP if not is_for else FOR_LOOP if exits.jumps_out else WHOLE_FOR
        loop.has_unlike_items = isinstance(getattr(node, "iter", None), (ast.List, ast.Tuple))
        if not rule[0] and (followed or loop.flags or not is_for):
            loop.traits |= UNCOUNTED_EXIT
        entry, site = self._add(loop, words, routine, is_certain)
        for number, comparison in enumerate(followed, start=1 + is_for):
            self._note_sides(comparison, loop, site, number, is_left_cursor=exits.changes(comparison.left))
        if isinstance(node, ast.For):
            if loop.form == WHOLE_FOR and routine.may_gain_variable and is_tight_range(node, nodes):
                loop.form = TIGHT_FOR
                parts, node.iter = (
                    table_call(entry, node.iter, node.iter),
                    at(node.iter, ast.Name(PART_NAME, ast.Load())),
                )
                return at(node, ast.For(at(node.target, ast.Name(PART_NAME, ast.Store())), parts, [node], []))
            self._note_slice(node.iter, loop)
            node.iter = table_call(entry, node.iter, node.iter)
            if (index := find_resumption(node)) is not None:
                test = node.body[index]
                node.body.insert(index + 1, at(test, ast.Expr(table_call(entry + 1, test))))
            return node
        node.test = at(node.test, ast.BoolOp(ast.And(), [node.test, table_call(entry + 1, node.test)]))
        return within(entry, [node])

    def _note_slice(self, items: ast.expr, loop: Loop) -> None:
        """Once it is made, an `islice` does not tell its length."""
        while isinstance(items, ast.Call) and items.args and last_name(items) in ("enumerate", "tqdm"):
            items = items.args[0]
        if isinstance(items, ast.Call) and last_name(items) == "islice" and len(items.args) == 2:
            stop = items.args[1]
            if not isinstance(stop, ast.Starred):
                items.args[1] = table_call(self._tables.bind(lambda _: (loop.cap,)), stop, stop)

    def _add(self, loop: Loop, words: str, routine: Routine, is_certain: bool) -> tuple[int, int]:
        """Returns its first entry in the table, and its first site."""
        tables = self._tables
        loop.name = tables.name(routine.name, words)
        site = tables.loop_sites(loop.name, loop.line)
        nodes = tables.node(loop.name, loop.line), tables.place("waiting for data", loop.line)
        if loop.traits & CALLS_WORK or " in range(" in words:
            routine.outline.append(outline_entry("L", len(routine.counters), is_certain, 0, loop.line))
        tables.outline.append(loop.outline_entry())
        routine.loops.append(loop)
        entry = tables.bind(
            lambda file: native.add_spot(file, loop, site, *nodes, loop.key, loop.form),
            2,
        )
        return entry, site

    def _note_sides(
        self, test: ast.Compare, loop: Loop, site: int, number: int, is_left_cursor: bool
    ) -> None:
        endings = [ending for ending, _, _ in LOOP_SITES]
        sides = [
            site + endings.index(ending)
            if ending in endings
            else self._tables.site(loop.name + ending, loop.line, VALUE, role)
            for ending, role in ((f".cursor{number}", CURSOR), (f".bound{number}", BOUND))
        ]
        left, right = sides if is_left_cursor else reversed(sides)
        test.left = noted(self._tables, left, test.left)
        test.comparators[0] = noted(self._tables, right, test.comparators[0])


def statements_in(block: list[ast.stmt]) -> list[ast.stmt]:
    """Of one routine, at any depth."""
    found = list(block)
    for statement in found:
        if not isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            found.extend(inner for part in blocks(statement) for inner in part)  # noqa: B909
    return found


def is_tight_range(loop: ast.For, nodes: list[ast.AST]) -> bool:
    return last_name(loop.iter) == "range" and not loop.orelse and not does_work(nodes)


def is_main_guard(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.If) and root_name(getattr(statement.test, "left", statement)) == "__name__"
    )
