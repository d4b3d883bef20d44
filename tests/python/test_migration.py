"""What a migrated image must not show: the direct wave, a force's null and apertures' sides."""

import isofd
import numpy as np
import pytest
from imaging_jobs import job, relative_error

pytestmark = pytest.mark.usefixtures("build")

SMOOTH = np.full((70, 36), 2000, np.float32)
STEPPED = SMOOTH + np.float32(200) * (np.arange(36) >= 26)
LINE = np.array([[x, 10.0] for x in range(0, 691, 10)])


def image(true=STEPPED, **changes):
    survey = {"shots": LINE[[35]], "receivers": LINE, "time": {"duration": 0.7}}
    model = {"velocity": SMOOTH, **changes.pop("model", {})}
    with isofd.Solver(**job(**{**survey, **changes}, model=model)) as solver:
        return solver.migrate(None, solver.forward(true))


def test_the_mute_follows_an_element_s_delay_and_place():
    element = {"offset": [100, 0], "delay": 0.1}
    assert relative_error(image(source={"array": [element]}, shots=LINE[[25]]), image()) < 0.01


def test_the_mute_lasts_as_long_as_the_wavelet_and_says_so():
    t = 0.002 * np.arange(200)
    sweep = np.sin(2 * np.pi * (20 * t + 10 * t**2)) * np.hanning(200)
    source = {"wavelet": {"samples": sweep, "dt": 0.002}}
    with pytest.warns(isofd.IsofdWarning, match="rings for 0.1"):
        direct, whole = image(SMOOTH, source=source), image(source=source)
    assert np.abs(direct).max() < 0.3 * np.abs(whole[:, 20:]).max()


def test_a_vertical_force_leaves_no_stripe_at_its_depth():
    found = np.abs(image(source={"type": "force_z"}))
    assert found[:, :4].max() < 0.2 * found[:, 20:].max()


def test_apertures_leave_no_seams():
    streamer = [[x, 10] for x in range(-100, 101, 10)]
    survey = {"shots": LINE[15:56:10], "receivers": None, "streamer": streamer}
    reflector = image(**survey, model={"aperture": 50})[10:60, 20:32]
    assert np.abs(np.diff(reflector, 2, axis=0)).max() < 0.2 * np.abs(reflector).max()
