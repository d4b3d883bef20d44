"""Fitting the wavelet to the recorded traces."""

from __future__ import annotations

import numpy as np

from .._arrays import Array, Floats, in_threads
from .._solver import Solver
from .._task import is_live
from .._wavelets import cross_spectrum, padded_length
from .data import Recordings, ShotGroup

# The share of the modelled traces' greatest power under which a frequency is left out.
WATER_LEVEL = 1e-5
FADED_SHARE = 0.1
# Of the greatest amplitude: where a wavelet or a trace begins.
ONSET_SHARE = 1e-3


def estimate_wavelet(
    solver: Solver, recordings: Recordings, v: Floats, *, ignores_amplitude: bool
) -> Floats:
    """The job's wavelet, through the filter that best turns its traces into the recorded ones.

    Where the job has a wavelet for each shot, each is fitted to its own traces.
    """
    spectra, guess = [], solver.wavelet
    delay = int(_onset(guess).max())
    for group in map(recordings.read, recordings.groups):
        spectra += _spectra(group, solver.forward(v, shots=group.shots), delay, ignores_amplitude)
    summed = np.array(spectra) if guess.ndim == 2 else np.sum(spectra, axis=0)
    cross, power = np.moveaxis(summed, -2, 0)
    floor = WATER_LEVEL * power.real.max(axis=-1, keepdims=True)
    is_heard = np.abs(cross).max(axis=-1, keepdims=True) > 0
    matching = np.divide(cross, power.real + floor, out=np.ones_like(cross), where=is_heard)
    samples = guess.shape[-1]
    fitted = np.fft.irfft(matching * np.fft.rfft(guess.astype(float), padded_length(samples)))
    return np.asarray(fitted[..., :samples] * _fade(np.array(samples), samples), np.float32)


def _onset(traces: Floats) -> Array:
    sizes = np.abs(traces)
    return np.asarray((sizes > ONSET_SHARE * sizes.max(axis=-1, keepdims=True)).argmax(axis=-1))


def _fade(ends: Array, samples: int) -> Array:
    """Weights that fall to zero at each end, since a cut would spread over all frequencies."""
    left = (ends[..., None] - np.arange(samples)) / np.maximum(FADED_SHARE * ends[..., None], 1)
    return np.asarray(np.sin(np.pi / 2 * left.clip(0, 1)) ** 2)


def _spectra(
    group: ShotGroup, modelled: Floats, delay: int, ignores_amplitude: bool
) -> list[Array]:
    """For each shot: the recorded times the modelled spectrum, and the modelled power."""
    samples = modelled.shape[-1]

    def of_shot(row: int) -> Array:
        ends, which = np.unique(group.live["end"][row], return_inverse=True)
        weights = _fade(ends, samples)[which] * is_live(group.live[row], samples)
        if (starts := group.live["start"][row]).max() > 0:
            # A trace that lacks its beginning is no convolution of the wavelet.
            is_whole = _onset(modelled[row]) - delay >= starts
            if weights[is_whole].any():
                weights[~is_whole] = 0
        ours, theirs = weights * modelled[row], weights * group.traces[row]
        for gather in (ours, theirs) if ignores_amplitude else ():
            norms = np.linalg.norm(gather, axis=-1, keepdims=True)
            gather /= np.where(norms > 0, norms, 1)
        return np.array([cross_spectrum(theirs, ours), cross_spectrum(ours, ours)])

    return in_threads(of_shot, len(modelled))
