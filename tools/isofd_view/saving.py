"""Writing a file so that it has its name only once it is whole."""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .errors import ViewError, WriteError, tell

PICTURE_FORMATS = ("png", "pdf", "svg", "jpg", "jpeg")
TEXT_FORMATS = ("html", "htm", "txt")
# In the metadata of every picture and movie, but for those of the first release.
MARK = "Written by isofd-view"
# How the files of every release begin.
OPENINGS = {
    "png": rb"\x89PNG.*tEXtSoftware\0Matplotlib",
    "pdf": rb"%PDF-1\.\d\n%\xac\xdc \xab\xba",
    "svg": rb"<\?xml.*(?:matplotlib|isofd-view)",
    **dict.fromkeys(("jpg", "jpeg"), rb"\xff\xd8\xff\xe0..JFIF.{10}\xff[\xdb\xfe]"),
    "gif": rb"GIF89a.*NETSCAPE",
    "mp4": rb"....ftypisom.{0,32}moov",
    **dict.fromkeys(("html", "htm"), rb"<!DOCTYPE html>.*<title>isofd run: "),
    "txt": rb"Results  [^\n]*\nStatus  |File  [^\n]*\nHolds  ",
}


def format_of(path: Path, formats: Sequence[str]) -> str:
    """The format that the name asks for. Since none is a result's, no result is overwritten."""
    suffix = path.suffix.lower().lstrip(".")
    if suffix not in formats:
        endings = ", ".join(f".{name}" for name in formats)
        raise ViewError(f"-o {path}: the name must end in one of {endings}")
    return suffix


def _make_way(path: Path) -> None:
    """Refuses a file that isofd-view cannot have written, and keeps one that it may not have."""
    if not path.is_file() or path.stat().st_size == 0:
        return
    kind = path.suffix.lower().lstrip(".")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        if not re.match(OPENINGS[kind], content[:1024], re.DOTALL):
            raise ViewError(
                f"{path} would be replaced, but isofd-view did not write it; "
                "move or remove it, or give -o another name"
            )
        if kind in TEXT_FORMATS or content.find(MARK.encode()) >= 0:
            return
    names = (path.with_name(f"{path.stem}.old{number}{path.suffix}") for number in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    tell(f"{path} may not have been written by isofd-view, so it is kept as {kept}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the place of `path` if the block succeeds."""
    draft = path.with_name(f".isofd-view-{os.getpid()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        yield draft
        _make_way(path)
        draft.replace(path)
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
