/* Media that vary. */
#include "tests/physics/experiment.h"
#include "tests/support/dice.h"

/* Where only the density steps, the echo is the source's image, with the same strength at every
 * angle. The step lies halfway between the last light node and the first dense one. */
Test(medium, a_density_step_reflects_as_theory_says) {
    const Place source = {{80, 100, 60}};
    const Place receivers[] = {{{100, 100, 20}}, {{200, 120, 60}}, {{290, 60, 100}}};
    scratch_write("run.yaml",
                  "grid: {shape: [32, 21, 27], spacing: 10}\ntime: {duration: 0.5}\n"
                  "model: {velocity: 2000, density: {layers: [{top: 0, value: 1000},"
                  " {top: 195, value: 2200}]}}\n"
                  "source: {position: %s, " RICKER "}\nreceivers: %s\n",
                  place_text(3, source), places_text(3, receivers, COUNT_OF(receivers)));
    Tensor traces = run_traces("--set", "output.traces.interval=0.004");
    Exact direct = {3, source, .direct = 1, .interval_s = 0.004};
    for (int64_t r = 0; r < traces.shape[0]; r++) {
        double *wave = exact_trace(direct, receivers[r], traces.shape[1]);
        for (int64_t k = 0; k < traces.shape[1]; k++)
            tensor_row(traces, r)[k] -= (float)wave[k];
    }
    Exact echo = {3, source, .image = 1200.0 / 3200, .mirror_m = 195, .interval_s = 0.004};
    expect_under("3D, the echo from a step of 1000 to 2200 kg/m3",
                 exact_worst_error(echo, receivers, traces), 0.05);
}

/* A dipping interface, with noise from cell to cell on both sides. */
static Tensor save_rough_volume(const char *name, const int64_t shape[AXES], double above,
                                double below, Dice *dice) {
    Tensor volume = tensor_create(3, shape[AXIS_X], shape[AXIS_Y], shape[AXIS_Z]);
    for (int64_t cell = 0; cell < volume.count; cell++) {
        int64_t x = cell / (shape[AXIS_Y] * shape[AXIS_Z]), z = cell % shape[AXIS_Z];
        volume.values[cell] = (float)((z > 6 + x / 4 ? below : above) * dice_real(dice, 0.9, 1.1));
    }
    tensor_save(name, volume);
    return volume;
}

static void expect_reciprocity(const char *what, const char *q) {
    const int64_t shape[AXES] = {30, 20, 26};
    const Place points[] = {{{60, 48, 24}}, {{230, 156, 160}}};
    Dice dice = {7};
    save_rough_volume("v.npy", shape, 1800, 3000, &dice);
    Tensor density = save_rough_volume("rho.npy", shape, 1100, 2400, &dice);
    save_rough_volume("q.npy", shape, 80, 12, &dice);
    double density_a = density.values[(6 * 20 + 4) * 26 + 3];
    double density_b = density.values[(23 * 20 + 13) * 26 + 20];
    scratch_write("run.yaml",
                  "grid: {spacing: [10, 12, 8]}\ntime: {duration: 0.6}\n"
                  "model: {velocity: {file: v.npy}, density: {file: rho.npy}}\n"
                  "source: {" RICKER "}\nshots: %s\nreceivers: %s\n",
                  places_text(3, points, 2), places_text(3, points, 2));
    Tensor from_a = run_traces("--set", "boundary={free_surface: true, width: 10}", "--set", q);
    Tensor from_b = tensor_load("out/shot-0002/traces.npy");
    float *a_to_b = tensor_row(from_a, 1), *b_to_a = tensor_row(from_b, 0);
    for (int64_t k = 0; k < from_a.shape[1]; k++)
        b_to_a[k] *= (float)(density_b / density_a);
    expect_under(what, relative_l2(a_to_b, b_to_a, from_a.shape[1]), 0.001);
}

Test(medium, swapping_source_and_receiver_changes_only_the_density_factor) {
    expect_reciprocity("3D, reciprocity in a rough model with a free surface", "model.q=null");
}

Test(medium, swapping_source_and_receiver_does_the_same_with_attenuation) {
    if (!test_backend_is_cuda() && !getenv("ISOFD_TEST_LONG"))
        cr_skip_test("takes seconds on a CPU; set ISOFD_TEST_LONG=1");
    expect_reciprocity("3D, the same with a rough Q", "model.q={file: q.npy}");
}

/* Left out of the limit, this layer's density would make the automatic dt unstable. */
Test(medium, the_automatic_dt_allows_for_a_thin_dense_layer) {
    scratch_write(
        "run.yaml",
        "grid: {shape: [30, 30], spacing: 10}\ntime: {steps: 3000}\nboundary: {type: none}\n"
        "model: {velocity: 2000, density: {layers: [{top: 0, value: 1000},"
        " {top: 145, value: 8000}, {top: 155, value: 1000}]}}\n"
        "source: {position: [140, 130], " RICKER "}\n"
        "output: {slices: [{name: s, steps: [3000]}]}\n");
    coord_ok("run.yaml");
    double peak = tensor_peak(tensor_load("out/shot-0001/slice-s.npy"));
    cr_assert(peak > 1e-3 && peak < 10, "the field's peak is %g", peak);
}
