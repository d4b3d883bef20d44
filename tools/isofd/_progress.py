"""The progress bar of a long call."""

from __future__ import annotations

import sys
import time
import warnings
from typing import Any

from ._errors import warn

# Seconds before a bar appears, and between its updates: for a person, and for a log.
WATCHED, LOGGED = (1.0, 0.1), (5.0, 30.0)


class ProgressBar:
    def __init__(self, label: str, is_wanted: bool) -> None:
        self._label, self._is_wanted = label, is_wanted
        self._start = time.monotonic()
        self._bar: Any = None

    def show(self, done: float, shots: int) -> None:
        if self._bar is not None:
            self._bar.update(min(done, shots) - self._bar.n)
        elif self._is_wanted and sys.stderr is not None:
            is_watched = "ipykernel" in sys.modules or sys.stderr.isatty()
            delay, interval = WATCHED if is_watched else LOGGED
            if time.monotonic() - self._start >= delay:
                self._open(done, shots, interval)

    def _open(self, done: float, shots: int, interval: float) -> None:
        try:
            with warnings.catch_warnings():
                # Without ipywidgets, Jupyter gets the plain bar, which needs no remark.
                warnings.simplefilter("ignore")
                from tqdm.auto import tqdm  # type: ignore[import-untyped,unused-ignore]
        except ImportError:
            self._is_wanted = False
            warn("there is no progress bar without tqdm\n  hint: install it, or say progress=False")
            return
        self._bar = tqdm(
            desc=self._label,
            total=shots,
            initial=done,
            leave=False,
            mininterval=interval,
            maxinterval=LOGGED[1],
            miniters=0,
            bar_format="{l_bar}{bar}| {n:.0f}/{total} shots, {remaining} left",
        )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
