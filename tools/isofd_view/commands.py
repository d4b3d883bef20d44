"""The five commands. Matplotlib is slow to import, so only those that draw import it."""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

from .compare import Difference, compare, compare_runs, compare_shots
from .data import Frames, Gather, Result
from .errors import ViewError, printable, tell
from .gather_file import SUFFIXES
from .inversion import InversionState, holds_inversion, inversion_facts
from .results import FileRun, Run, open_folder, open_path
from .saving import PICTURE_FORMATS, format_of, replacing
from .summary import facts_text, info_text, shots_to_show

SHOTS_IN_REPORT = 4


def _narrowed(found: Run | Result, shot: int | None) -> Run | Result:
    if shot is None:
        return found
    if isinstance(found, FileRun):
        return found.shot(shot).gather()
    if isinstance(found, Run):
        return Run(found.folder, {shot: found.shot(shot)})
    if found.shot != shot:
        raise ViewError(f"--shot {shot}: {found.path} is one file, and not of that shot")
    return found


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    print(path)


def info(arguments: Namespace) -> int:
    if holds_inversion(arguments.path) and arguments.shot is None:
        text = facts_text(inversion_facts(arguments.path, InversionState.read(arguments.path)))
    else:
        text = info_text(_narrowed(open_path(arguments.path), arguments.shot))
    if arguments.output:
        format_of(arguments.output, ("txt",))
        _write_text(arguments.output, text + "\n")
    else:
        print(text)
    return 0


def plot(arguments: Namespace) -> int:
    from .drawing import draw_picture

    print(draw_picture(arguments))
    return 0


def movie(arguments: Namespace) -> int:
    from .drawing import draw_movie

    print(draw_movie(arguments))
    return 0


def _as_one_file(found: Run | Result, other: Run | Result) -> Run | Result:
    """What stands for a run beside one gather: all of a file's traces, or a folder's only shot."""
    if not isinstance(found, Run) or not isinstance(other, Gather):
        return found
    if isinstance(found, FileRun) and found.file:
        return found.file.gather(None)
    is_field_file = other.path.suffix.lower() in SUFFIXES and other.shot is not None
    return found.shot().gather() if is_field_file and len(found.shots) == 1 else found


def _outcomes(arguments: Namespace) -> Iterable[Difference | str]:
    ours, theirs = (
        _narrowed(open_path(path), arguments.shot)
        for path in (arguments.result, arguments.reference)
    )
    ours, theirs = _as_one_file(ours, theirs), _as_one_file(theirs, ours)
    if isinstance(ours, Run) and isinstance(theirs, Run):
        if ours.named_shot and theirs.named_shot:
            return compare_shots(ours.shot(), theirs.shot())
        return compare_runs(ours, theirs)
    if isinstance(ours, Run) or isinstance(theirs, Run):
        raise ViewError(
            f"cannot compare {arguments.result} with {arguments.reference}: "
            "name two folders or two files"
        )
    return [compare(ours.path.name, ours, theirs)]


def _badness(difference: Difference) -> float:
    return math.inf if math.isnan(difference.error) else difference.error


def diff(arguments: Namespace) -> int:
    if arguments.output:
        format_of(arguments.output, PICTURE_FORMATS)
    elif arguments.time is not None:
        raise ViewError("--time picks the frame of a picture; name one with -o")
    count, failures, worst = 0, 0, None
    for outcome in _outcomes(arguments):
        print(printable(str(outcome)))
        count += 1
        failures += isinstance(outcome, str) or _badness(outcome) > arguments.tolerance
        if isinstance(outcome, Difference) and (
            arguments.time is None or isinstance(outcome.result, Frames)
        ):
            worst = max(worst or outcome, outcome, key=_badness)
    if count == 0:
        raise ViewError(f"{arguments.result} and {arguments.reference} hold nothing to compare")
    if arguments.output and not worst:
        tell(f"{arguments.output} is not written, since there is no pair to draw")
    if arguments.output and worst:
        from .diff_figure import plot_difference
        from .sheet import style

        with style():
            plot_difference(worst, arguments.time).save(arguments.output, arguments.dpi)
        print(arguments.output)
    verdict = f"FAIL: {failures} of {count} not" if failures else "PASS:"
    print(f"{verdict} within the tolerance of {arguments.tolerance:g}")
    return 1 if failures else 0


def report(arguments: Namespace) -> int:
    from .inversion_report import inversion_page
    from .report import report_page
    from .sheet import style

    output = arguments.output or Path("report.html")
    format_of(output, ("html", "htm"))
    if holds_inversion(arguments.path):
        if arguments.shots:
            raise ViewError("--shots does not apply to an inversion")
        _write_text(output, inversion_page(arguments.path, InversionState.read(arguments.path)))
        return 0
    run = open_folder(arguments.path)
    if arguments.shots:
        for span in arguments.shots:
            if not any(number in span for number in run.shots):
                run.shot(span.start)  # names the shots that there are
        shots = [s for s in run.shots.values() if any(s.id in span for span in arguments.shots)]
    else:
        shots = shots_to_show(run, SHOTS_IN_REPORT)
    with style():
        _write_text(output, report_page(run, shots))
    return 0


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    command.__name__: command for command in (info, plot, movie, diff, report)
}
