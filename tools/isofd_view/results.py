"""Finding things in a results folder, which a run may still be writing."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from .data import IMAGE_NAMES, Gather, Image, Result, Slice, Volume
from .errors import ViewError, listing
from .formats import Json, read_json, reading
from .gather_file import NEEDS_SEGYIO, SUFFIXES, GatherFile, has_segyio
from .load import PARTIAL, TRACE_STEMS, load

SHOT_FOLDER = re.compile(r"shot-([0-9]{4,})")
RUN_FILES = ("report.json", "plan.json")

Kind = TypeVar("Kind", Slice, Volume)


def _optional_json(path: Path) -> Json:
    return read_json(path) if path.exists() else {}


def _is_locked(run_folder: Path, first: int, count: int) -> bool:
    """Whether a live run holds these bytes of the lock file; a count of 0 means all the rest.

    This only asks. Taking the lock, however briefly, could turn a starting run away.
    """
    try:
        with (run_folder / ".lock").open("rb", buffering=0) as file:
            file.seek(first)
            try:
                os.lockf(file.fileno(), os.F_TEST, count)
            except OSError as error:
                return error.errno in (errno.EACCES, errno.EAGAIN)
    except OSError:
        pass
    return False


@dataclass(frozen=True)
class Shot:
    id: int
    folder: Path
    of_other_job: bool = False  # than the one that last ran in the folder

    @cached_property
    def record(self) -> Json:
        return _optional_json(self.folder / "shot.json")

    @cached_property
    def status(self) -> str:
        """As the record has it, but `killed` where that says `running` and no run is alive."""
        if self.of_other_job:
            return "other job"
        status = str(self.record.get("status", "unknown"))
        if status == "running" and not _is_locked(self.folder.resolve().parent, self.id, 1):
            # The run may have ended well between the two looks.
            status = str(_optional_json(self.folder / "shot.json").get("status", "unknown"))
            return "killed" if status == "running" else status
        return status

    def _first_of(self, names: Sequence[str]) -> Path | None:
        return next((self.folder / name for name in names if (self.folder / name).exists()), None)

    def _load(self, names: Sequence[str]) -> Result | None:
        """Looks twice, because a partial file takes its final name when the shot finishes."""
        path = self._first_of(names)
        try:
            if path:
                return load(path)
        except ViewError:
            if self._first_of(names) == path:
                raise
        path = self._first_of(names)
        return load(path) if path else None

    def _names(self, kind: str) -> list[str]:
        """Of its slices or volumes: in the order of the run file, where the record tells it."""
        pattern = re.compile(rf"(?:{PARTIAL})?{kind}-(.+)\.npy")
        with reading(self.folder):
            matches = (pattern.fullmatch(path.name) for path in self.folder.iterdir())
            found = {match[1] for match in matches if match}
        with reading(self.folder / "shot.json"):
            ordered = [name for name in self.record.get(f"{kind}s", []) if name in found]
        return ordered + sorted(found - set(ordered))

    def slice_names(self) -> list[str]:
        return self._names("slice")

    def volume_names(self) -> list[str]:
        return self._names("volume")

    def _gather_files(self, component: str) -> list[str]:
        names = [TRACE_STEMS[component] + suffix for suffix in (".npy", ".sgy")]
        # Partial traces can be shown only as pressure.
        if component == "p" and (self.folder / f"{PARTIAL}traces.npy").exists():
            sidecar = self.folder / f"{PARTIAL}traces.json"
            with suppress(ViewError), reading(sidecar):
                if "p" not in read_json(sidecar).get("components", ["p"]):
                    return names
            names.append(f"{PARTIAL}traces.npy")
        return names

    def components(self) -> list[str]:
        return [name for name in TRACE_STEMS if self._first_of(self._gather_files(name))]

    def has_gather(self) -> bool:
        return bool(self.components())

    def gather(self, component: str | None = None) -> Gather:
        """That component, or the first."""
        held = self.components()
        if held and component not in (None, *held):
            raise ViewError(f"{self.folder} holds no {component}; it has {listing(held)}")
        item = self._load(self._gather_files(component or held[0])) if held else None
        if not isinstance(item, Gather):
            raise ViewError(f"{self.folder} holds no traces; a run records them at its `receivers`")
        return item

    def _frames(self, wanted: type[Kind], name: str | None) -> Kind:
        kind = wanted.__name__.lower()
        names = self._names(kind)
        if not names:
            raise ViewError(f"{self.folder} holds no {kind}; a run records its `output.{kind}s`")
        name = names[0] if name is None else name
        files = (f"{kind}-{name}.npy", f"{PARTIAL}{kind}-{name}.npy")
        item = self._load(files) if name in names else None
        if not isinstance(item, wanted):
            raise ViewError(f"{self.folder} holds no {kind} '{name}'; it has {listing(names)}")
        return item

    def slice(self, name: str | None = None) -> Slice:
        return self._frames(Slice, name)

    def volume(self, name: str | None = None) -> Volume:
        return self._frames(Volume, name)

    def items(self) -> list[Result]:
        return [
            *map(self.gather, self.components()),
            *map(self.slice, self.slice_names()),
            *map(self.volume, self.volume_names()),
        ]


@dataclass(frozen=True)
class Run:
    """A results folder, or the part of it that is one shot."""

    folder: Path
    shots: dict[int, Shot]
    named_shot: bool = False  # the path was that of a shot's folder
    other_shots: dict[int, Shot] = field(default_factory=dict)  # left by other jobs

    @cached_property
    def report(self) -> Json:
        """Empty until a run has ended. While another goes on, it is that of the one before."""
        return _optional_json(self.folder / "report.json")

    @cached_property
    def plan(self) -> Json:
        return _optional_json(self.folder / "plan.json")

    @cached_property
    def status(self) -> str:
        """`running` or `killed`, or else how the last run ended."""
        if _is_locked(self.folder, 0, 0):
            return "running"
        statuses = {shot.status for shot in self.shots.values()}
        if "killed" in statuses or (self.plan and not self.report):
            return "killed"
        only = statuses.pop() if len(statuses) == 1 else "unknown"
        return str(self.report.get("status", only))

    @property
    def makes_images(self) -> bool:
        return self.plan.get("task") in ("gradient", "migrate") or bool(
            not self.shots and self.image_names()
        )

    def image_names(self) -> list[str]:
        """A bare npy file may be the user's own."""
        return [
            name
            for name in (() if self.named_shot else IMAGE_NAMES)
            if all((self.folder / f"{name}.{ending}").exists() for ending in ("npy", "json"))
        ]

    def image(self, name: str | None = None) -> Image:
        """One of IMAGE_NAMES; by default what the run's task made."""
        names = self.image_names()
        if not names:
            why = "`task: migrate` or `gradient` makes one"
            if self.makes_images:
                why = "it is written when the run ends; isofd-coord --resume finishes one"
            if self.named_shot:
                raise ViewError(f"one shot has no image of its own; name the folder {self.folder}")
            raise ViewError(f"{self.folder} holds no {name or 'image'}; {why}")
        item = load(self.folder / f"{name or names[0]}.npy") if name in (None, *names) else None
        if not isinstance(item, Image):
            raise ViewError(f"{self.folder} holds no {name or names[0]}; it has {listing(names)}")
        return item

    def images(self) -> list[Image]:
        return [self.image(name) for name in self.image_names()]

    def shot(self, number: int | None = None) -> Shot:
        """That shot, or the first."""
        if number is not None and number in self.other_shots:
            return self.other_shots[number]
        if "models" in self.plan:
            raise ViewError(
                f"{self.folder} holds a stack of models, whose gathers are all in traces.npy; "
                "read it with numpy.load, or with open_run(folder).stack()"
            )
        if not self.shots:
            raise ViewError(f"{self.folder} holds no shot yet")
        if number is None:
            return next(iter(self.shots.values()))
        if number not in self.shots:
            raise ViewError(f"{self.folder} holds no shot {number}; it has {listing(self.shots)}")
        return self.shots[number]


def _of_other_jobs(folder: Path, shots: dict[int, Shot]) -> list[int]:
    plan = _optional_json(folder / "plan.json")
    if "other_jobs" in plan:
        with reading(folder / "plan.json"):
            launches = {int(number): launch for number, launch in dict(plan["other_jobs"]).items()}
        return [n for n in shots if n in launches and shots[n].record.get("launch") == launches[n]]
    # The first release marked them in the report alone, and left out those past the job's last.
    with reading(folder / "report.json"):
        report = _optional_json(folder / "report.json")
        if not any("results of another job" in text for text in report.get("warnings", [])):
            return []
        marked = {shot["id"] for shot in report["shots"] if shot.get("other_job")}
        return [n for n in shots if n in marked or n > report["plan"]["shot_count"]]


def _open_folder(folder: Path) -> Run:
    with reading(folder):
        paths = list(folder.iterdir())
    names = {path.name for path in paths}
    numbered = sorted(
        (int(match[1]), path)
        for path in paths
        if (match := SHOT_FOLDER.fullmatch(path.name)) and path.is_dir()
    )
    if numbered or names & {*RUN_FILES, "inversion.json"}:
        shots = {number: Shot(number, path) for number, path in numbered}
        others = {n: Shot(n, shots.pop(n).folder, True) for n in _of_other_jobs(folder, shots)}
        return Run(folder, shots, other_shots=others)

    own_name = SHOT_FOLDER.fullmatch(folder.resolve().name)
    if own_name or "shot.json" in names:
        with reading(folder / "shot.json"):
            number = int(own_name[1] if own_name else read_json(folder / "shot.json")["id"])
        parent = folder.parent if folder.name == folder.resolve().name else folder.resolve().parent
        return Run(parent if own_name else folder, {number: Shot(number, folder)}, named_shot=True)
    hint = f"; did you mean {folder / 'out'}?" if (folder / "out" / "plan.json").exists() else ""
    raise ViewError(f"{folder} holds no results of isofd: no report.json and no shot folder{hint}")


@dataclass(frozen=True)
class FileShot(Shot):
    """One of the shots in a SEG-Y or SU file."""

    file: GatherFile | None = None

    def _names(self, kind: str) -> list[str]:
        return []

    def components(self) -> list[str]:
        return ["p"]

    def gather(self, component: str | None = None) -> Gather:
        if component not in (None, "p"):
            raise ViewError(f"--component picks from a shot's folder; {self.folder} is one file")
        assert self.file is not None
        return self.file.gather(self.id)


@dataclass(frozen=True)
class FileRun(Run):
    """A SEG-Y or SU file of several shots, which `folder` names."""

    file: GatherFile | None = None


def _open_gathers(path: Path) -> Run | Result:
    """Without segyio, a file that is laid out as isofd's are is still shown, as one gather."""
    if not has_segyio():
        try:
            if path.suffix.lower() != ".su":
                return load(path)
        except ViewError as error:
            raise ViewError(f"{error}; {NEEDS_SEGYIO}") from None
        raise ViewError(f"{path}: {NEEDS_SEGYIO}")
    try:
        file = GatherFile(path)
    except ViewError:
        # segyio takes at most 32,767 samples a trace, and isofd may write more.
        with suppress(ViewError):
            return load(path)
        raise
    if len(file) == 1:
        return file.gather(1)
    shots: dict[int, Shot] = {n: FileShot(n, path, file=file) for n in range(1, len(file) + 1)}
    return FileRun(path, shots, file=file)


def open_path(path: Path) -> Run | Result:
    """Whatever a user may name: a run's folder or report, a shot's folder, or one result."""
    with reading(path):
        if not path.exists():
            raise ViewError(f"{path} does not exist")
        if path.is_dir():
            return _open_folder(path)
        if path.suffix.lower() in SUFFIXES and not path.with_suffix(".json").exists():
            return _open_gathers(path)
        return _open_folder(path.parent) if path.name in (*RUN_FILES, "shot.json") else load(path)


def open_folder(path: Path) -> Run:
    found = open_path(path)
    if not isinstance(found, Run) or isinstance(found, FileRun):
        raise ViewError(f"{path} is one file; name the folder of a run or a shot")
    return found
