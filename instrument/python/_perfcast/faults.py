"""Tells a fault of ours, which is dropped, from an exception that the job's signal handler has raised."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]


def name_of(handler: object) -> str:
    """That of its first frame. It may be a `partial`, or any object that can be called."""
    while type(handler).__name__ == "partial":
        handler = getattr(handler, "func", None)
    code = getattr(handler, "__code__", None)
    return (
        str(code.co_name)
        if code
        else "__call__"
        if callable(handler) and hasattr(handler, "__dict__")
        else ""
    )


def raise_if_the_jobs(error: Exception) -> None:
    handlers = {name_of(_signal.getsignal(number)) for number in range(1, _signal.NSIG)}
    entry = error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_name in handlers:
            raise error
        entry = entry.tb_next
