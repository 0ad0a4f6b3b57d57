"""Tells a fault of ours, which is dropped, from an exception that the job's signal handler has raised."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]


def place_of(handler: object) -> tuple[str, int] | None:
    """That of its first frame. It may be a `partial`, or any object that can be called."""
    while type(handler).__name__ == "partial":
        handler = getattr(handler, "func", None)
    code = getattr(handler, "__code__", None) or getattr(type(handler).__call__, "__code__", None)
    return code and (code.co_filename, code.co_firstlineno)


def raise_if_the_jobs(error: Exception) -> None:
    handlers = [_signal.getsignal(number) for number in range(1, _signal.NSIG)]
    places = {place_of(handler) for handler in handlers if callable(handler)}
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if (code.co_filename, code.co_firstlineno) in places:
            raise error
        entry = entry.tb_next
