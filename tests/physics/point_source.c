/* A point source in a uniform medium, where p = s(t - r / v) / (4 pi r). */
#include "tests/physics/experiment.h"

#define AT_4_MS "--set", "output.traces.interval=0.004"

Test(point_source, a_slice_shows_the_exact_wave_at_the_time_of_its_step) {
    const Place source = {{400, 360, 384}};
    const double spacing_m[AXES] = {10, 9, 8};
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {shape: [81, 81, 97], spacing: [10, 9, 8]}\n"
                                "time: {steps: 560, dt: 0.0005}\nboundary: {type: none}\n"
                                "source: {position: %s, " RICKER "}\n"
                                "output: {slices: [{name: y, axis: y, at: 405, steps: [520]}]}\n",
                  place_text(3, source));
    coord_ok("run.yaml");
    Tensor slice = tensor_load("out/shot-0001/slice-y.npy");
    cr_assert(slice.shape[0] == 1 && slice.shape[1] == 81 && slice.shape[2] == 97);
    double *wanted = scratch_alloc(slice.count, sizeof *wanted);
    for (int x = 0; x < 81; x++)
        for (int z = 0; z < 97; z++) {
            Place node = {{x * spacing_m[AXIS_X], 405, z * spacing_m[AXIS_Z]}};
            wanted[x * 97 + z] = exact_pressure(3, source, node, 0.26);
        }
    expect_under("3D slice, uncorrected, at a quarter of the stable dt",
                 relative_l2_double(slice.values, wanted, slice.count), 0.002);
}

/* The coarsest spacing has 5 nodes to the shortest wavelength. Some receivers are so near an edge
 * that their taps reach into the layers. */
static const Place SOURCE = {{151.3, 170.9, 140.4}};
static const Place RECEIVERS[] = {{{421.7, 181.1, 133.3}}, {{333.3, 302.2, 251.9}},
                                  {{140.1, 20.5, 160.6}},  {{160, 168, 300}},
                                  {{474.9, 4.4, 3.1}},     {{8, 329, 306}}};
static const Exact DIRECT = {3, {{151.3, 170.9, 140.4}}, .direct = 1, .interval_s = 0.004};

static void write_off_grid_job(Place origin) {
    Place source = SOURCE, receivers[COUNT_OF(RECEIVERS)];
    for (int axis = 0; axis < AXES; axis++) {
        source.m[axis] += origin.m[axis];
        for (size_t r = 0; r < COUNT_OF(RECEIVERS); r++)
            receivers[r].m[axis] = RECEIVERS[r].m[axis] + origin.m[axis];
    }
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {shape: [31, 25, 27], spacing: [16, 14, 12], origin: %s}\n"
                                "time: {duration: 0.5}\nsource: {position: %s, " RICKER
                                "}\nreceivers: %s\n",
                  place_text(3, origin), place_text(3, source),
                  places_text(3, receivers, COUNT_OF(receivers)));
}

Test(point_source, traces_between_nodes_are_exact_at_5_points_a_wavelength_and_at_half_the_dt) {
    write_off_grid_job((Place){0});
    expect_under("3D, off the nodes, 5 points a wavelength",
                 exact_worst_error(DIRECT, RECEIVERS, run_traces(AT_4_MS)), 0.005);
    double dt_s = document_number(document_load("out/report.json"), "dt");
    Tensor traces = run_traces(AT_4_MS, "--set", scratch_format("time.dt=%.9g", dt_s / 2));
    expect_under("the same at half the dt", exact_worst_error(DIRECT, RECEIVERS, traces), 0.005);
}

Test(point_source, the_amplitude_is_the_same_at_half_the_spacing) {
    write_off_grid_job((Place){0});
    Tensor traces =
        run_traces(AT_4_MS, "--set", "grid.shape=[61, 49, 53]", "--set", "grid.spacing=[8, 7, 6]");
    expect_under("the same at half the spacing", exact_worst_error(DIRECT, RECEIVERS, traces),
                 0.005);
}

Test(point_source, utm_coordinates_and_a_wavelet_from_a_file_cost_no_accuracy) {
    write_off_grid_job((Place){{612345.67, 6543210.98, 1200}});
    const char *table = "time (ms),amplitude\n";
    for (int k = 0; k <= 100; k++)
        table = scratch_format("%s%d,%.7g\n", table, 3 * k, ricker_at(0.003 * k));
    scratch_write("wavelet.csv", "%s", table);
    Tensor traces = run_traces(AT_4_MS, "--set", "source.wavelet={file: wavelet.csv}");
    expect_under("the same at UTM coordinates, with a 3 ms wavelet file",
                 exact_worst_error(DIRECT, RECEIVERS, traces), 0.005);
}

Test(point_source, traces_are_not_a_time_level_off) {
    const Place source = {{200, 0, 200}}, receiver = {{500, 0, 250}};
    scratch_write("run.yaml", UNIFORM_MODEL "grid: {shape: [71, 41], spacing: 10}\n"
                                            "time: {duration: 1, dt: 0.0007}\n"
                                            "source: {position: [200, 200], " RICKER
                                            "}\nreceivers: [[500, 250]]\n");
    /* One level would make an error of 4%. */
    Exact exact = {2, source, .direct = 1, .interval_s = 0.004};
    Tensor traces = run_traces(AT_4_MS);
    cr_assert_eq(traces.shape[1], 251);
    expect_under("2D, dt 0.7 ms, traces at 4 ms", exact_worst_error(exact, &receiver, traces),
                 0.001);
    traces = run_traces(AT_4_MS, "--set", "time.dispersion_correction=false");
    cr_assert_eq(traces.shape[1], 251);
    expect_under("the same, uncorrected", exact_worst_error(exact, &receiver, traces), 0.005);
}

Test(point_source, a_trace_that_ends_in_the_middle_of_a_wave_is_good_to_its_last_sample) {
    const Place source = {{200, 0, 200}}, receiver = {{600, 0, 200}};
    scratch_write("run.yaml", UNIFORM_MODEL "grid: {shape: [81, 41], spacing: 10}\n"
                                            "time: {duration: 0.352}\n"
                                            "source: {position: [200, 200], " RICKER
                                            "}\nreceivers: [[600, 200]]\n");
    Exact exact = {2, source, .direct = 1, .interval_s = 0.004};
    expect_under("2D, a trace that ends on the wave's peak",
                 exact_worst_error(exact, &receiver, run_traces(AT_4_MS)), 0.001);
}

/* In float32, and even in double, (position - origin) / spacing falls just short of some nodes. */
Test(point_source, a_source_lands_on_its_own_node_whatever_the_rounding) {
    enum { SHOTS = 12, FIRST = 18, NZ = 9 };
    scratch_write(
        "run.yaml",
        "model: {velocity: 2000}\ngrid: {shape: [48, 9], spacing: 90, origin: [0.1, 0.7]}\n"
        "time: {steps: 1}\nboundary: {type: none}\nrun: {workers: 2, team_size: 2}\n"
        "source: {wavelet: {type: ricker, frequency: 1, delay: 0}}\n"
        "shots: [{line: {from: [1620.1, 270.7], to: [2610.1, 270.7], count: 12}}]\n"
        "output: {slices: [{name: all, steps: [1]}]}\n");
    coord_ok("run.yaml");
    for (int shot = 0; shot < SHOTS; shot++) {
        Tensor field = tensor_load(scratch_format("out/shot-%04d/slice-all.npy", shot + 1));
        for (int64_t cell = 0; cell < field.count; cell++)
            cr_assert_eq(field.values[cell] != 0, cell == (FIRST + shot) * NZ + 3,
                         "shot %d, cell %d", shot + 1, (int)cell);
    }
}

Test(point_source, points_on_beside_and_across_a_seam_are_as_good_as_any) {
    /* With its layers the domain has 100 planes, so two workers meet between x = 290 and 300. */
    const Place sources[] = {{{290, 0, 100}}, {{300, 0, 100}}, {{295.5, 0, 103}}, {{271, 0, 97}}};
    const Place receivers[] = {
        {{290, 0, 300}}, {{294.4, 0, 305}}, {{300, 0, 300}}, {{333, 0, 290}}};
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {shape: [60, 41], spacing: 10}\ntime: {duration: 0.5}\n"
                                "run: {workers: 2, team_size: 2}\nsource: {" RICKER
                                "}\nshots: %s\nreceivers: %s\n",
                  places_text(2, sources, 4), places_text(2, receivers, 4));
    coord_ok("run.yaml", AT_4_MS);
    double worst = 0;
    for (int shot = 0; shot < 4; shot++) {
        Tensor traces = tensor_load(scratch_format("out/shot-%04d/traces.npy", shot + 1));
        Exact exact = {2, sources[shot], .direct = 1, .interval_s = 0.004};
        worst = fmax(worst, exact_worst_error(exact, receivers, traces));
    }
    expect_under("2D, sources and receivers around a seam", worst, 0.005);
}
