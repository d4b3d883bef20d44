"""The derivative for the wavelet.

Traces are the wavelet convolved with the response to an impulse, so the transpose is a correlation
with that response.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ._arrays import Array, Floats, in_threads
from ._errors import refusal

# A wavelet's samples are joined by a sinc that reaches this far, and must start after t = 0.
SINC_REACH = 16
# The dispersion correction would move an impulse's highest frequencies to before t = 0. So it is a
# windowed sinc whose lobes are at least this many steps long. No grid carries waves above its band.
STEPS_A_LOBE, LOBES, KAISER_SHAPE = 3, 10, 9
TRACES_AT_ONCE = 256


def impulse(samples: int, steps_a_sample: float) -> Floats:
    lobe = STEPS_A_LOBE / steps_a_sample
    centre = max(SINC_REACH, math.ceil(LOBES * lobe))
    if samples <= 2 * centre:
        raise refusal(
            f"traces of {samples} samples are too short for the wavelet's derivative",
            "make the solver with a longer time.duration",
        )
    wavelet = np.zeros(samples, np.float32)
    if lobe <= 1:
        wavelet[centre] = 1
    else:
        sinc = np.sinc(np.arange(-centre, centre + 1) / lobe) / lobe
        wavelet[: len(sinc)] = sinc * np.kaiser(len(sinc), KAISER_SHAPE)
    return wavelet


def padded_length(samples: int) -> int:
    """A length that is quick to transform, and at which no lag wraps round."""
    return min(odd << ((2 * samples - 1) // odd).bit_length() for odd in (1, 3, 5))


def cross_spectrum(first: Array, second: Array) -> Array:
    """The sum over two gathers' traces of the first's spectrum times the second's conjugate."""
    length = padded_length(first.shape[-1])
    ours, theirs = (gather.reshape(-1, gather.shape[-1]) for gather in (first, second))
    total = np.zeros(length // 2 + 1, np.complex128)
    for start in range(0, len(ours), TRACES_AT_ONCE):
        part = slice(start, start + TRACES_AT_ONCE)
        spectra = (np.fft.rfft(each[part].astype(np.float64), length) for each in (ours, theirs))
        with np.errstate(invalid="ignore"):
            total += (next(spectra) * next(spectra).conj()).sum(axis=0)
    return total


def correlations(data: Sequence[Array], responses: Sequence[Array], centre: int) -> Array:
    """For each pair, the data times the response, with its impulse moved to each sample."""
    spectra = in_threads(lambda index: cross_spectrum(data[index], responses[index]), len(data))
    return np.roll(np.fft.irfft(spectra), centre, axis=-1)[:, : data[0].shape[-1]]
