"""Symmetric, clipped colour scales."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .mapped import Array, copy_out, spread

# Values this far under the peak are where the wave has not been, and do not set the scale.
QUIET = 1e-3
SAMPLED_FRAMES = 16
SAMPLED_SIDE = 400


def bounded(values: Array, limit: float) -> Array:
    """For drawing: a spike would ring when interpolated, and a cut at the limit looks ragged."""
    return np.asarray(np.clip(values, -3 * limit, 3 * limit))


@dataclass(frozen=True)
class Clip:
    """Where colours saturate: at `limit` if one is given, else at a percentile of |values|."""

    percentile: float = 98.0
    limit: float | None = None

    def _measure(self, values: Array) -> float:
        sizes = np.abs(values[np.isfinite(values)].astype(np.float64))
        loud = sizes[sizes > QUIET * sizes.max(initial=0.0)]
        return float(np.percentile(loud, self.percentile)) if loud.size else 0.0

    def of(self, values: Array) -> float:
        return self.limit or self._measure(values) or 1.0

    def of_frames(self, frames: Array) -> float:
        """One limit for a whole movie, from a sample of it.

        The median frame sets it: the first ones, with the source still sounding, would leave
        the rest pale, and a field that blows up would leave it blank.
        """
        if self.limit:
            return self.limit
        a, b = (max(1, side // SAMPLED_SIDE) for side in frames.shape[1:])
        sampled = spread(len(frames), SAMPLED_FRAMES)
        limits = [self._measure(copy_out(frames[frame, ::a, ::b])) for frame in sampled]
        sounding = [limit for limit in limits if limit > 0]
        if not sounding:
            return 1.0
        # Frames after the wave has left must not set it either.
        early = np.median(sounding[: max(1, len(sounding) // 4)])
        return float(np.median([limit for limit in sounding if limit > 0.02 * early]))
