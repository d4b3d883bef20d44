from pathlib import Path

import made_up
import numpy as np
import pytest
from isofd_view.units import interval_text, times_text


def test_times_are_given_in_a_unit_that_keeps_them_short():
    assert [interval_text(s) for s in (0.004, 0.0005, 4e-8)] == [
        "4 ms",
        "0.5 ms",
        "40 ns",
    ]
    assert [times_text(0, 0.4), times_text(1e-5, 8e-5)] == ["0 to 0.4 s", "10 to 80 µs"]


@pytest.fixture
def ultrasound(monkeypatch):
    monkeypatch.setattr(made_up, "INTERVAL", 4e-8)
    monkeypatch.setattr(made_up, "SOURCE", [0.0125, 0.005, 0.0004])
    monkeypatch.setattr(made_up, "RECEIVERS", [[x, 0.005, 0.002] for x in np.linspace(0, 0.02, 11)])
    return made_up.write_run(Path("out"))


def test_an_ultrasound_gather_is_labelled_in_millimetres_and_microseconds(ultrasound, drawn, view):
    axes = drawn("plot", ultrasound, "--gather").panels[0]
    assert axes.get_title("left") == "Shot 1, source at x = 12.5, y = 5, z = 0.4 mm"
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Receiver x (mm)", "Time (µs)")
    assert axes.yaxis.get_major_formatter()(4e-6, 0) == "4"
    assert "every 40 ns to 8 µs" in view("info", ultrasound).out
