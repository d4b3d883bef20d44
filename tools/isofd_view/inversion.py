"""inversion.json: what isofd-invert has done so far, from which it resumes."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from .errors import counted
from .formats import Json, read_json, reading
from .results import Run

STATE_FILE = "inversion.json"
ITERATIONS = "iterations"
RESULTS = {"fwi": "velocity", "lsrtm": "image"}


def model_name(method: str, iteration: int) -> str:
    return f"{ITERATIONS}/{RESULTS[method]}-{iteration:04}.npy"


def holds_inversion(path: Path) -> bool:
    return (path / STATE_FILE).exists()


@dataclass
class StageRecord:
    settings: Json  # max_frequency, iterations and smoothing
    first: int  # the iteration whose model it starts from
    origin: int  # that at which its optimiser last started
    misfits: list[float] = field(default_factory=list)  # from iteration `first` on, in its band
    is_done: bool = False


@dataclass
class InversionState:
    method: str
    job: dict[str, str]
    plan: Json
    extras: list[str] = field(default_factory=list)  # the files that only some runs write
    status: str = "running"
    stages: list[StageRecord] = field(default_factory=list)
    checksums: list[str] = field(default_factory=list)  # of each iteration's model, from 0
    gradients: int = 0
    seconds: float = 0
    warnings: list[str] = field(default_factory=list)
    fault: Json | None = None

    @property
    def iteration(self) -> int:
        """The last whose model is kept; -1 before the first model is."""
        return len(self.checksums) - 1

    @property
    def misfit(self) -> float | None:
        return next((stage.misfits[-1] for stage in self.stages[::-1] if stage.misfits), None)

    def status_in(self, folder: Path) -> str:
        """`killed` where it says `running` and no run is alive."""
        is_alive = self.status != "running" or Run(folder, {}).status == "running"
        return self.status if is_alive else "killed"

    def fields(self) -> Json:
        return asdict(self)

    @staticmethod
    def read(folder: Path) -> InversionState:
        content = read_json(folder / STATE_FILE)
        with reading(folder / STATE_FILE):
            state = InversionState(*(content[key.name] for key in fields(InversionState)))
            state.job, state.plan = dict(state.job), dict(state.plan)
            state.extras, state.warnings = list(state.extras), list(state.warnings)
            state.checksums = [str(each) for each in state.checksums]
            state.gradients, state.seconds = int(state.gradients), float(state.seconds)
            state.stages = [_stage_from(stage, state.iteration) for stage in content["stages"]]
            if state.method not in RESULTS:
                raise ValueError(f"its method is {state.method!r}")
        return state


def _stage_from(stored: Json, last: int) -> StageRecord:
    first, origin = int(stored["first"]), int(stored["origin"])
    misfits = [float(misfit) for misfit in stored["misfits"]]
    if not 0 <= first <= origin <= first + max(len(misfits) - 1, 0) <= last:
        raise ValueError("a stage names iterations that it does not have")
    return StageRecord(dict(stored["settings"]), first, origin, misfits, bool(stored["is_done"]))


def stage_text(stage: StageRecord) -> str:
    frequency = stage.settings.get("max_frequency")
    return f"to {frequency:g} Hz" if frequency else "unfiltered"


def inversion_facts(folder: Path, state: InversionState) -> list[tuple[str, str]]:
    work = counted(max(state.iteration, 0), "iteration"), counted(state.gradients, "gradient")
    facts = [
        ("Results", str(folder)),
        ("Status", state.status_in(folder)),
        ("Task", f"{state.method}, into {RESULTS[state.method]}.npy"),
        ("Work", f"{work[0]} and {work[1]} in {state.seconds:.1f} s"),
    ]
    if state.fault:
        facts.append(("Fault", str(state.fault.get("message"))))
    for number, stage in enumerate(state.stages, 1):
        if stage.misfits:
            change = f"misfit from {stage.misfits[0]:.4g} to {stage.misfits[-1]:.4g}"
            done = counted(len(stage.misfits) - 1, "iteration")
            facts.append((f"Stage {number}", f"{stage_text(stage)}: {change} in {done}"))
    return facts
