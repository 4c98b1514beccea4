"""Files that are written whole or not at all, and that are checked when they are read."""

import errno
import hashlib
import io
import json
import os
import secrets
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gq_dist.errors import DamagedError, InputError
from gq_dist.locations import as_path, file_system, is_object_store, is_remote
from gq_dist.runtime.lock import confirm_claims

StrPath = str | os.PathLike[str]

TEMPORARY_PREFIX = ".gq-tmp-"
_HEADER_MEMBER = "header.json"
_CHECKSUM_DIGITS = 8
_BLOCK_BYTES = 1 << 20
_KEPT_DOWNLOAD_BYTES = 1 << 28
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_downloads: dict[tuple[str, object], bytes] = {}  # the least recently used first
_downloads_lock = threading.Lock()


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Give a local temporary file to write, which replaces `path` if the block succeeds."""
    path = as_path(path)
    with stand_in(path, _temporary_name(path)) as temporary:
        yield temporary
        publish(temporary, path)


@contextmanager
def stand_in(path: Path, name: str) -> Iterator[Path]:
    """A local file to `publish` as `path`: its sibling, or a private file if `path` is a URL."""
    if is_remote(path):
        with tempfile.TemporaryDirectory(prefix="gq-upload-") as folder:
            yield Path(folder, name)
        return
    temporary = path.with_name(name)
    try:
        with naming_errors(path, temporary):
            yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def naming_errors(path: StrPath, temporary: Path) -> Iterator[None]:
    """Name `path` in an error about its stand-in, and in a full disk's, which names no file."""
    try:
        yield
    except OSError as error:
        if error.filename == str(temporary) or (not error.filename and error.errno in _NO_ROOM):
            error.filename = str(path)
        raise


def publish(written: Path, path: Path) -> None:
    """Move a local file so that even a power cut leaves either the old `path` or the new one."""
    confirm_claims()
    if is_remote(path):
        _upload(written, path)
        return
    sync(written)
    written.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    if is_remote(path):
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError:
        if not path.is_dir():  # some network file systems cannot flush a folder
            raise
    finally:
        os.close(descriptor)


def write_json(path: StrPath, value: Any) -> None:
    """Store `value` as `{"crc32": ..., "content": value}`."""
    text = json.dumps({"crc32": _json_checksum(value), "content": value}, indent=1)
    with atomic_path(path) as temporary:
        temporary.write_text(text + "\n", encoding="ascii")


def read_json(path: StrPath) -> Any:
    """The value that `write_json` stored."""
    with _open_stored(path) as file:
        try:
            stored = json.load(file)
            intact = stored["crc32"] == _json_checksum(stored["content"])
        except (ValueError, KeyError, TypeError):
            intact = False
    if not intact:
        raise _checksum_error(path)
    return stored["content"]


def write_arrays(
    path: StrPath, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any] | None = None
) -> None:
    """Store arrays and a JSON header as one .npz. Equal content gives equal bytes.

    Names and the header's keys are stored sorted. A zip's own checksums leave out its directory,
    so the archive's comment, which ends the file, holds the CRC-32 of every byte before it.
    """
    with atomic_path(path) as temporary, temporary.open("w+b") as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = bytes(_CHECKSUM_DIGITS)
            # A bare ZipInfo has a fixed date, where a bare name might get the current one.
            text = json.dumps(dict(header or {}), sort_keys=True)
            archive.writestr(zipfile.ZipInfo(_HEADER_MEMBER), text)
            for name in sorted(arrays):
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.save(member, np.asarray(arrays[name], order="C"), allow_pickle=False)
        file.write(_checksum_up_to_comment(file))


def read_arrays(
    path: StrPath, names: Iterable[str] | None = None
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays (all, or those named) and the header that `write_arrays` stored."""
    with _open_stored(path) as file:
        if _checksum_up_to_comment(file) != file.read():
            raise _checksum_error(path)
        file.seek(0)
        with np.load(file, allow_pickle=False) as archive:
            stored = [name for name in archive.files if name != _HEADER_MEMBER]
            wanted = stored if names is None else list(names)
            if missing := [name for name in wanted if name not in stored]:
                raise DamagedError(f"{path} is damaged: it has no array '{missing[0]}'")
            return {name: archive[name] for name in wanted}, json.loads(archive[_HEADER_MEMBER])


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_format(record: Any, name: str, newest_version: int, path: StrPath) -> None:
    """Refuse a record unless its `format` is `name` and this release can read its `version`."""
    found = record.get("format") if isinstance(record, Mapping) else None
    if found != name:
        instead = f", but a {found}" if found else ""
        raise InputError(f"{path} is not a {name}{instead}")
    version = record.get("version")
    if type(version) is not int or version < 1:
        raise DamagedError(f"{path} is damaged: its format version is {version!r}")
    if version > newest_version:
        raise InputError(
            f"{path} has format version {version}, and this gq_dist reads up to version "
            f"{newest_version}; upgrade gq_dist"
        )


def open_seekable(path: Path, version: object = None) -> BinaryIO:
    """Open a file of a few megabytes for many small reads. A remote one is fetched in one request.

    Given a `version`, such as the file's checksum, recent downloads are kept for next time.
    """
    if not is_remote(path):
        return path.open("rb", buffering=0)
    file = io.BytesIO(_download(path) if version is None else _kept_download(path, version))
    file.name = str(path)
    return file


def _kept_download(path: Path, version: object) -> bytes:
    key = str(path), version
    content = _downloads.get(key) or _download(path)
    with _downloads_lock:
        _downloads.pop(key, None)
        _downloads[key] = content
        while sum(map(len, _downloads.values())) > _KEPT_DOWNLOAD_BYTES:
            del _downloads[next(iter(_downloads))]
    return content


def _download(path: Path) -> bytes:
    system, name = file_system(path)
    return system.cat_file(name)


def _upload(written: Path, path: Path) -> None:
    system, name = file_system(path)
    if is_object_store(path):  # an object appears whole or not at all
        system.put_file(str(written), name)
    else:
        _, temporary = file_system(path.with_name(_temporary_name(path)))
        system.put_file(str(written), temporary)
        system.mv(temporary, name)


def _temporary_name(path: Path) -> str:
    return f"{TEMPORARY_PREFIX}{secrets.token_hex(8)}{path.suffix}"


def _open_stored(path: StrPath) -> BinaryIO:
    try:
        file = as_path(path)
        return open_seekable(file) if is_remote(file) else file.open("rb")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise DamagedError(f"{path} is missing") from None


def _checksum_error(path: StrPath) -> DamagedError:
    return DamagedError(f"{path} is damaged: it fails its checksum")


def _json_checksum(value: Any) -> str:
    return f"{zlib.crc32(json.dumps(value).encode()):08x}"


def _checksum_up_to_comment(file: BinaryIO) -> bytes:
    """The checksum of an archive without its comment, at whose start `file` is left."""
    length = file.seek(0, os.SEEK_END) - _CHECKSUM_DIGITS
    file.seek(0)
    checksum = 0
    for start in range(0, length, _BLOCK_BYTES):
        checksum = zlib.crc32(file.read(min(_BLOCK_BYTES, length - start)), checksum)
    return b"%08x" % checksum
