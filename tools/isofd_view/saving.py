"""Writing a file so that it has its name only once it is whole."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import ViewError, WriteError

PICTURE_FORMATS = ("png", "pdf", "svg", "jpg", "jpeg")


def format_of(path: Path, formats: Sequence[str]) -> str:
    """The format that the name asks for. Since none is a result's, no result is overwritten."""
    suffix = path.suffix.lower().lstrip(".")
    if suffix not in formats:
        endings = ", ".join(f".{name}" for name in formats)
        raise ViewError(f"-o {path}: the name must end in one of {endings}")
    return suffix


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the place of `path` if the block succeeds."""
    draft = path.with_name(f".isofd-view-{os.getpid()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        yield draft
        draft.replace(path)
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
