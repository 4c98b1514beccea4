"""Temporary folders for work that has no output to keep its files in."""

import secrets
import weakref
from pathlib import Path

from gq_dist.errors import InputError
from gq_dist.learn.shelf import FolderShelf
from gq_dist.locations import is_remote, make_folder, remove, writable


def new_folder(parent: Path) -> Path:
    folder = writable(parent) / f".gq-work-{secrets.token_hex(8)}"
    try:
        make_folder(parent)
        if is_remote(folder):
            make_folder(folder)
            (folder / "probe").write_bytes(b"")  # a bucket may be ours only to read
        else:
            folder.mkdir(mode=0o700)
    except OSError as error:
        raise InputError(
            f"cannot keep temporary files in {parent} ({error.strerror or error}); name a place "
            "that the workers see too with --work-dir, or work_dir in Python"
        ) from None
    return folder


class TemporaryShelf(FolderShelf):
    """Removed when the process that made it no longer holds it."""

    def __init__(self, parent: Path) -> None:
        super().__init__(new_folder(parent))
        weakref.finalize(self, remove, self.folder)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return FolderShelf, (self.folder,)
