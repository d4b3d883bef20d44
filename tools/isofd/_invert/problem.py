"""An inversion's checked inputs, and what each stage makes of them."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from isofd_view.errors import counted

from .._arrays import Array, Floats
from .._errors import refusal, say, warn
from .._solver import Solver
from .._task import is_live
from . import descent
from .data import LowPass, Recordings, available_bytes, keeps_prepared
from .folder import checksum
from .objectives import Comparison, Objective, compared_misfit, energy, waveform_misfit
from .settings import InversionSettings, Stage
from .update import Update, preconditioner
from .wavelet import estimate_wavelet

# Of the mean velocity: the largest change in a stage's first trial.
FIRST_STEP = 0.02
# Recorded and modelled traces whose RMS differs by more are taken to be in different units.
MOST_AMPLITUDE_RATIO = 4
# Recorded traces that correlate less with the modelled ones are taken to lack their arrivals.
LEAST_CORRELATION = 0.5


class InverseProblem:
    """A model is a velocity for fwi, and for lsrtm a change of the solver's own."""

    def __init__(
        self, solver: Solver, settings: InversionSettings, bounds: tuple[float, float]
    ) -> None:
        self.solver, self.settings, self._bounds = solver, settings, bounds
        self._is_fwi = settings.method == "fwi"
        self._velocity = solver.velocity
        self._grid = solver.plan["grid"]
        self._check_stages()
        self._check_memory()
        self._freedom = self._find_freedom()
        self._check_bounds()
        self._recordings = Recordings(solver)
        self._check_live_shots()
        self.start = self._velocity if self._is_fwi else np.zeros_like(self._velocity)
        self.first_step_m_s = FIRST_STEP * float(self._velocity.mean(dtype=np.float64))

    def fingerprint(self) -> dict[str, str]:
        """All that the results depend on, but for the stages."""
        settings = self.settings
        return {
            **self.solver._opened["fingerprint"],
            "observed": f"traces with checksum {self._recordings.checksum}",
            "imaging": f"{settings.misfit}, {settings.imaging}",
            "inversion.method": settings.method,
            "inversion.bounds": self._bounds_text(),
            "inversion.fixed_above and mask": f"checksum {checksum(self._freedom)}",
            "inversion.preconditioner": "illumination" if settings.uses_illumination else "none",
            "inversion.estimate_wavelet": str(settings.estimate_wavelet).lower(),
            "inversion.subtract_background": str(settings.subtract_background).lower(),
        }

    def plan_lines(self) -> list[str]:
        settings, size = self.settings, self._recordings.size_bytes / 2**20
        free = np.count_nonzero(self._freedom)
        keeping = "kept in memory" if keeps_prepared(self._recordings) else "read at each gradient"
        lines = [
            f"  inversion  {settings.method} by L-BFGS, {settings.misfit} misfit, bounds "
            f"{self._bounds_text()}; {free} of {self._freedom.size} nodes are free",
            f"  data       {size:,.1f} MiB at the traces' interval, {keeping}",
        ]
        for number, stage in enumerate(settings.stages, 1):
            smoothing = f", smoothed over {stage.smoothing:g} m" if stage.smoothing else ""
            lines.append(
                f"  stage {number:<4} {stage.band}, {stage.iterations} iterations{smoothing}"
            )
        return lines

    def wavelet(self, model: Floats) -> Floats:
        """Before any stage's filter."""
        return self._wavelet_in(model) if self._is_fwi else self._background[0]

    def examine_data(self) -> None:
        """The checks that take modelling."""
        if not self._is_fwi:
            self.wavelet(self.start)

    def objective(self, stage: Stage, wavelet: Floats) -> Objective:
        solver, recordings, low_pass = self.solver, self._recordings, self._low_pass(stage)
        # Filtering the wavelet is quicker, but would smear what is cut off into what is kept.
        cuts_first = stage.max_frequency and (recordings.starts_late or self.settings.has_mute)
        how = Comparison(after=low_pass) if cuts_first else Comparison(before=low_pass)
        if not self._is_fwi:
            how = replace(how, is_born=True, subtracts=self._background[1])
            return compared_misfit(solver, recordings, wavelet, how)
        if self.settings.misfit == "l2" and not self.settings.estimate_wavelet:
            self._advise_on_amplitude(self._compare_traces(wavelet)[0])
        if not cuts_first:
            return waveform_misfit(solver, recordings, low_pass, wavelet)
        how = replace(how, correlates=self.settings.misfit == "correlation")
        return compared_misfit(solver, recordings, wavelet, how)

    def update(self, stage: Stage, origin: Floats, wavelet: Floats) -> Update:
        weights: Array = np.sqrt(self._freedom)
        if self.settings.uses_illumination:
            v = self._velocity_of(origin)
            illumination = self.solver.illumination(
                v, shots=self._recordings.live_shots, wavelet=self._low_pass(stage)(wavelet)
            )
            weights = weights * preconditioner(illumination, v, self._freedom)
        background = 0 if self._is_fwi else self._velocity
        lower, upper = (np.asarray(bound - background, np.float64) for bound in self._bounds)
        sigmas = [stage.smoothing / spacing for spacing in self._grid["spacing"]]
        return Update(origin, weights, sigmas, (lower, upper))

    def _wavelet_in(self, v: Floats) -> Floats:
        if not self.settings.estimate_wavelet:
            return self.solver.wavelet
        ignores = self.settings.misfit == "correlation"
        return estimate_wavelet(self.solver, self._recordings, v, ignores_amplitude=ignores)

    def _velocity_of(self, model: Floats) -> Floats:
        return model if self._is_fwi else self._velocity

    def _low_pass(self, stage: Stage) -> LowPass:
        return LowPass(stage.max_frequency, float(self.solver.times[1]))

    def _bounds_text(self) -> str:
        lower, upper = self._bounds
        return f"{lower:.9g} to {upper:.9g} m/s" if math.isfinite(upper) else "none"

    def _compare_traces(self, wavelet: Floats) -> tuple[float, float]:
        """A few shots' recorded traces with the first model's: their ratio and correlation."""
        recordings = self._recordings
        group = recordings.read(next(g for g in recordings.groups if recordings.live_shots[0] in g))
        heard = np.flatnonzero(group.live["end"].any(axis=1))
        rows = heard[:: math.ceil(len(heard) / 3)]
        modelled = self.solver.forward(shots=rows + group.shots[0], wavelet=wavelet).astype(float)
        modelled *= is_live(group.live[rows], modelled.shape[-1])
        theirs, ours = math.sqrt(energy(group.traces[rows])), math.sqrt(energy(modelled))
        if not (theirs and ours):
            return 1, 0
        return theirs / ours, float((modelled * group.traces[rows]).sum()) / (theirs * ours)

    def _advise_on_amplitude(self, ratio: float) -> bool:
        """Returns whether the two are in the same units."""
        if 1 / MOST_AMPLITUDE_RATIO < ratio < MOST_AMPLITUDE_RATIO:
            return True
        other = "imaging.misfit: correlation" if self._is_fwi else "source.wavelet.amplitude"
        warn(
            f"the recorded traces are {ratio:.3g} times as strong as the modelled ones\n"
            f"  hint: set inversion.estimate_wavelet, or {other}"
        )
        return False

    @cached_property
    def _background(self) -> tuple[Floats, bool]:
        """For lsrtm: the wavelet, and whether the model's own traces are taken from the data."""
        asked, wavelet = self.settings.subtract_background, self._wavelet_in(self._velocity)
        ratio, correlation = self._compare_traces(wavelet)
        holds_them = abs(correlation) > LEAST_CORRELATION if asked is None else asked
        if self.settings.estimate_wavelet and not holds_them:
            raise refusal(
                f"{self.settings.places['inversion']}inversion.estimate_wavelet needs the model's "
                "own arrivals, but the recorded traces are taken as scattered waves alone",
                "remove it, and give source.wavelet; only if they do hold the direct wave, set "
                "inversion.subtract_background: true",
            )
        # Scattered waves may be as weak as they like.
        is_in_units = self._advise_on_amplitude(ratio if holds_them else max(ratio, 1))
        if asked is not None:
            return wavelet, asked
        subtracts = holds_them and is_in_units and 2 * ratio * correlation > 1  # lowers the energy
        if subtracts:
            say("the recorded traces hold the model's own arrivals, which are subtracted")
        elif holds_them:
            warn(
                "the recorded traces hold the model's own arrivals in another strength or "
                "polarity, so those are not subtracted, and will spoil the image\n"
                "  hint: set inversion.estimate_wavelet"
            )
        else:
            say(
                "the model's own arrivals are not found in the recorded traces, which are taken "
                "as scattered waves alone"
            )
        return wavelet, subtracts

    def _check_stages(self) -> None:
        times = self.solver.times
        if len(times) < 2:
            raise refusal("the traces have one sample", "give a longer time.duration")
        lowest, nyquist = 1 / times[-1], 0.5 / times[1]
        for index, stage in enumerate(self.settings.stages):
            if stage.max_frequency and not lowest <= stage.max_frequency < nyquist:
                raise refusal(
                    f"{self.settings.places['stages']}inversion.stages[{index}].max_frequency is "
                    f"{stage.max_frequency:g} Hz, but the traces hold {lowest:.3g} to "
                    f"{nyquist:g} Hz",
                    "give a frequency in that range, or none for no filter",
                )

    def _check_live_shots(self) -> None:
        if not self._recordings.live_shots:
            raise refusal(
                f"{self.settings.places['observed']}every observed trace is dead or all zero",
                "look at the file with isofd-coord --inspect, and isofd-view plot",
            )
        if dead := set(range(self.solver.data_shape[0])) - set(self._recordings.live_shots):
            warn(
                f"nothing is added by {counted(len(dead), 'shot')}, first by shot {min(dead) + 1}: "
                "every trace is dead or all zero"
            )

    def _check_memory(self) -> None:
        nodes = self._velocity.size
        if descent.corrections(nodes) < 1:
            raise refusal(f"{nodes} nodes are too many for SciPy's L-BFGS", "use a coarser grid")
        needed, free = descent.memory_bytes(nodes) / 2**30, available_bytes() / 2**30
        if needed > free:
            raise refusal(
                f"the optimiser needs {needed:.3g} GiB for {nodes} nodes; {free:.3g} GiB is free",
                "use a coarser or a smaller grid",
            )

    def _find_freedom(self) -> Floats:
        """The absorbing layers copy the outermost nodes, so their gradient is not whole."""
        settings = self.settings
        freedom = np.zeros_like(self._velocity)
        freedom[(slice(1, -1),) * freedom.ndim] = 1
        spacing = self._grid["spacing"][-1]
        depths = self._grid["origin"][-1] + spacing * np.arange(freedom.shape[-1])
        if settings.fixed_above is not None:
            freedom[..., depths < settings.fixed_above - 1e-6 * spacing] = 0
        if settings.has_mask:
            mask = self.solver._volume("mask")
            # Resampling may ring a little.
            if (outside := np.argwhere(np.abs(mask - 0.5) > 0.75)).size:
                raise refusal(
                    f"{settings.places['mask']}inversion.mask is {mask[tuple(outside[0])]:g} at "
                    f"node {outside[0].tolist()}",
                    "give weights from 0, which keeps a node, to 1",
                )
            freedom *= mask.clip(0, 1)
        if not freedom.any():
            raise refusal(
                f"{settings.places['inversion']}no node is left free to change; the grid's depths "
                f"are {depths[0]:g} to {depths[-1]:g} m",
                "give inversion.fixed_above in metres, and a mask that is 1 where nodes are free",
            )
        return freedom

    def _check_bounds(self) -> None:
        lower, upper = np.float32(self._bounds[0]), np.float32(self._bounds[1])
        is_outside = (self._velocity < lower) | (self._velocity > upper)
        if (outside := np.argwhere(is_outside & (self._freedom > 0))).size:
            raise refusal(
                f"{self.settings.places['bounds']}inversion.bounds is {self._bounds_text()}, but "
                f"the velocity is {self._velocity[tuple(outside[0])]:g} m/s at node "
                f"{outside[0].tolist()}",
                f"the first model spans {self._velocity.min():g} to {self._velocity.max():g} m/s; "
                "widen the bounds, or clip it",
            )
