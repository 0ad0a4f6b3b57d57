"""Does for Python what the pass does for C: it rewrites the user's loops as their files are loaded.

It lives in the user's job, in any CPython from 3.9 on. So it imports only modules that are built in or
frozen, for which no file of the user's can stand in, and a fault of its own leaves the code as it was.
"""

from __future__ import annotations

import _frozen_importlib_external as external
import _imp
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

__all__ = ["on_code_read", "prepare_script"]

LARGEST_FILE_BYTES = 1 << 20
REGULAR_FILE = 0o100000
LIBRARY_FOLDERS = tuple(
    f"{prefix}/{folder}/"
    for prefix in {sys.prefix, sys.base_prefix, "/usr"}
    for folder in ("bin", "sbin", "lib", "lib64", "libexec", "share")
)
OWN_PACKAGES = posix.environ.get(b"PERFCAST_PYTHON", b"").decode(errors="replace").replace(",", " ").split()
SIGNS_OF_LOOPS = (b"for ", b"while", b"%", b"__len__")

# It is loaded for the first file that needs it, and then kept, as a job may reset sys.modules.
instrument: Callable[..., CodeType] | None = None


def is_users(path: str, module: str) -> bool:
    is_installed = path.startswith(LIBRARY_FOLDERS) or "/site-packages/" in path or "/dist-packages/" in path
    return not is_installed or module.partition(".")[0] in OWN_PACKAGES


def read_source(path: str) -> bytes | None:
    """Reading a pipe would leave Python nothing."""
    status = posix.stat(path)
    if status.st_mode & 0o170000 != REGULAR_FILE or status.st_size > LARGEST_FILE_BYTES:
        return None
    file = posix.open(path, posix.O_RDONLY)
    try:
        return posix.read(file, status.st_size)
    finally:
        posix.close(file)


def instrumented(code: CodeType, path: str, module: str, source: bytes | None = None) -> CodeType:
    global instrument
    try:
        framework = FRAMEWORKS.get(module)
        # A debugger or a meter of coverage is to see the code as it was written.
        if (framework is None and not is_users(path, module)) or sys.gettrace():
            return code
        source = source or read_source(path)
        if not source or not (module == "__main__" or any(sign in source for sign in SIGNS_OF_LOOPS)):
            return code
        if instrument is None:
            from . import loading

            instrument = loading.instrument
        return instrument(code, source, module == "__main__" or b"__main__" in source, framework)
    except Exception as error:
        raise_if_the_jobs(error)
        return code


def prepare_script(path: str) -> CodeType | None:
    """The code to run as __main__, or None to leave the script to Python."""
    source = read_source(path) if is_users(path, "__main__") and not sys.flags.inspect else None
    if not source:
        return None
    code = instrumented(compile(source, path, "exec", dont_inherit=True), path, "__main__", source)
    names = vars(sys.modules["__main__"])
    names.update(__file__=path, __cached__=None, __loader__=external.SourceFileLoader("__main__", path))
    return code


def unseen(function: Callable[..., Any]) -> Callable[..., Any]:
    """Python leaves the frames of importlib's file out of tracebacks and warnings."""
    function.__code__ = function.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    return function


def watch_imports() -> None:
    """The loader caches what it has compiled before it returns, and so never any rewritten code."""
    loader: Any = external.SourceFileLoader
    load = loader.get_code

    @unseen
    def get_code(self: external.SourceFileLoader, fullname: str) -> CodeType | None:
        code = load(self, fullname)
        if code is not None and (fullname or "").startswith("_perfcast."):
            # Tracers and profilers pass over such a file.
            _imp._fix_co_filename(code, f"<frozen {fullname}>")  # type: ignore[attr-defined]
            return code  # type: ignore[no-any-return]
        # Any other caller may store the code, or run it with other builtins.
        is_to_run = sys._getframe(1).f_code.co_name in ("exec_module", "_get_module_details")
        return (
            instrumented(code, self.path, fullname) if is_to_run and code and type(self) is loader else code
        )

    loader.get_code = get_code


def watch_spawned_script() -> None:
    """A child that multiprocessing has spawned loads its parent's script by path."""
    import runpy

    module: Any = runpy
    load = module._get_code_from_file

    def get_code_from_file(*arguments: str) -> object:
        found, path = load(*arguments), arguments[-1]
        if isinstance(found, tuple):  # before 3.12
            return instrumented(found[0], path, "__main__"), found[1]
        return instrumented(found, path, "__main__")

    module._get_code_from_file = get_code_from_file


watch_imports()

from .faults import raise_if_the_jobs  # noqa: E402
from .frameworks import FRAMEWORKS  # noqa: E402
from .originals import on_code_read  # noqa: E402

if sys.argv[-1] == "--multiprocessing-fork":
    watch_spawned_script()
