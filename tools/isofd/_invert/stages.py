"""Running the stages, and taking them up again.

SciPy keeps the optimiser's state to itself. So a stage's gradients are stored, and a resumed stage
starts at its beginning and is answered from those. It then goes on with the bits of a run that was
never stopped.
"""

from __future__ import annotations

import time
from dataclasses import asdict

from isofd_view.inversion import InversionState, StageRecord

from .._arrays import Floats
from .._errors import refusal, say, warn
from .descent import descend
from .folder import ELSEWHERE, WAVELET_FILE, InversionFolder, checksum
from .problem import InverseProblem
from .settings import Stage


class PathNotRetraced(Exception):
    """With another SciPy or back end, rounding takes a resumed stage another way."""


def check_resumable(earlier: InversionState, job: dict[str, str], stages: list[Stage]) -> None:
    """Stages may be added, and those that have not begun may change."""
    before, now = dict(earlier.job), dict(job)
    for index, record in enumerate(earlier.stages):
        name = f"inversion.stages[{index}]"
        if index >= len(stages):
            before[name] = "begun"
            continue
        for keys, stage in ((before, record.settings), (now, asdict(stages[index]))):
            keys.update({f"{name}.{key}": f"{value:.15g}" for key, value in stage.items() if value})
    changes = {
        key: f"\n  {key} was {before.get(key, 'not set')}, and is {now.get(key, 'not set')}"
        for key in {**before, **now}
        if before.get(key) != now.get(key)
    }
    if changes:
        hint = f"undo the change, start again with --overwrite, or {ELSEWHERE}"
        if all(key.startswith("inversion.stages") for key in changes):
            hint = f"to go on further, keep those that have begun and add a stage; else {hint}"
        raise refusal(f"cannot resume: the job has changed{''.join(changes.values())}", hint)


class StageRunner:
    def __init__(
        self, problem: InverseProblem, folder: InversionFolder, state: InversionState
    ) -> None:
        self._problem, self._folder, self._state = problem, folder, state
        self._clock = time.monotonic()

    def run(self) -> None:
        state, folder, stages = self._state, self._folder, self._problem.settings.stages
        if not state.checksums:
            folder.save_model(0, self._problem.start)
            state.checksums.append(checksum(self._problem.start))
        folder.save_array(folder.result.name, folder.load_model(state, state.iteration))
        for index, stage in enumerate(stages):
            if index == len(state.stages):
                folder.drop_evaluations()
                state.stages.append(StageRecord(asdict(stage), state.iteration, state.iteration))
                self._save()
            if not state.stages[index].is_done:
                self._run_stage(f"stage {index + 1}/{len(stages)}", stage, state.stages[index])
        folder.drop_evaluations()

    def _save(self) -> None:
        now = time.monotonic()
        self._state.seconds += now - self._clock
        self._clock = now
        self._folder.save_state(self._state)

    def _run_stage(self, label: str, stage: Stage, record: StageRecord) -> None:
        problem, folder, state = self._problem, self._folder, self._state
        wavelet = problem.wavelet(folder.load_model(state, record.first))
        if problem.settings.estimate_wavelet:
            folder.save_array(WAVELET_FILE, wavelet)
        objective = problem.objective(stage, wavelet)
        iteration: int  # of the last model that the optimiser accepted

        def stored_objective(model: Floats) -> tuple[float, Floats]:
            result = folder.load_evaluation(model)
            if result is None:
                result = objective(model)
                folder.save_evaluation(model, *result)
                state.gradients += 1
            return result

        def accept(model: Floats, misfit: float) -> None:
            nonlocal iteration
            iteration += 1
            if iteration <= state.iteration and checksum(model) != state.checksums[iteration]:
                raise PathNotRetraced
            if iteration - record.first == len(record.misfits):
                self._keep(record, iteration, model, misfit)
                say(self._progress(label, stage, record))

        while True:
            origin, iteration = folder.load_model(state, record.origin), record.origin - 1
            left = stage.iterations - (record.origin - record.first)
            update = problem.update(stage, origin, wavelet)
            try:
                descend(stored_objective, update, origin, problem.first_step_m_s, left, accept)
                break
            except PathNotRetraced:
                warn(
                    f"{label} does not repeat here to the bit, so the optimiser starts anew from "
                    f"the model of iteration {state.iteration}"
                )
                record.origin = state.iteration
        if (done := state.iteration - record.first) < stage.iterations:
            say(f"{label} ends after {done} iterations, since no step lowers the misfit further")
        record.is_done = True
        self._save()

    def _keep(self, record: StageRecord, iteration: int, model: Floats, misfit: float) -> None:
        if iteration > self._state.iteration:
            self._folder.save_model(iteration, model)
            self._state.checksums.append(checksum(model))
        record.misfits.append(misfit)
        self._save()

    def _progress(self, label: str, stage: Stage, record: StageRecord) -> str:
        first, misfit = record.misfits[0], record.misfits[-1]
        share = f" ({misfit / first:.1%} of its first)" if first > 0 else ""
        return (
            f"{label} ({stage.band}), iteration {len(record.misfits) - 1}/{stage.iterations}: "
            f"misfit {misfit:.4e}{share}; gradient {self._state.gradients}, "
            f"{self._state.seconds:.1f} s"
        )
