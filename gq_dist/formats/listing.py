"""The files that a location names: itself, or those in a folder, a zip or a glob."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gq_dist.errors import InputError
from gq_dist.formats.files import File, check_expansion, explained
from gq_dist.locations import as_path, file_system, is_remote

_WILDCARD = re.compile(r"[*?[]").search
_HIDDEN = re.compile(r"(^|/)(\.(?![./])|__MACOSX/|~\$)").search
_OWN_OUTPUT = re.compile(r"(?:^|/)\.gq-").search
_DIGITS = re.compile(r"(\d{1,100})")


@dataclass
class Listing:
    label: str
    files: list[File] = field(default_factory=list)
    named: bool = False  # the user named each file, so none may be passed over


def listings(locations: Sequence[Path]) -> list[Listing]:
    """One for each folder, zip or glob, and one for each run of files that were named."""
    paths = list(map(as_path, locations))
    uses = Counter(path.name for path in set(paths))
    found: list[Listing] = []
    for path in paths:
        # Places are stored, so they name the file alone unless that would be ambiguous.
        label = path.name if path.name and uses[path.name] == 1 else str(path)
        with explained(label):
            if _is_loose(path):
                if not (found and found[-1].named):
                    found.append(Listing("", named=True))
                found[-1].files.append(File.at(path, label, label))
            else:
                found += _collections(path, label)
    return found


def _is_loose(path: Path) -> bool:
    return path.suffix.lower() != ".zip" and path.is_file()


def _collections(path: Path, label: str) -> list[Listing]:
    if path.is_file():
        return [Listing(label, _members(path, label))]
    if path.is_dir():
        return _with_zips(Listing(label, _folder_files(path, label)))
    if _WILDCARD(str(path)):
        return _matches(path, label)
    if path.exists():
        raise InputError(f"{path} is not a regular file; save its content to a file first.")
    raise InputError(f"{path} does not exist.")


def _with_zips(listing: Listing) -> list[Listing]:
    """Zips count only where there is nothing else, since one often lies beside its content."""
    zips = [file for file in listing.files if file.name.lower().endswith(".zip")]
    others = [f for f in listing.files if f.suffix not in (".zip", ".md", "")]
    if not zips or any(not file.stem.lower().startswith(("readme", "licen")) for file in others):
        return [listing]
    return [Listing(file.label, _members(file.path, file.label)) for file in zips]


def _matches(pattern: Path, label: str) -> list[Listing]:
    root = next(parent for parent in pattern.parents if not _WILDCARD(str(parent)))
    below = "/".join(pattern.parts[len(root.parts) :])
    try:
        matched = {"/".join(path.parts[len(root.parts) :]): path for path in root.glob(below)}
    except ValueError as error:
        raise InputError(f"{pattern} is not a valid pattern: {error}.") from None
    loose, collections = Listing(label), []
    for name in sorted((name for name in matched if not _HIDDEN(name)), key=_natural):
        if _is_loose(path := matched[name]):
            loose.files.append(File.at(path, name, name))
        elif "**" not in below or not path.is_dir():  # whose files such a pattern finds itself
            collections += _collections(path, name)
    if not (found := [listing for listing in (loose, *collections) if listing.files]):
        raise InputError(f"No file matches {pattern}.")
    return found


def _folder_files(folder: Path, label: str) -> list[File]:
    sizes = dict(_sizes(folder))
    # A corpus or a run that was written into the folder is no input.
    outputs = tuple(name[: m.start()] + "/" for name in sizes if (m := _OWN_OUTPUT(name)))
    names = [name for name in sizes if not _HIDDEN(name) and not name.startswith(outputs)]
    root = folder.absolute()
    return [File(root / n, n, f"{label}/{n}", sizes[n]) for n in sorted(names, key=_natural)]


def _sizes(folder: Path, within: str = "") -> Iterator[tuple[str, int]]:
    if is_remote(folder):  # in one request
        system, root = file_system(folder)
        for name, details in system.find(root, detail=True).items():
            yield name.removeprefix(root).strip("/"), details["size"]
        return
    for path in folder.iterdir():
        if path.name.startswith("."):
            yield within + path.name, 0
        elif not path.is_dir():
            with explained(str(path)):  # a broken link must not pass for no file
                yield within + path.name, path.stat().st_size
        elif not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
            yield from _sizes(path, f"{within}{path.name}/")


def _members(path: Path, label: str) -> list[File]:
    try:
        with path.open("rb") as stored, zipfile.ZipFile(stored) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and not _HIDDEN(m.filename)]
    except zipfile.BadZipFile:
        raise InputError(f"{label} is not a whole zip file. Is it truncated?") from None
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{label} is encrypted; unzip it first.")
    check_expansion(label, path.stat().st_size, sum(member.file_size for member in members))
    members.sort(key=lambda member: _natural(member.filename))
    path = path.absolute()
    return [File(path, m.filename, f"{label}/{m.filename}", m.file_size, m) for m in members]


def _natural(name: str) -> list[str | tuple[int, str]]:
    """So that g2 comes before g10."""
    return [(int(p), p) if i % 2 else p for i, p in enumerate(_DIGITS.split(name))]
