"""From the optimiser's unknowns to a model, and from a model's gradient back to theirs."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from .._arrays import Array, Floats

# Of the median illumination. It keeps the weights of unlit nodes finite.
ILLUMINATION_FLOOR = 0.1


def preconditioner(illumination: Floats, v: Floats, freedom: Floats) -> Array:
    """The inverse root of an estimate of the Hessian's diagonal, with 1 as its largest value.

    Traces change more slowly with a higher velocity, so the unknown is in effect the slowness.
    """
    lit = illumination[(freedom > 0) & (illumination > 0)]
    if not lit.size:
        return np.ones(v.shape)
    weights: Array = (illumination / float(np.median(lit)) + ILLUMINATION_FLOOR) ** -0.5 * v**2
    return weights / float(weights.max())


class Update:
    """model = clip(origin + weights * smooth(x)).

    The optimiser's steps in x follow the transpose of that map, so the model's steps are weighted
    and smoothed twice. Clipping stands in for bounds on x, which smoothing would not keep.
    """

    def __init__(
        self,
        origin: Floats,
        weights: Array,
        sigmas: Sequence[float],
        limits: tuple[Array, Array],
    ) -> None:
        """`sigmas` are those of the smoothing of the model's steps, in nodes."""
        self._origin, self._weights, self._limits = origin, weights.astype(np.float64), limits
        self._sigmas = [min(s, size) / math.sqrt(2) for s, size in zip(sigmas, origin.shape)]
        self._is_clipped = np.zeros(origin.shape, bool)

    def model(self, x: Array) -> Floats:
        wanted = self._origin + self._weights * self._smooth(x.reshape(self._origin.shape))
        model = np.where(self._weights > 0, wanted.clip(*self._limits), self._origin)
        self._is_clipped = model != wanted
        return model.astype(np.float32)

    def gradient(self, of_model: Floats) -> Array:
        """At the x that `model` was last given."""
        return self._smooth(np.where(self._is_clipped, 0, self._weights * of_model)).ravel()

    def scale_first_step(self, of_model: Floats, most_m_s: float) -> bool:
        """L-BFGS starts with a step of length 1. Returns whether there is a direction for it."""
        direction = self.gradient(of_model)
        if not direction.any():
            return False
        direction /= np.linalg.norm(direction)
        step = self._weights * self._smooth(direction.reshape(self._origin.shape))
        self._weights *= most_m_s / np.abs(step).max()
        return True

    def _smooth(self, values: Array) -> Array:
        """With zeros beyond the grid it is its own transpose."""
        if not any(self._sigmas):
            return values
        return np.asarray(ndimage.gaussian_filter(values, self._sigmas, mode="constant"))
