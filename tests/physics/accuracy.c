/* Asking for an accuracy, and the plan's estimate of the error, in a uniform medium. */
#include "tests/physics/experiment.h"

static const double SHORTEST_M = 80;

typedef struct {
    const char *name, *grid, *boundary; /* the insides of those maps */
    int dimensions;
    double duration_s;
    Place source, receivers[2];
} UniformJob;

typedef struct {
    double error, estimate, points;
} Outcome;

static Outcome run_uniform(UniformJob job) {
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {%s}\nboundary: {%s}\ntime: {duration: %g}\n"
                                "source: {position: %s, " RICKER "}\nreceivers: %s\n"
                                "output: {traces: {interval: 0.008}}\nrun: {threads: 1}\n",
                  job.grid, job.boundary, job.duration_s, place_text(job.dimensions, job.source),
                  places_text(job.dimensions, job.receivers, COUNT_OF(job.receivers)));
    Tensor traces = run_traces("--set", "run.workers=1");
    Exact exact = {job.dimensions, job.source, .direct = 1, .interval_s = 0.008,
                   .image = strstr(job.boundary, "free_surface") ? -1 : 0};
    json_t *report = document_load("out/report.json");
    return (Outcome){exact_worst_error(exact, job.receivers, traces),
                     document_number(report, "plan.estimated_error"),
                     SHORTEST_M / document_number(report, "plan.grid.spacing.0")};
}

static void expect_good_estimate(const char *name, Outcome outcome) {
    double ratio = outcome.estimate / outcome.error;
    expect_under(scratch_format("%s: %.2g%% against %.2g%% estimated", name, 100 * outcome.error,
                                100 * outcome.estimate),
                 ratio > 1 ? ratio : 1 / ratio, 1.5);
}

static UniformJob far_job(const char *keys) {
    return (UniformJob){keys,
                        scratch_format("size: [10400, 600], %s", keys),
                        "",
                        2,
                        5.3,
                        {{200, 0, 300}},
                        {{{10200, 0, 300}}, {{3000, 0, 330}}}};
}

Test(accuracy, one_percent_after_50_wavelengths_takes_under_4_3_points) {
    static const char *const KEYS[] = {"accuracy: 0.01", "accuracy: 0.01, order: 8"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        Outcome outcome = run_uniform(far_job(KEYS[i]));
        expect_under(scratch_format("2D, 50 wavelengths, %s", KEYS[i]), outcome.error, 0.01);
        expect_under("its points a wavelength", outcome.points, 4.3);
        expect_good_estimate(KEYS[i], outcome);
    }
}

Test(accuracy, it_is_reached_beside_an_edge_under_a_free_surface_and_in_3d) {
    static const UniformJob JOBS[] = {
        {"2D, along an edge",
         "size: [2400, 600], accuracy: 0.01",
         "",
         2,
         1.4,
         {{200, 0, 20}},
         {{{2200, 0, 20}}, {{400, 0, 20}}}},
        /* The ghost all but cancels the direct wave, so the bottom's echo counts for much more. */
        {"2D, under a free surface",
         "size: [2400, 800], accuracy: 0.01",
         "free_surface: true",
         2,
         1.8,
         {{200, 0, 20}},
         {{{2200, 0, 20}}, {{400, 0, 20}}}},
        {"3D, into a corner",
         "size: [480, 336, 312], accuracy: 0.01",
         "",
         3,
         0.5,
         {{151.3, 170.9, 140.4}},
         {{{421.7, 181.1, 133.3}}, {{8, 329, 306}}}}};
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        expect_under(scratch_format("%s, accuracy: 0.01", JOBS[i].name), run_uniform(JOBS[i]).error,
                     0.01);
}

Test(accuracy, the_estimate_is_within_a_factor_of_1_5) {
    static const UniformJob JOBS[] = {{"obliquely",
                                       "size: [1800, 1800], spacing: 25",
                                       "",
                                       2,
                                       1.4,
                                       {{200, 0, 200}},
                                       {{{1600, 0, 1600}}, {{1500, 0, 1000}}}},
                                      {"thin layers",
                                       "size: [2400, 800], spacing: 20, order: 16",
                                       "free_surface: true, width: 10",
                                       2,
                                       1.8,
                                       {{200, 0, 20}},
                                       {{{2200, 0, 20}}, {{400, 0, 20}}}},
                                      {"far walls",
                                       "size: [3000, 3000], spacing: 25",
                                       "type: none",
                                       2,
                                       0.9,
                                       {{1100, 0, 1100}},
                                       {{{1900, 0, 1900}}, {{1500, 0, 1600}}}},
                                      {"3D",
                                       "size: [600, 200, 200], spacing: 25",
                                       "width: 12",
                                       3,
                                       0.55,
                                       {{50, 100, 100}},
                                       {{{550, 100, 100}}, {{310, 120, 90}}}}};
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        expect_good_estimate(JOBS[i].name, run_uniform(JOBS[i]));
    expect_good_estimate("50 wavelengths at 3.8 points", run_uniform(far_job("spacing: 21")));
}

Test(accuracy, optimised_weights_beat_taylors_at_every_order) {
    static const struct {
        int order;
        double spacing_m, most_share;
    } CASES[] = {{2, 5, 0.6},  {4, 12.5, 0.5}, {6, 16, 0.3},
                 {8, 20, 0.3}, {12, 25, 0.3},  {16, 25, 0.3}};
    static const char *const WEIGHTS[] = {"taylor", "optimised"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Outcome outcomes[2];
        for (int w = 0; w < 2; w++)
            outcomes[w] = run_uniform((UniformJob){
                .grid = scratch_format("size: [1400, 400], spacing: %g, order: %d, weights: %s",
                                       CASES[i].spacing_m, CASES[i].order, WEIGHTS[w]),
                "",
                2,
                0.9,
                {{100, 0, 200}},
                {{{1300, 0, 200}}, {{700, 0, 200}}}});
        const char *name = scratch_format("order %d, optimised", CASES[i].order);
        expect_under(scratch_format("%s, over Taylor's error", name),
                     outcomes[1].error / outcomes[0].error, CASES[i].most_share);
        expect_good_estimate(name, outcomes[1]);
    }
}

/* Waves that the grid barely carries are the slowest to leave. */
Test(accuracy, the_coarsest_grid_with_salt_and_density_decays_and_stays_down) {
    bool is_long = test_option("ISOFD_TEST_LONG", 0);
    int steps = is_long ? 100000 : 5000;
    scratch_write("run.yaml",
                  "grid: {size: [600, 600], spacing: 24, accuracy: 0.3, order: 16}\n"
                  "model:\n  velocity: {layers: [{top: 0, value: 1500}, {top: 310, value: 4500}]}\n"
                  "  density: {layers: [{top: 0, value: 1000}, {top: 310, value: 2200}]}\n"
                  "time: {steps: %d}\nboundary: {free_surface: true}\nrun: {threads: 1}\n"
                  "source: {position: [290, 100], " RICKER "}\n"
                  "output: {slices: [{name: s, steps: [100, %d]}]}\n",
                  steps, steps);
    coord_ok("run.yaml");
    Tensor first = tensor_load("out/shot-0001/slice-s.npy");
    first.count /= 2;
    Tensor last = first;
    last.values += first.count;
    expect_under(scratch_format("2D, optimised and band-limited, the field at step %d", steps),
                 tensor_peak(last) / tensor_peak(first), is_long ? 1e-6 : 1e-3);
}
