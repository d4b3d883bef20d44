"""An inversion's results folder. A file has its name only once it is whole.

inversion.json is written before any other file, and after those that it names. So it tells whose
the folder's files are, and what can be resumed.
"""

from __future__ import annotations

import errno
import fcntl
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from isofd_view.errors import ViewError
from isofd_view.inversion import ITERATIONS, RESULTS, STATE_FILE, InversionState, model_name

from .. import __version__
from .._arrays import Floats
from .._errors import InputError, refusal, warn
from .settings import InversionSettings

FORMAT = 1
ELSEWHERE = "set another output.directory"
REPORTS = ("report.json", "report.html")
WAVELET_FILE = "wavelet.npy"


def checksum(values: Floats) -> str:
    return f"{zlib.crc32(np.ascontiguousarray(values).data):08x}"


class InversionFolder:
    def __init__(self, settings: InversionSettings) -> None:
        self.path, self._method, self._inputs = settings.directory, settings.method, settings.inputs
        self.result = self.path / f"{RESULTS[self._method]}.npy"
        self.segy_name = f"{self.result.stem}.sgy"
        self.extras = [WAVELET_FILE] * settings.estimate_wavelet
        self.extras += [self.segy_name] * settings.writes_segy
        self._lock: IO[bytes] | None = None

    def examine(self, policy: str | None) -> InversionState | None:
        """Refuses what would be lost. Returns the state of an earlier run, if there is one."""
        earlier = self._read_state(policy)
        if not earlier and (self.path / "plan.json").exists():
            raise refusal(f"{self.path} holds results of isofd-coord", ELSEWHERE)
        own = self._files(earlier.method, earlier.extras) if earlier else []
        for path in self._files(self._method, self.extras):
            if path not in own:
                raise refusal(
                    f"{path} would be replaced, but isofd-invert did not write it",
                    f"move or remove it, or {ELSEWHERE}",
                )
        for given in filter(Path.exists, self._inputs):
            if any(path.exists() and path.samefile(given) for path in own):
                raise refusal(f"{given} is an input, and would be replaced", ELSEWHERE)
        if earlier and not policy:
            raise refusal(
                f"{self.path} already holds an inversion",
                f"add --resume to go on with it, add --overwrite to replace it, or {ELSEWHERE}",
            )
        return earlier

    def lock(self) -> None:
        """Takes every byte of the lock file, which keeps isofd-coord out too."""
        with _writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = (self.path / ".lock").open("ab")
        try:
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                raise refusal(
                    f"{self.path} is locked by another run", f"wait for it, or {ELSEWHERE}"
                ) from None
            warn(f"cannot lock {self.path}: {error.strerror}\n  hint: run nothing else there")

    def close(self) -> None:
        if self._lock:
            self._lock.close()

    def clear(self, earlier: InversionState) -> None:
        """The state goes first to one that names no model, so that a kill leaves it true."""
        self.save_state(InversionState(earlier.method, {}, earlier.plan, earlier.extras))
        with _writing(self.path):
            for path in self._files(earlier.method, earlier.extras):
                path.unlink()

    def begin(self, state: InversionState) -> None:
        """Removes what an earlier run of this inversion wrote at its end."""
        with _writing(self.path):
            for name in [*REPORTS, *{self.segy_name} & set(state.extras)]:
                (self.path / name).unlink(missing_ok=True)
        state.extras = self.extras
        self.save_state(state)
        sidecar = {"name": self.result.stem, "task": self._method, **state.plan["grid"]}
        self.save_json(f"{self.result.stem}.json", "image", sidecar)

    def save_state(self, state: InversionState) -> None:
        self.save_json(STATE_FILE, "inversion", state.fields())

    def save_json(self, name: str, kind: str, fields: Mapping[str, Any]) -> None:
        content = {"format": FORMAT, "kind": kind, "isofd": __version__, **fields}
        self.save_text(name, json.dumps(content, indent=1) + "\n")

    def save_text(self, name: str, text: str) -> None:
        with self.replacing(name) as file:
            file.write(text.encode(errors="backslashreplace"))

    def save_array(self, name: str, values: Floats) -> None:
        with self.replacing(name) as file:
            np.save(file, values)

    def save_model(self, iteration: int, model: Floats) -> None:
        self.save_array(model_name(self._method, iteration), model)
        self.save_array(self.result.name, model)

    def load_model(self, state: InversionState, iteration: int) -> Floats:
        path = self.path / model_name(self._method, iteration)
        with suppress(OSError, ValueError, EOFError):
            model: Floats = np.load(path)
            if checksum(model) == state.checksums[iteration]:
                return model
        raise refusal(
            f"cannot resume: {path} is missing or has changed",
            f"put it back, or give an earlier model as model.velocity and {ELSEWHERE}",
        )

    def save_evaluation(self, model: Floats, misfit: float, gradient: Floats) -> None:
        with self.replacing(_evaluation_name(model), synced=False) as file:
            np.savez(file, format=FORMAT, model=model, misfit=misfit, gradient=gradient)

    def load_evaluation(self, model: Floats) -> tuple[float, Floats] | None:
        """None where it is missing or damaged, since it can be computed again."""
        faults = OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile
        with suppress(*faults), np.load(self.path / _evaluation_name(model)) as stored:
            if stored["format"] == FORMAT and np.array_equal(stored["model"], model):
                return float(stored["misfit"]), stored["gradient"]
        return None

    def drop_evaluations(self) -> None:
        with _writing(self.path):
            for path in self._files(self._method, []):
                if path.name.startswith("gradient-"):
                    path.unlink()

    @contextmanager
    def replacing(self, name: str, *, synced: bool = True) -> Iterator[IO[bytes]]:
        path, draft = self.path / name, self.path / ".isofd-invert.tmp"
        with _writing(path):
            try:
                path.parent.mkdir(exist_ok=True)
                with draft.open("wb") as file:
                    yield file
                    file.flush()
                    if synced:
                        os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _files(self, method: str, extras: Sequence[str]) -> list[Path]:
        """Those that exist, of the files that an inversion writes beside its state."""
        result = RESULTS[method]
        names = [*REPORTS, f"{result}.npy", f"{result}.json"]
        names += [name for name in (WAVELET_FILE, f"{result}.sgy") if name in extras]
        pattern = re.compile(rf"{result}-\d{{4,}}\.npy|gradient-[0-9a-f]{{8}}\.npz")
        kept = sorted(p for p in (self.path / ITERATIONS).glob("*") if pattern.fullmatch(p.name))
        return [self.path / name for name in names if os.path.lexists(self.path / name)] + kept

    def _read_state(self, policy: str | None) -> InversionState | None:
        if not os.path.lexists(self.path / STATE_FILE):
            return None
        try:
            return InversionState.read(self.path)
        except ViewError as error:
            verb = "resume" if policy == "resume" else f"tell what {self.path} holds"
            raise InputError(
                f"cannot {verb}: {error}\n  hint: remove the folder, or {ELSEWHERE}"
            ) from None


def _evaluation_name(model: Floats) -> str:
    return f"{ITERATIONS}/gradient-{checksum(model)}.npz"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(
            f"cannot write {path}: {error.strerror or error}\n"
            f"  hint: mend that and add --resume, or {ELSEWHERE}"
        ) from None
