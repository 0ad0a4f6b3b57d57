"""What a probe is told of a loop, as the bits of instrument/trace/skipping.h."""

from __future__ import annotations

import _ast as ast

from .places import SAVING
from .syntax import does_work, last_name

UNCOUNTED_EXIT = 1 << 3
WALKS_MEMORY = 1 << 5
FILLS_INDICES = 1 << 7
PRINTS = 1 << 10
CALLS_WORK = 1 << 11
CANNOT_SKIP = 1 << 12

WRITING = {"write", "writerow", "writerows", "writelines"}
LEARNING = {"backward", "step", "train", "fit", "apply_gradients", "train_step"}


def traits_of(loop: ast.For | ast.While, nodes: list[ast.AST]) -> int:
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    names = {last_name(call) for call in calls}
    traits = CALLS_WORK if does_work(nodes) else WALKS_MEMORY
    printed = (word.arg for call in calls if last_name(call) == "print" for word in call.keywords)
    if not names.isdisjoint(WRITING) or "file" in printed:
        traits |= PRINTS
    # A file for each item is data, which later code may count. A checkpoint for each epoch is not.
    saves = any(last_name(getattr(one, "value", one)).startswith(SAVING) for one in loop.body)
    is_training = any(name in LEARNING or "train" in name for name in names)
    has_epochs = any("epoch" in last_name(node) for node in nodes)
    return traits | (FILLS_INDICES if saves and not (is_training or has_epochs) else 0)
