"""What the viewer says when it cannot do, or does not quite do, what was asked."""

from __future__ import annotations

import sys
from collections.abc import Iterable


class ViewError(Exception):
    """A wrong file or request. The message is one line that names the cause."""

    exit_status = 2


class WriteError(ViewError):
    """A picture, movie or page could not be written."""

    exit_status = 5


def printable(text: str) -> str:
    """One line of text, with no character that could drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def tell(message: str) -> None:
    print(f"isofd-view: {printable(message)}", file=sys.stderr)


def listing(items: Iterable[object], most: int = 8) -> str:
    """'a, b, c', cut short when there are many."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 2], "...", names[-1]]
    return ", ".join(names) or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
