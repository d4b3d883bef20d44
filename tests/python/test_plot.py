from pathlib import Path

import made_up
import numpy as np
import pytest
from isofd_view.data import Axis
from isofd_view.gather_figure import Gain
from isofd_view.mapped import shrink
from PIL import Image


def colour_at(sheet, x, y):
    """Of the first panel, at a point in its own units."""
    sheet.canvas.draw()
    pixels = sheet.pixels()
    column, row = sheet.panels[0].transData.transform((x, y))
    return pixels[len(pixels) - 1 - int(row), int(column)].astype(int)


def lines_by_label(sheet):
    return {line.get_label(): line for line in sheet.panels[0].lines}


def test_a_slice_has_true_axes_in_metres_with_depth_down(out, drawn):
    axes = drawn("plot", out).panels[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x (m)", "Depth (m)")
    assert axes.get_xlim() == (995, 1405)
    assert axes.get_ylim() == (102.5, -2.5)
    box = axes.get_window_extent()
    assert box.width / box.height == pytest.approx(410 / 105)


def test_pressure_and_model_are_drawn_where_they_are(out, drawn):
    values = np.zeros_like(made_up.frames())
    values[2, 4:7, 15:18], values[2, 30:33, 3:6] = 1, -1
    np.save(out / "shot-0001/slice-xz.npy", values)
    sheet = drawn("plot", out, "--frame", 2)
    red, _, blue = colour_at(sheet, 1050, 80)
    assert red > blue + 60
    red, _, blue = colour_at(sheet, 1310, 20)
    assert blue > red + 60
    slow, fast = colour_at(sheet, 1100, 45), colour_at(sheet, 1100, 70)
    assert np.ptp(slow) == np.ptp(fast) == 0
    assert slow[0] > fast[0] + 100


def test_the_bar_of_a_uniform_model_shows_only_its_value(out, drawn):
    np.save(out / "shot-0001/velocity-xz.npy", np.full(made_up.SHAPE, 2000, "f4"))
    assert drawn("plot", out).figure.axes[-1].get_xticks().tolist() == [2000]


def test_a_map_has_y_up_and_shows_utm_coordinates_whole(out, drawn):
    sidecar = out / "shot-0001/slice-xz.json"
    made_up.edit_json(sidecar, axes=["x", "y"], axis="z", origin=[500000, 6700000])
    sheet = drawn("plot", out)
    sheet.canvas.draw()
    assert sheet.panels[0].get_ylim() == (6699997.5, 6700102.5)
    assert any("6700100" in label.get_text() for label in sheet.panels[0].get_yticklabels())


@pytest.mark.parametrize("choice", [("--time", 0.057), ("--step", 60), ("--frame", -2)])
def test_a_frame_is_chosen_by_time_step_or_number(out, drawn, choice):
    axes = drawn("plot", out, *choice, "--limit", 10).panels[0]
    assert axes.get_title("left") == "Shot 1, y = 50 m, t = 0.060 s"
    assert np.array_equal(axes.images[-1].get_array(), made_up.frames()[3].T)


def test_the_colour_scale_is_symmetric_and_ignores_a_spike(out, drawn):
    values = made_up.frames()
    values[2, 0, 0] = 20
    np.save(out / "shot-0001/slice-xz.npy", values)
    low, high = drawn("plot", out).panels[0].images[-1].get_clim()
    assert low == -high
    assert 0.3 < high <= 0.5
    assert drawn("plot", out, "--clip", 100).panels[0].images[-1].get_clim() == (-20, 20)


def test_sources_and_receivers_are_marked_and_seams_on_request(out, drawn):
    lines = lines_by_label(drawn("plot", out))
    assert lines["Source"].get_xydata().tolist() == [[1200, 10]]
    assert sorted(lines["Receivers"].get_xdata()) == [point[0] for point in made_up.RECEIVERS]
    assert "Slab seam" not in lines
    lines = lines_by_label(drawn("plot", out, "--seams", "--no-points"))
    assert list(lines) == ["Slab seam"]
    assert lines["Slab seam"].get_xdata()[0] == 1195


def test_points_far_from_the_plane_are_called_projected(out, drawn):
    made_up.edit_json(out / "shot-0001/slice-xz.json", at=500)
    assert "Source (projected)" in lines_by_label(drawn("plot", out))


def test_values_that_are_not_finite_stand_out(out, drawn):
    values = made_up.frames()
    values[2, 4:9, 13:18] = np.inf
    np.save(out / "shot-0001/slice-xz.npy", values)
    sheet = drawn("plot", out)
    assert "not finite" in sheet.panels[0].get_title("left")
    assert colour_at(sheet, 1060, 75).tolist() == [0, 208, 0]


def test_a_gather_has_receivers_across_in_metres_and_time_down(out, drawn):
    sheet = drawn("plot", out, "--gather")
    axes = sheet.panels[0]
    assert axes.get_xlabel() == "Receiver x (m)"
    assert axes.get_ylim() == (pytest.approx(0.4), 0)
    assert colour_at(sheet, 1000, 0.2).max() < 30
    assert colour_at(sheet, 1000, 0.1)[0] == pytest.approx(128, abs=2)


def test_scattered_receivers_are_shown_by_number(out, drawn):
    made_up.edit_json(
        out / "shot-0001/traces.json", receivers=made_up.RECEIVERS[::2] + made_up.RECEIVERS[1::2]
    )
    axes = drawn("plot", out, "--receivers", "3-9").panels[0]
    assert (axes.get_xlabel(), axes.get_xlim()) == ("Receiver number", (2.5, 9.5))


def test_a_carpet_too_large_to_draw_gives_the_line_nearest_the_source(out, drawn):
    carpet = [[x, y, 20] for x in range(1000, 1500, 10) for y in range(0, 500, 10)]
    made_up.edit_json(out / "shot-0001/traces.json", receivers=carpet)
    np.save(out / "shot-0001/traces.npy", np.ones((2500, made_up.SAMPLES), "f4"))
    label = drawn("plot", out, "--gather").panels[0].get_xlabel()
    assert label == "Receiver y (m); receivers 1001–1050 of 2500"


def test_wiggles_peak_at_the_arrivals(out, drawn):
    lines = drawn("plot", out, "--wiggles", "--limit", 2).panels[0].collections[1].get_segments()
    assert len(lines) == len(made_up.RECEIVERS)
    assert lines[0][lines[0][:, 0].argmax(), 1] == pytest.approx(0.2001, abs=3e-4)


def test_the_spectrum_of_a_ricker_trace_peaks_at_its_frequency(out, drawn):
    above, below = drawn("plot", out, "--trace", 11).panels
    assert "receiver 11 at x = 1400" in above.get_title("left")
    frequencies, decibels = below.lines[0].get_data()
    assert frequencies[decibels.argmax()] == pytest.approx(made_up.FREQUENCY, abs=0.2)


def test_gains_do_what_they_say():
    time = Axis("time", 0.0, 0.002, 1000, "s")
    fading = np.array([np.sin(100 * time.nodes) * np.exp(-time.nodes), np.zeros(1000)])
    assert np.allclose(Gain(power=2).apply(fading, time), fading * time.nodes**2)
    assert np.abs(Gain(normalise=True).apply(fading, time)).max(axis=1).tolist() == [1, 0]
    levelled = Gain(agc_s=0.25).apply(fading, time)
    assert levelled[0, 800:900].max() == pytest.approx(levelled[0, 100:200].max(), rel=0.03)
    assert not levelled[1].any()


def test_a_large_plane_is_averaged_down():
    assert shrink(np.arange(15.0).reshape(5, 3), 3).tolist() == [
        [1.5, 2.5, 3.5],
        [7.5, 8.5, 9.5],
        [12, 13, 14],
    ]


def test_a_partial_result_says_so_and_shows_its_newest_frame(drawn):
    out = made_up.write_run(Path("out"), "failed")
    assert drawn("plot", out).panels[0].get_title("left").endswith("t = 0.040 s (partial)")
    assert "uncorrected" in drawn("plot", out, "--gather").panels[0].get_title("left")


@pytest.mark.parametrize(("name", "magic"), [("a/b.pdf", b"%PDF"), ("b.SVG", b"<?xml")])
def test_the_name_of_the_output_gives_its_format(out, view, name, magic):
    assert view("plot", out, "-o", name, "--title", r"costs $\5 or $6").out == f"{name}\n"
    assert Path(name).read_bytes().startswith(magic)


def test_without_a_name_the_picture_is_named_after_the_file(out, view):
    assert view("plot", out / "shot-0001/traces.npy", "--dpi", 40).out == "shot-0001-traces.png\n"
    with Image.open("shot-0001-traces.png") as picture:
        assert picture.format == "PNG"


def test_an_array_with_no_sidecar_is_drawn_with_a_notice(view):
    np.save("lone.npy", made_up.frames())
    outcome = view("plot", "lone.npy", "--dpi", 40)
    assert outcome.status == 0
    assert "geometry is unknown" in outcome.err
