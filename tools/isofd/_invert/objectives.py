"""What a stage minimises: a misfit and its gradient, for a velocity or for an image."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._arrays import Array, Floats, in_threads
from .._solver import Solver
from .data import UNFILTERED, LowPass, PreparedGroups, Recordings

Objective = Callable[[Floats], "tuple[float, Floats]"]
# As in worker/tasks/imaging/misfit.c.
ENERGY_FLOOR = 1e-10


def waveform_misfit(
    solver: Solver, recordings: Recordings, low_pass: LowPass, wavelet: Floats
) -> Objective:
    """The workers' own misfit, of filtered data and the traces of a filtered wavelet."""
    groups = PreparedGroups(recordings, lambda shots: recordings.filtered(shots, low_pass))
    wavelet = low_pass(wavelet)

    def evaluate(v: Floats) -> tuple[float, Floats]:
        misfit, gradient = 0.0, np.zeros(v.shape)
        for group in groups:
            value, share = solver.gradient(
                v, group.traces, shots=group.shots, wavelet=wavelet, live=group.live
            )
            misfit += value
            gradient += share
        return misfit, gradient.astype(np.float32)

    return evaluate


@dataclass(frozen=True)
class Comparison:
    """What is done to modelled and recorded traces alike: a filter, their weights, a filter."""

    before: LowPass = UNFILTERED
    after: LowPass = UNFILTERED
    correlates: bool = False
    is_born: bool = False  # a model is then an image, in the solver's own velocity
    subtracts: bool = False  # the traces of that velocity from the recorded ones


def compared_misfit(
    solver: Solver, recordings: Recordings, wavelet: Floats, how: Comparison
) -> Objective:
    """A misfit that is measured here, between a run for the traces and one for the adjoint."""
    interval, wavelet = float(solver.times[1]), how.before(wavelet)

    def prepare(shots: range) -> tuple[range, Floats, Floats]:
        group = recordings.filtered(shots, how.before)
        target, weights = group.traces, solver._weights(shots, group.live)
        if how.subtracts:
            target -= solver.forward(shots=shots, wavelet=wavelet)
        target *= weights
        in_threads(lambda row: np.copyto(target[row], how.after(target[row])), len(shots))
        return shots, target, weights

    def measure(traces: Floats, target: Floats, weights: Floats) -> float:
        """Leaves the misfit's derivative in `traces`."""

        def of_shot(row: int) -> float:
            ours = how.after(traces[row] * weights[row])
            if how.correlates:
                value, derivative = _correlation(ours, target[row])
            else:
                ours -= target[row]
                value, derivative = interval / 2 * energy(ours), interval * ours
            np.multiply(how.after.transposed(derivative), weights[row], out=traces[row])
            return value

        return sum(in_threads(of_shot, len(traces)))

    groups = PreparedGroups(recordings, prepare)

    def evaluate(model: Floats) -> tuple[float, Floats]:
        misfit, gradient = 0.0, np.zeros(model.shape)
        for shots, target, weights in groups:
            if how.is_born:
                v, traces = None, solver.born(None, model, shots=shots, wavelet=wavelet)
            else:
                v, traces = model, solver.forward(model, shots=shots, wavelet=wavelet)
            misfit += measure(traces, target, weights)
            gradient += solver.adjoint(v, traces, shots=shots, wavelet=wavelet)
        return misfit, gradient.astype(np.float32)

    return evaluate


def energy(traces: Array) -> float:
    return float(np.square(traces, dtype=np.float64).sum())


def _correlation(modelled: Floats, recorded: Floats) -> tuple[float, Floats]:
    """Of one gather, with its derivative."""
    derivative, is_heard = np.zeros_like(modelled), recorded.any(axis=-1)
    ours, theirs = (gather[is_heard].astype(np.float64) for gather in (modelled, recorded))
    if not ours.any():
        return float(len(ours)), derivative
    theirs /= np.linalg.norm(theirs, axis=-1, keepdims=True)
    energies = np.square(ours).sum(axis=-1, keepdims=True)
    energies += ENERGY_FLOOR * energies.mean()
    theirs /= np.sqrt(energies)
    cosines = (ours * theirs).sum(axis=-1, keepdims=True)
    pulls = cosines / energies
    derivative[is_heard] = (pulls + ENERGY_FLOOR * pulls.mean()) * ours - theirs
    return float((1 - cosines).sum()), derivative
