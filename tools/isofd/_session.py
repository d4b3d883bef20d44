"""A job whose coordinator stays up: opening it, calling it, and starting it again."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._coordinator import Coordinator, Listener, Reply, Request
from ._errors import WorkerError, refusal, warn
from ._job import Job


class Session:
    _coordinator: Coordinator | None

    def __init__(self, job: Job, progress: bool) -> None:
        self.progress = progress
        self._job = job
        self._folder = Path.cwd()
        self._is_closed = False
        self._join_process()
        self._opened = self._open()
        self._job.keep_arrays()

    def close(self) -> None:
        """Ends the workers and frees their devices. Results stay valid."""
        self._is_closed = True
        if self._coordinator:
            self._coordinator.hang_up()
        with self._lock:
            if self._coordinator:
                self._coordinator.close()
            self._coordinator = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None, "_coordinator": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._join_process()

    def _join_process(self) -> None:
        self._lock = threading.RLock()
        self._is_calling = False
        self._coordinator = None
        _sessions.add(self)

    def _open(self, *, is_again: bool = False) -> Reply:
        coordinator = Coordinator(self._folder if self._folder.is_dir() else None)
        try:
            listener = Listener(False, self._job.reword, stop_s=0.5, is_quiet=is_again)
            opened = coordinator.call(Request("open", self._job.inputs()), listener)
            if is_again:
                _check_same_job(self._opened["fingerprint"], opened["fingerprint"])
        except BaseException:
            coordinator.close()
            raise
        self._coordinator = coordinator
        return opened

    def _running_coordinator(self) -> Coordinator:
        coordinator = self._coordinator
        if coordinator and not coordinator.is_closed and (end := coordinator.find_end()):
            coordinator.close()
            warn(f"isofd-coord {end} since the last call, and is started again")
        if not coordinator or coordinator.is_closed:
            self._open(is_again=True)
        assert self._coordinator
        return self._coordinator

    def _call(self, request: Request) -> Reply:
        with self._lock:
            if self._is_closed:
                raise refusal("this solver is closed", "make another, or call it within its `with`")
            if self._is_calling:
                raise refusal("this solver is in the middle of a call", "use a second solver")
            try:
                self._is_calling = True
                listener = Listener(self.progress, self._job.reword)
                reply = self._running_coordinator().call(request, listener)
                if "plan_text" in reply:
                    self._opened["plan"]["text"] = reply["plan_text"]
                return reply
            except WorkerError:
                if self._is_closed:
                    raise refusal(
                        "the solver was closed during this call", "make another"
                    ) from None
                raise
            finally:
                self._is_calling = False


def _check_same_job(before: Mapping[str, str], now: Mapping[str, str]) -> None:
    changed = sorted(key for key in {*before, *now} if before.get(key) != now.get(key))
    if changed:
        raise refusal(
            f"the solver has to start again, but its inputs have changed: {', '.join(changed)}",
            "make a new Solver",
        )


def _after_fork() -> None:
    for session in list(_sessions):
        session._join_process()


_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
os.register_at_fork(after_in_child=_after_fork)
