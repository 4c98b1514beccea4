"""How kernels are compiled and cached.

Compiled code allocates nothing: Python hands it its scratch arrays. That lets numba drop reference
counting, which would otherwise cost more than a small alignment.
"""

import hashlib
import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import platformdirs
from filelock import FileLock

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: results must be the same bit for bit on every CPU.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_log = logging.getLogger(__name__)


def step(function: Function) -> Function:
    """A compiled function that only other compiled code calls."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A step that is small or hot enough to be merged into its callers."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """A compiled function that Python calls, always with the same types. It releases the GIL."""
    return cast(Function, update_wrapper(_Kernel(function), function))


def cpu_features() -> str:
    """The instruction sets that numba compiles for, in LLVM's spelling."""
    if numba.config.CPU_FEATURES is not None:
        return str(numba.config.CPU_FEATURES)
    return str(llvmlite.binding.get_host_cpu_features().flatten())


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            self._compiled = self._load(tuple(map(numba.typeof, arguments)))
        return self._compiled(*arguments)

    def _load(self, signature: tuple[Any, ...]) -> Callable[..., Any]:
        """One process compiles while the others wait, and then read its result."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            dispatcher = numba.njit(nogil=True, **_OPTIONS)(self._function)
            users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._folder)
            try:
                dispatcher.enable_caching()
            finally:
                numba.config.CACHE_DIR = users_folder
            if not any(self._folder.rglob("*.nbc")):
                _announce_compilation()
            dispatcher.compile(signature)
        return cast(Callable[..., Any], dispatcher)

    @cached_property
    def _folder(self) -> Path:
        """numba's own key misses edits to callees in other files, so ours covers every import."""
        machine = sys.version, numba.__version__, numba.config.CPU_NAME, cpu_features()
        digest = hashlib.sha256(repr(machine).encode())
        for source in sorted(_sources(self._function.__module__)):
            digest.update(source)
        return _cache_root() / f"{self._function.__name__}-{digest.hexdigest()[:16]}"


@cache
def _sources(module: str) -> frozenset[bytes]:
    """The text of a module and of all of our modules that it imports."""
    text = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = re.findall(rb"^from (gq_dist[\w.]*) import", text, re.MULTILINE)
    return frozenset([text]).union(*(_sources(name.decode()) for name in imported))


@cache
def _cache_root() -> Path:
    root = Path(os.environ.get("GQ_CACHE_DIR") or platformdirs.user_cache_path("gq_dist"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # a read-only home: compile for this process alone
        return Path(_private_folder().name)
    return root


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="gq-kernels-")


@cache
def _announce_compilation() -> None:
    _log.warning("Compiling kernels for this CPU: once for each, and under a minute for all.")
