"""What the package raises and warns with."""

from __future__ import annotations

import sys
import warnings
from contextlib import suppress
from types import FrameType
from typing import Any


class InputError(ValueError):
    """A bad run file, keyword or array. The message gives the value and the remedy."""

    __module__ = "isofd"


class WorkerError(RuntimeError):
    """A worker or its device failed, or the field went non-finite. The solver works on.

    `fault` is as in report.json: `kind`, `rank`, `device`, `shot` (from 1), `step`, `message` and
    the rest.
    """

    __module__ = "isofd"

    def __init__(self, message: str, fault: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.fault = fault or {}


class IsofdWarning(UserWarning):
    """Something that is allowed but unlikely to be meant, or a fault that was overcome."""

    __module__ = "isofd"


def refusal(fact: str, hint: str) -> InputError:
    return InputError(f"{fact}\n  hint: {hint}")


def say(text: str) -> None:
    """For a command. A closed terminal or pipe does not end its run."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """Warns at the line of the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in (
        "isofd",
        "contextlib",
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, IsofdWarning, stacklevel=level)
