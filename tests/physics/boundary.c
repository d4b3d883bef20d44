/* The absorbing layers and the free surface. */
#include "tests/physics/experiment.h"

/* The wave runs 40 wavelengths along layers that are half a wavelength away. */
Test(boundary, a_thin_box_is_as_good_as_an_endless_medium_at_grazing_incidence) {
    const Place source = {{103, 0, 104}};
    const Place receivers[] = {{{8103, 0, 96}}, {{8103, 0, 20}}, {{4000, 0, 155}}, {{900, 0, 100}}};
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {shape: [821, 21], spacing: 10}\ntime: {duration: 4.6}\n"
                                "output: {traces: {interval: 0.004}}\n"
                                "source: {position: %s, " RICKER "}\nreceivers: %s\n",
                  place_text(2, source), places_text(2, receivers, COUNT_OF(receivers)));
    Exact exact = {2, source, .direct = 1, .interval_s = 0.004};
    expect_under("2D, 40 wavelengths along a thin box, 30-cell layers",
                 exact_worst_error(exact, receivers, run_traces("--set", "boundary.width=30")),
                 0.01);
    expect_under("the same with the default layers",
                 exact_worst_error(exact, receivers, run_traces("--set", "run.workers=1")), 0.01);

    Tensor uncorrected =
        run_traces("--set", "boundary.width=30", "--set", "time.dispersion_correction=false");
    double error = exact_worst_error(exact, receivers, uncorrected);
    cr_log_info("accuracy: %-58s %9.2e", "30-cell layers, uncorrected", error);
    cr_expect(error > 0.1 && error < 2, "the correction should be what makes the difference");
}

Test(boundary, a_source_just_under_the_free_surface_gives_the_wave_less_its_image) {
    const Place source = {{101.3, 120.9, 7.2}};
    const Place receivers[] = {
        {{120.1, 110.5, 250.6}}, {{333.3, 202.2, 151.9}}, {{361.7, 131.1, 30}}, {{300, 60, 4.8}}};
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {shape: [27, 19, 24], spacing: [16, 14, 12]}\n"
                                "time: {duration: 0.6}\nboundary: {free_surface: true}\n"
                                "source: {position: %s, " RICKER "}\nreceivers: %s\n",
                  place_text(3, source), places_text(3, receivers, COUNT_OF(receivers)));
    Exact exact = {3, source, .direct = 1, .image = -1, .mirror_m = 0, .interval_s = 0.004};
    Tensor traces = run_traces("--set", "output.traces.interval=0.004");
    expect_under("3D, a source 0.6 cells under the free surface",
                 exact_worst_error(exact, receivers, traces), 0.01);
}

/* Slow layers between fast ones guide waves into the absorbing layers, which is where such layers
 * are known to blow up. */
static void expect_decay(const char *what, const char *grid, const char *position, const char *axis,
                         const char *q) {
    enum { EARLY = 4, FRAMES = EARLY + 9 };
    scratch_write("run.yaml",
                  "%s\ntime: {steps: 100000}\nsource: {position: %s, " RICKER "}\n"
                  "model:\n"
                  "  velocity: {layers: [{top: 0, value: 1500}, {top: 45, value: 3200},\n"
                  "    {top: 85, value: 1800, gradient: 2}, {top: 135, value: 4500}]}\n"
                  "  density: {layers: [{top: 0, value: 1000}, {top: 45, value: 2300},\n"
                  "    {top: 85, value: 1900}, {top: 135, value: 2600}]}\n"
                  "  q: %s\n"
                  "output: {slices: [{name: s, %s steps: [100, 140, 180, 220, 20000, 30000,\n"
                  "  40000, 50000, 60000, 70000, 80000, 90000, 100000]}]}\n",
                  grid, position, q, axis);
    coord_ok("run.yaml");
    Tensor frames = tensor_load("out/shot-0001/slice-s.npy");
    cr_assert_eq(frames.shape[0], FRAMES);
    int64_t cells = frames.count / FRAMES;
    double peak = tensor_peak((Tensor){.count = EARLY * cells, .values = frames.values});
    double late = tensor_peak(
        (Tensor){.count = (FRAMES - EARLY) * cells, .values = tensor_row(frames, EARLY)});
    expect_under(what, late / peak, 1e-4);
}

Test(boundary, the_field_dies_away_and_stays_down_for_100000_steps) {
    expect_decay("2D, the field from step 20,000 to 100,000, over its peak",
                 "grid: {shape: [60, 24], spacing: 10}\nboundary: {free_surface: true}",
                 "[203, 22]", "", "null");
}

Test(boundary, the_field_dies_away_with_attenuation_too) {
    expect_decay("2D, with Q: the field from step 20,000 to 100,000",
                 "grid: {shape: [12, 16], spacing: 10}\nboundary: {free_surface: true, width: 12}",
                 "[53, 22]", "",
                 "{layers: [{top: 0, value: 10000}, {top: 45, value: 10, gradient: 1}]}");
}

Test(boundary, the_field_dies_away_in_3d_too) {
    if (!test_backend_is_cuda() && !getenv("ISOFD_TEST_LONG"))
        cr_skip_test("takes a minute on a CPU; set ISOFD_TEST_LONG=1");
    expect_decay("3D, the field from step 20,000 to 100,000, over its peak",
                 "grid: {shape: [20, 16, 20], spacing: 10}\nboundary: {free_surface: true}",
                 "[83, 71, 22]", "axis: y, at: 70,", "null");
}

/* Runs a job whose slice has two frames: one in the wave, and one long after it. */
static void expect_last_frame_quiet(const char *what) {
    coord_ok("run.yaml");
    Tensor frames = tensor_load("out/shot-0001/slice-s.npy");
    double late = tensor_peak((Tensor){.count = frames.count / 2, .values = tensor_row(frames, 1)});
    expect_under(what, late / tensor_peak(frames), 1e-4);
}

/* With a profile that damps the layers' first cells, this field grows by e every 1,000 steps. */
Test(boundary, a_density_contrast_on_the_models_edge_stays_stable) {
    scratch_write("run.yaml",
                  "grid: {shape: [30, 12], spacing: 10}\ntime: {steps: 40000}\n"
                  "model: {velocity: 2000, density: {layers: [{top: 0, value: 2600},"
                  " {top: 5, value: 1000}, {top: 105, value: 2600}]}}\n"
                  "source: {position: [140, 50], wavelet: {type: ricker, frequency: 1}}\n"
                  "output: {slices: [{name: s, steps: [600, 40000]}]}\n");
    expect_last_frame_quiet("2D, density steps on the edges: the field after 40,000 steps");
}

/* If the layer's first cell is damped, this field grows without bound. */
Test(boundary, dipping_dense_layers_at_the_edges_stay_stable_at_order_4) {
    const float densities[] = {4100, 6550, 5500, 5930, 3120, 5830, 3520, 5560, 1150, 2620};
    const float velocities[] = {2120, 2100, 2050, 3670, 4570, 4210, 1800, 1940, 3000, 2500};
    Tensor density = tensor_create(2, 8, 30, 1), velocity = tensor_create(2, 8, 30, 1);
    for (int64_t cell = 0; cell < density.count; cell++) {
        int64_t layer = (cell / 30 + cell % 30) / 4;
        density.values[cell] = densities[layer];
        velocity.values[cell] = velocities[layer];
    }
    tensor_save("density.npy", density);
    tensor_save("velocity.npy", velocity);
    scratch_write("run.yaml",
                  "grid: {spacing: [5, 25], order: 4}\ntime: {steps: 20000}\n"
                  "model: {velocity: {file: velocity.npy}, density: {file: density.npy}}\n"
                  "boundary: {width: 10}\n"
                  "source: {position: [23, 17], wavelet: {type: ricker, frequency: 5}}\n"
                  "output: {slices: [{name: s, steps: [400, 20000]}]}\n");
    expect_last_frame_quiet("2D, order 4, dense layers at the edges: after 20,000 steps");
}
