"""What a stage minimises: a misfit and its gradient, for a velocity or for an image."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._arrays import Array, Floats, in_threads
from .._solver import Solver
from .data import LowPass, PreparedGroups, Recordings

Objective = Callable[[Floats], "tuple[float, Floats]"]


def waveform_misfit(
    solver: Solver, recordings: Recordings, low_pass: LowPass, wavelet: Floats
) -> Objective:
    groups = PreparedGroups(recordings, lambda shots: recordings.filtered(shots, low_pass))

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


def born_misfit(
    solver: Solver, recordings: Recordings, low_pass: LowPass, wavelet: Floats, subtracts: bool
) -> Objective:
    """The l2 misfit of an image's Born data, in the solver's own model."""
    interval = float(solver.times[1])

    def prepare(shots: range) -> tuple[range, Floats, Floats]:
        group = recordings.filtered(shots, low_pass)
        if subtracts:
            group.traces[...] -= solver.forward(shots=shots, wavelet=wavelet)
        return shots, group.traces, solver._weights(shots, group.live)

    groups = PreparedGroups(recordings, prepare)

    def evaluate(image: Floats) -> tuple[float, Floats]:
        misfit, gradient = 0.0, np.zeros(image.shape)
        for shots, target, weights in groups:
            traces = solver.born(None, image, shots=shots, wavelet=wavelet)
            misfit += interval / 2 * _weigh_residuals(traces, target, weights)
            gradient += solver.adjoint(None, traces, shots=shots, wavelet=wavelet)
        return misfit, (interval * gradient).astype(np.float32)

    return evaluate


def energy(traces: Array) -> float:
    return float(np.square(traces, dtype=np.float64).sum())


def _weigh_residuals(traces: Floats, target: Floats, weights: Floats) -> float:
    """Returns the weighted residuals' energy, and leaves half its derivative in `traces`."""

    def of_shot(row: int) -> float:
        residual = traces[row]
        residual -= target[row]
        residual *= weights[row]
        total = energy(residual)
        residual *= weights[row]
        return total

    return sum(in_threads(of_shot, len(traces)))
