"""How kernels are compiled and cached.

Compiled code allocates nothing: Python hands it its scratch arrays. That lets numba drop reference
counting, which would otherwise cost more than a small alignment.
"""

import hashlib
import logging
import os
import pickle
import re
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import platformdirs
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: results must be the same bit for bit on every CPU.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_LONGEST_WAIT_SECONDS = 300
_settings_lock = threading.Lock()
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
        """A folder holds one kernel for one CPU, and numba renames each file into place. So those
        who write at once write the same, and no lock has to work between machines."""
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(self._function)
        with _settings_lock:
            users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._folder)
            try:
                dispatcher.enable_caching()
            finally:
                numba.config.CACHE_DIR = users_folder
        stored = Path(dispatcher.stats.cache_path)
        if any(stored.glob("*.nb[ci]")):
            try:
                _read_cached(dispatcher, signature)
            except (EOFError, pickle.UnpicklingError):  # cut short by a crash of the machine
                shutil.rmtree(stored, ignore_errors=True)
        if not dispatcher.signatures:
            with _one_on_this_machine(self._folder.name):
                if not any(stored.glob("*.nbc")):
                    _announce_compilation()
                _compile(dispatcher, signature)
        return cast(Callable[..., Any], dispatcher)

    @cached_property
    def _folder(self) -> Path:
        """numba's own key misses edits to callees in other files, so ours covers every import."""
        machine = sys.version, numba.__version__, numba.config.CPU_NAME, cpu_features()
        # numba would compile over an entry whose file has another date, and without our lock.
        written = Path(self._function.__code__.co_filename).stat().st_mtime
        digest = hashlib.sha256(repr([machine, written]).encode())
        for source in sorted(_sources(self._function.__module__)):
            digest.update(source)
        return _cache_root() / f"{self._function.__name__}-{digest.hexdigest()[:16]}"


@cache
def _sources(module: str) -> frozenset[bytes]:
    """The text of a module and of all of our modules that it imports."""
    text = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = re.findall(rb"^from (gq_dist[\w.]*) import", text, re.MULTILINE)
    return frozenset([text]).union(*(_sources(name.decode()) for name in imported))


def _read_cached(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    """numba's public way first imports all of its compiler, which is most of a small command."""
    with global_compiler_lock, suppress(OSError):
        if (found := dispatcher._cache._load_overload(signature, dispatcher.targetctx)) is not None:
            dispatcher.add_overload(found)


def _compile(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    try:
        dispatcher.compile(signature)
    except OSError:
        if not dispatcher.signatures:  # else there was only no room to keep the result
            raise


@contextmanager
def _one_on_this_machine(name: str) -> Iterator[None]:
    """Saves work: the others wait and then read the result. Without it, they compile too."""
    from filelock import FileLock

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(_machine_folder() / f"{name}.lock", _LONGEST_WAIT_SECONDS))
        yield


@cache
def _cache_root() -> Path:
    root = Path(os.environ.get("GQ_CACHE_DIR") or platformdirs.user_cache_path("gq_dist"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # a read-only home
        return _machine_folder()
    return root


@cache
def _machine_folder() -> Path:
    """Shared by this user's processes here. Code is loaded from it, so no one else may write it."""
    folder = Path(tempfile.gettempdir(), f"gq-kernels-{os.getuid()}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return folder
    return Path(_private_folder().name)


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="gq-kernels-")


@cache
def _announce_compilation() -> None:
    """Once for all the processes that share the cache."""
    marker = _cache_root() / "compiling"
    with suppress(OSError):
        if time.time() - marker.stat().st_mtime > _LONGEST_WAIT_SECONDS:
            marker.unlink()
    with suppress(OSError):
        marker.touch(exist_ok=False)
        _log.warning("Compiling kernels for this CPU: once for each, and under a minute for all.")
