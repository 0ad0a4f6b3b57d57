"""Tells a fault of ours, which is dropped, from an exception that the job's signal handler has raised."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]


def raise_if_the_jobs(error: Exception) -> None:
    handlers = {getattr(_signal.getsignal(number), "__code__", None) for number in range(1, _signal.NSIG)}
    entry = error.__traceback__
    while entry:
        if any(code and code.co_name == entry.tb_frame.f_code.co_name for code in handlers):
            raise error
        entry = entry.tb_next
