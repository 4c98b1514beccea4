"""Paths and URLs, as one kind of thing.

A URL becomes a `UPath`, which has the methods of a `Path`. The functions here cover what differs:
an object store has no empty folders, no renaming and no file descriptors.
"""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from gq_dist.errors import InputError

_REQUESTS_AT_ONCE = 16
_URL_SECRET = re.compile(r"://[^/]*:[^/]*@|[?&][^=&/]*(sig|token|key|password)[^=&/]*=", re.I)


def as_path(location: str | os.PathLike[str]) -> Path:
    if isinstance(location, Path):
        return location
    if "://" not in str(location):
        return Path(location)
    if _URL_SECRET.search(str(location)):
        raise InputError(
            "A URL must not hold a password or a signature, because gq prints and records "
            "locations. Put credentials in the environment or in fsspec's configuration."
        )
    return _url_path(location)


def is_path(value: object) -> bool:
    """Whether `value` names a location. The `UPath` of a URL is no `os.PathLike`."""
    return isinstance(value, str | os.PathLike) or hasattr(value, "__vfspath__")


def is_remote(path: Path) -> bool:
    return not isinstance(path, Path)


def is_object_store(path: Path) -> bool:
    if not is_remote(path):
        return False
    from upath.implementations.cloud import CloudPath

    return isinstance(path, CloudPath)


def is_web(path: Path) -> bool:
    """Whether it is on a web server, which can only be read."""
    return str(path).startswith(("http://", "https://"))


def resolved(path: Path) -> Path:
    """A web address is kept as given: it may redirect to one that is signed and will expire."""
    return path if is_web(path) else path.resolve()


def writable(location: str | os.PathLike[str]) -> Path:
    """The resolved path of an output."""
    if is_web(path := as_path(location)):
        raise InputError(f"Cannot write {path}: a web server can only be read.")
    return path.resolve()


def file_system(path: Path) -> tuple[Any, str]:
    """The fsspec file system of a remote path, and the path's name there."""
    remote: Any = path
    return remote.fs, remote.path


def make_folder(path: Path) -> None:
    """With its parents. On an object store `mkdir` would only create a mistyped bucket."""
    if not is_object_store(path):
        path.mkdir(parents=True, exist_ok=True)


def children(folder: Path) -> list[Path]:
    """What a folder holds, by name; nothing if there is no such folder."""
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def occupied(path: Path) -> bool:
    """Whether anything is at `path`. Some object stores go on listing a folder that was emptied."""
    if not is_remote(path):
        return path.exists()
    return path.is_file() or any(map(occupied, children(path)))


def remove(path: Path) -> None:
    """Remove a file or a folder with all that it holds, if there is one."""
    if is_remote(path):
        system, name = file_system(path)
        _for_each(system.rm_file, system.find(name))  # `rm` would take [ and * for a pattern
        if not is_object_store(path):
            for folder in sorted({name, *system.find(name, withdirs=True)}, reverse=True):
                with suppress(FileNotFoundError):
                    system.rmdir(folder)
    elif path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_files(paths: Iterable[Path]) -> None:
    def remove_file(path: Path) -> None:
        system, name = file_system(path)
        system.rm_file(name)

    paths = list(paths)
    _for_each(remove_file, filter(is_remote, paths))
    for path in paths:
        if not is_remote(path):
            path.unlink(missing_ok=True)


def copy_within_store(source: Path, target: Path) -> None:
    """Copy a remote file or folder. An object store does it without sending the bytes here."""
    system, root = file_system(source)

    def copy(name: str) -> None:
        below = name.removeprefix(root).strip("/")
        copied = target / below if below else target
        make_folder(copied.parent)
        system.cp_file(name, file_system(copied)[1])

    _for_each(copy, system.find(root))


def stamp(file: Path) -> tuple[Any, ...] | None:
    """A value that changes when the file is changed or replaced; None if there is no such file."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if is_remote(file):
            system, name = file_system(file)
            return (system.ukey(name),)
        status = file.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


@contextmanager
def local_copy(file: Path) -> Iterator[Path]:
    """The file itself if it is local, else a download of the same name that lasts for the block."""
    if not is_remote(file):
        yield file
        return
    system, name = file_system(file)
    with tempfile.TemporaryDirectory(prefix="gq-download-") as folder:
        system.get_file(name, str(copy := Path(folder, file.name)))
        yield copy


def zarr_store(path: Path) -> Any:
    """What to give `zarr.open_group` or `zarr.create_group` for `path`."""
    if not is_remote(path):
        return path
    from zarr.storage import FsspecStore

    return FsspecStore.from_url(str(path), storage_options=dict(cast(Any, path).storage_options))


def _url_path(location: Any) -> Path:
    from upath import UPath

    try:
        path: Any = UPath(location)
        if path.protocol in ("file", "local"):
            return Path(path.path)
        if is_object_store(path):  # or one process would not see what another writes
            path = UPath(path, use_listings_cache=False)
        path.fs  # noqa: B018 (finds the store's package now, while the URL can be named)
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot open {location}: {error}") from None
    return cast(Path, path)


def _for_each(request: Callable[[Any], None], items: Iterable[Any]) -> None:
    items = list(items)
    if len(items) > 1 and threading.main_thread().is_alive():  # no thread can start during exit
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            list(pool.map(request, items))
    else:
        for item in items:
            request(item)
