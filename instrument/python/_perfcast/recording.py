"""Decides whether this process leaves a trace, and as which rank."""

from __future__ import annotations

import _warnings
import posix
import sys

from . import native

unattached: list[native.File] = []
outline: list[bytes] = []
is_awake = False
is_ranked = False


def add(file: native.File, entries: list[bytes]) -> None:
    unattached.append(file)
    add_outline(b"".join(entries))
    wake()


def add_outline(text: bytes) -> None:
    outline.append(text)
    if is_awake:
        native.add_outline(text)


def wake() -> None:
    """The workers of a DataLoader or a Pool are daemons. A spawned child learns that late."""
    global is_awake
    processes = sys.modules.get("multiprocessing.process")
    process = getattr(processes, "_current_process", None)
    if getattr(process, "_inheriting", False):
        return
    if getattr(process, "daemon", False):
        native.fall_asleep(None)
        return
    if not is_awake:
        is_awake = True
        native.wake_up()
        native.add_outline(b"".join(outline))
    while unattached:
        native.attach(unattached.pop())


def hide_own_threads() -> None:
    """From 3.12 on, Python warns of a fork beside any thread. Ours hold no lock that a child needs."""
    threading = sys.modules.get("threading")
    if sys.version_info >= (3, 12) and is_awake and (threading is None or threading.active_count() == 1):
        text = f"This process (pid={posix.getpid()}) is multi-threaded, "
        text += "use of fork() may lead to deadlocks in the child."
        filters = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
        rule = ("ignore", text, DeprecationWarning, None, 0)
        if filters[:1] != [rule]:
            filters.insert(0, rule)


def find_rank() -> None:
    """Those of `mp.spawn` are known only to torch.distributed."""
    global is_ranked
    distributed = None if is_ranked else sys.modules.get("torch.distributed.distributed_c10d")
    if distributed and getattr(distributed, "is_initialized", bool)():
        is_ranked = True
        native.set_rank(distributed.get_rank(), distributed.get_world_size())


def sleep_in_child() -> None:
    global is_awake
    is_awake = False
    native.fall_asleep(wake)


native.fall_asleep(wake)
posix.register_at_fork(before=hide_own_threads, after_in_child=sleep_in_child)
