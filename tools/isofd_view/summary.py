"""What a run or a file holds, in words. `info` prints it and `report` puts it on a page."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from .data import Gather, Image, Result, Slice
from .errors import counted, listing, printable
from .formats import Json, reading
from .mapped import value_range
from .results import FileRun, Run, Shot
from .units import interval_text, times_text

Facts = list[tuple[str, str]]

TIME_KINDS = ("compute", "halo", "barrier", "output")
MOST_SHOTS_LISTED = 12
STATUS_NOTES = {
    "killed": "it ended without a report; isofd-coord --resume goes on",
    "interrupted": "isofd-coord --resume goes on",
}


@dataclass(frozen=True)
class Worker:
    name: str
    seconds: tuple[float, ...]  # by TIME_KINDS

    @property
    def shares(self) -> list[float]:
        return [part / (sum(self.seconds) or 1.0) for part in self.seconds]


@dataclass(frozen=True)
class Fault:
    heading: str
    lines: list[str]


@dataclass(frozen=True)
class Summary:
    facts: Facts
    faults: list[Fault]
    warnings: list[str]
    workers: list[Worker]
    plan: list[str]


def _device(record: Json) -> str:
    if record.get("device") is None:
        return ""
    if record["device"] < 0:
        return "CPU"
    name = record.get("device_name")
    return f"GPU {record['device']}" + (f" ({name})" if name else "")


def _fault(record: Json, title: str) -> Fault:
    where = [f"{key} {record[key]}" for key in ("rank", "host") if record.get(key) is not None]
    where += [_device(record), record.get("device_uuid") or ""]
    where += [f"{key} {record[key]}" for key in ("shot", "step") if record.get(key) is not None]
    lines = [*record["message"].splitlines(), *(record.get("detail") or "").splitlines()]
    for consequence in record.get("consequences") or []:
        lines.append(f"then: {consequence}")
    if record.get("hint"):
        lines.append(f"hint: {record['hint']}")
    return Fault(f"{title} ({record['kind']}): {', '.join(filter(None, where))}", lines)


def _faults(run: Run, report: Json) -> list[Fault]:
    """The run's first cause, then those of other failed shots, then those that were overcome."""
    first = report.get("fault")
    faults = [_fault(first, "Fault")] if first else []
    for shot in run.shots.values():
        if shot.record.get("fault") and not (first and first.get("shot") == shot.id):
            with reading(shot.folder / "shot.json"):
                faults.append(_fault(shot.record["fault"], "Fault"))
    return faults + [_fault(record, "Recovered fault") for record in report.get("recovered", [])]


def _worker(record: Json, several_hosts: bool) -> Worker:
    name = f"rank {record['rank']}" + (f" on {record['host']}" if several_hosts else "")
    seconds = tuple(float(record["seconds"][kind]) for kind in TIME_KINDS)
    return Worker(f"{name}, {_device(record)}", seconds)


def _plan_facts(plan: Json) -> Facts:
    if not plan:
        return []
    grid = plan["grid"]
    shape = " × ".join(str(size) for size in grid["shape"])
    spacing = " × ".join(f"{step:.6g}" for step in grid["spacing"])
    duration_s = plan["steps"] * plan["dt"]
    steps = f"{counted(plan['steps'], 'step')} of {interval_text(plan['dt'])}"
    return [
        ("Run file", str(plan["run_file"])),
        *([("Task", str(plan["task"]))] if plan.get("task", "forward") != "forward" else []),
        ("Grid", f"{shape} nodes, {spacing} m apart"),
        ("Time", f"{steps}, {times_text(duration_s)}"),
    ]


def _speed_facts(report: Json) -> Facts:
    team = [str(report["backend"]), counted(len(report["workers"]), "worker")]
    team += [f"{' and '.join(sorted(set(report['halo'])))} halos"] if report["halo"] else []
    facts = [("Back end", ", ".join(team))]
    if report.get("kernel"):
        facts.append(("Kernel", str(report["kernel"])))
    if report["loop_seconds"]:
        rate, loop_s = report["gpoints_per_second"], report["loop_seconds"]
        facts.append(("Speed", f"{rate:.3g} GPt/s over {loop_s:,.3f} s of time loops"))
    return facts


def summarise(run: Run) -> Summary:
    # The report of an earlier run says nothing of the one that is going, or was killed.
    report = {} if run.status in ("running", "killed") else run.report
    note = STATUS_NOTES.get(run.status)
    facts = [("Status", run.status + (f" ({note})" if note else ""))]
    with reading(run.folder / "plan.json"):
        facts += _plan_facts(run.plan)
        plan = [str(line) for line in run.plan.get("text", [])]
        tally = Counter(shot.status for shot in run.shots.values())
        shots = ", ".join(f"{count:,} {status}" for status, count in tally.items()) or "none"
        planned = run.plan.get("shot_count", 0)
        facts.append(("Shots", shots + (f", of {planned:,}" if planned > len(run.shots) else "")))
    if run.other_shots:
        facts.append(("Left out", f"shots of another job: {listing(run.other_shots)}"))
    with reading(run.folder / "report.json"):
        if report.get("misfit") is not None:
            facts.append(("Misfit", f"{report['misfit']:.9g}"))
        facts += _speed_facts(report) if report else []
        workers = report.get("workers", [])
        several_hosts = len({worker["host"] for worker in workers}) > 1
        return Summary(
            facts=facts,
            faults=_faults(run, report),
            warnings=[str(warning) for warning in report.get("warnings", [])],
            workers=[_worker(worker, several_hosts) for worker in workers],
            plan=plan,
        )


def describe_shot(shot: Shot) -> str:
    record = shot.record
    with reading(shot.folder / "shot.json"):
        text = shot.status
        if shot.status in ("failed", "interrupted"):
            text += f" at step {record['step']:,} of {record['steps']:,}"
        if record.get("resumed_from_step"):
            text += f", resumed from step {record['resumed_from_step']:,}"
        if record.get("misfit") is not None:
            text += f", misfit {record['misfit']:.6g}"
    return text


def describe(item: Result) -> str:
    if isinstance(item, Gather):
        parts = [f"{counted(len(item.values), 'trace')} of {counted(item.time.size, 'sample')}"]
        if item.time.unit and item.time.size:
            end = times_text(item.time.nodes[-1])
            parts.append(f"every {interval_text(item.time.spacing)} to {end}")
        if item.dead is not None and item.dead.any():
            parts.append(f"{item.dead.sum():,} dead")
        return ", ".join(parts + ["partial and uncorrected"] * item.partial)
    shape = " × ".join(str(axis.size) for axis in item.axes)
    if isinstance(item, Image):
        return f"{shape} nodes" + (f", summed over {item.shots_text}" if item.shots else "")
    parts = [f"{counted(len(item.values), 'frame')} of {shape} nodes"]
    if item.times_s is not None and len(item.times_s):
        start_s, end_s = item.times_s[0], item.times_s[-1]
        span = times_text(start_s, end_s) if end_s > start_s else f"at {times_text(end_s)}"
        parts += [item.plane.place if isinstance(item, Slice) else "", span]
    parts += [f"partial: {item.frames_planned:,} planned"] if item.partial else []
    return ", ".join(filter(None, parts))


def shots_to_show(run: Run, most: int) -> list[Shot]:
    """The first shots, but those in trouble before the others."""
    chosen = sorted(run.shots.values(), key=lambda shot: shot.status == "ok")[:most]
    return sorted(chosen, key=lambda shot: shot.id)


def _aligned(facts: Facts, indent: str = "") -> list[str]:
    width = max((len(name) for name, _ in facts), default=0)
    return [f"{indent}{name:{width}}  {value}" for name, value in facts]


def _run_lines(run: Run) -> list[str]:
    summary = summarise(run)
    lines = _aligned([("Results", str(run.folder)), *summary.facts])
    for fault in summary.faults:
        lines += ["", fault.heading, *(f"  {line}" for line in fault.lines)]
    for warning in summary.warnings:
        lines += ["", *f"Warning: {warning}".splitlines()]
    times = [
        (worker.name, "  ".join(f"{k} {s:4.0%}" for k, s in zip(TIME_KINDS, worker.shares)))
        for worker in summary.workers
    ]
    lines += ["", "Workers", *_aligned(times, "  ")] if times else []
    images = [(image.path.name, describe(image)) for image in run.images()]
    lines += ["", "Images", *_aligned(images, "  ")] if images else []
    shown = shots_to_show(run, MOST_SHOTS_LISTED)
    for shot in shown:
        lines += ["", f"Shot {shot.id}: {describe_shot(shot)}"]
        lines += _aligned([(item.path.name, describe(item)) for item in shot.items()], "  ")
    if len(shown) < len(run.shots):
        lines += ["", f"and {len(run.shots) - len(shown):,} more; --shot N describes one"]
    return lines


def _file_lines(item: Result) -> list[str]:
    facts = [("File", str(item.path)), ("Holds", describe(item))]
    if item.shot is not None:
        facts.append(("Shot", str(item.shot)))
    if isinstance(item, Gather):
        if item.shot is not None and item.source is not None:
            facts.append(("Source", item.position_label(item.source)))
    elif item.shot is not None or isinstance(item, Image):
        facts += [
            (axis.name, f"{axis.origin:.10g} to {axis.nodes[-1]:.10g} m by {axis.spacing:g}")
            for axis in item.axes
        ]
    if 0 < item.values.nbytes <= 1 << 28:  # info stays quick on any file
        facts.append(("Values", "{:.6g} to {:.6g}".format(*value_range(item.values))))
    return _aligned(facts)


def facts_text(facts: list[tuple[str, str]]) -> str:
    return "\n".join(map(printable, _aligned(facts)))


def info_text(found: Run | Result) -> str:
    if isinstance(found, FileRun) and found.file:
        facts = [("File", str(found.folder)), ("Holds", found.file.describe())]
        facts.append(("Records", listing(found.file.records)))
        return facts_text(facts)
    lines = _run_lines(found) if isinstance(found, Run) else _file_lines(found)
    return "\n".join(map(printable, lines))
