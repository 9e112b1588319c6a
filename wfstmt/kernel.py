"""The decorator that makes a function a compiled kernel."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

from wfstmt.errors import log

Returned = TypeVar("Returned")


def kernel(function: Callable[..., Returned]) -> Callable[..., Returned]:
    """Compile `function` on its first call, and keep the machine code on disk.

    Call a kernel with one set of types (see `wfstmt.arrays`): another dtype, layout or a read-only array
    compiles it again. Indices are not checked. The cache does not notice an edit to a callee in another
    file, so kernels that call each other share a file.
    """
    compile_with = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **compile_with)(function)
    except RuntimeError:  # No folder can be written, so every run compiles.
        return numba.njit(**compile_with)(function)


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, the first time that a process has to compile one of our kernels."""

    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("wfstmt."):
            self.given = True
            log.info("compiling kernels for this machine; later runs start at once")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
