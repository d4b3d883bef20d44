/* Slips that would otherwise give a plausible but wrong result. */
#include "tests/physics/experiment.h"

static void write_job(void) {
    scratch_write("run.yaml", UNIFORM_MODEL "grid: {shape: [40, 30], spacing: 10}\n"
                                            "time: {steps: 400}\nreceivers: [[300, 100]]\n"
                                            "source: {position: [100, 100], " RICKER "}\n");
}

#define refused(...) program_expect(coord_start("run.yaml", __VA_ARGS__), 2)

static double number_after(const char *text, const char *words) {
    const char *at = strstr(text, words);
    cr_assert_not_null(at, "no \"%s\" in:\n%s", words, text);
    return strtod(at + strlen(words), NULL);
}

Test(mistakes, a_coarse_grid_is_warned_of_with_a_spacing_and_a_frequency_that_do) {
    write_job();
    const char *coarse = "grid.spacing=40";
    Program *warned = coord_ok("run.yaml", "--check", "--set", coarse);
    assert_said(warned, "too coarse");
    const char *spacing =
        scratch_format("grid.spacing=%g", number_after(warned->err, "spacing of "));
    const char *frequency =
        scratch_format("source.wavelet.frequency=%g", number_after(warned->err, "frequency of "));
    cr_assert_not(
        program_has_said(coord_ok("run.yaml", "--check", "--set", spacing), "too coarse"));
    cr_assert_not(program_has_said(
        coord_ok("run.yaml", "--check", "--set", coarse, "--set", frequency), "too coarse"));

    Exact exact = {2, {{100, 0, 100}}, .direct = 1, .interval_s = 0.004};
    Tensor traces = run_traces("--set", spacing, "--set", "output.traces.interval=0.004");
    expect_under("2D, one wavelength away at the coarsest advised spacing",
                 exact_worst_error(exact, &(Place){{300, 0, 100}}, traces), 0.01);
}

Test(mistakes, points_on_the_free_surface_are_refused) {
    write_job();
    const char *surface = "boundary.free_surface=true";
    assert_said(refused("--set", surface, "--set", "source.position=[100, 0]"), "free surface");
    Program *program = refused("--set", surface, "--set", "receivers=[[300, 5], [310, 0]]");
    assert_said(program, "receiver 2 at [310, 0] is on the free surface");
}

Test(mistakes, a_receiver_outside_the_model_is_named_at_its_line) {
    write_job();
    scratch_write("receivers.csv", "x,z\n390,290\n\n390.5,20\n");
    Program *program = refused("--set", "receivers=[{file: receivers.csv}]");
    assert_said(program, "receivers.csv:4: receiver 2 at [390.5, 20] is outside the grid");
}

Test(mistakes, a_model_on_its_side_or_of_the_wrong_shape_is_noticed) {
    write_job();
    Tensor model = tensor_create(2, 40, 30, 1);
    for (int x = 0; x < 40; x++)
        for (int z = 0; z < 30; z++)
            tensor_row(model, x)[z] = (float)(1500 + 50 * x);
    scratch_write_bytes("v.bin", model.values, model.count * (int64_t)sizeof(float));
    const char *file = "model.velocity={file: v.bin, format: raw, axes: xz}";
    Program *program = coord_ok("run.yaml", "--check", "--set", file);
    assert_said(program, "warning");
    assert_said(program, "axes");
    program = refused("--set", file, "--set", "grid.shape=[40, 31]");
    assert_said(program, "4800");
    assert_said(program, "4960");
}

Test(mistakes, other_units_and_air_are_refused_with_the_remedy) {
    write_job();
    assert_said(refused("--set", "model.velocity=1.5"), "km/s");
    assert_said(refused("--set", "model.density=2.2"), "g/cm");
    const char *air = "model.density={layers: [{top: 0, value: 1.2}, {top: 50, value: 1000}]}";
    assert_said(refused("--set", air), "free_surface");
}

Test(mistakes, a_field_that_is_no_longer_finite_stops_the_run_soon) {
    write_job();
    setenv("ISOFD_INJECT", "i-am-testing:phase=step,step=60,action=nan", 1);
    program_expect(coord_start("run.yaml", "--set", "time.steps=100000"), 4);
    json_t *report = document_load("out/report.json");
    cr_assert_str_eq(document_text(report, "fault.kind"), "numerical");
    cr_assert_leq(document_integer(report, "fault.step"), 200);
    cr_assert_not(scratch_exists("out/shot-0001/traces.npy"));
}
