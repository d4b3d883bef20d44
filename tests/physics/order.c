/* What the stencil's order decides: the rate of convergence, and the largest stable dt. */
#include "tests/physics/experiment.h"

static const struct {
    int order;
    double courant_3d; /* the largest stable v dt / h on a cubic grid */
    int coarse, fine;  /* cells between the source and the receiver */
} ORDERS[] = {{2, 0.5774, 200, 300}, {4, 0.5, 130, 195},   {6, 0.4697, 80, 105},
              {8, 0.4529, 68, 85},   {12, 0.4342, 64, 76}, {16, 0.4237, 60, 67}};

/* The points are on nodes, no echo arrives in time, and the correction removes the error of time
 * stepping: what is left is the stencil's. */
static double stencil_error(int order, int cells) {
    const double distance_m = 1200, spacing_m = distance_m / cells;
    int behind = cells * 4 / 10, beside = cells * 8 / 10;
    Place source = {{behind * spacing_m, 0, beside * spacing_m}}, receiver = source;
    receiver.m[AXIS_X] += distance_m;
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {shape: [%d, %d], spacing: %.17g, order: %d}\n"
                                "time: {duration: 0.92}\nboundary: {type: none}\n"
                                "source: {position: %s, " RICKER "}\nreceivers: [%s]\n",
                  cells + 2 * behind + 1, 2 * beside + 1, spacing_m, order, place_text(2, source),
                  place_text(2, receiver));
    Exact exact = {2, source, .direct = 1, .interval_s = 0.004};
    return exact_worst_error(exact, &receiver, run_traces("--set", "output.traces.interval=0.004"));
}

/* A high order reaches float32's rounding while the wavelength is still only a few cells, where
 * the rate is a little short of the order. The bands of neighbouring orders barely meet. */
Test(order, each_converges_at_its_rate) {
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        int order = ORDERS[i].order;
        double coarse = stencil_error(order, ORDERS[i].coarse);
        double fine = stencil_error(order, ORDERS[i].fine);
        double rate = log(coarse / fine) / log((double)ORDERS[i].fine / ORDERS[i].coarse);
        cr_log_info("accuracy: order %2d converges at the rate %.2f, from %.2e to %.2e", order,
                    rate, coarse, fine);
        cr_expect(rate > 0.8 * order && rate < 1.05 * order, "order %d: rate %g", order, rate);
    }
}

/* A spike in a closed box stirs every mode, the fastest too. */
Test(order, the_automatic_dt_is_stable_and_one_past_the_limit_is_refused) {
    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        scratch_write(
            "run.yaml",
            UNIFORM_MODEL
            "grid: {shape: [24, 20, 20], spacing: 10, order: %d}\n"
            "time: {steps: 600}\nboundary: {type: none}\n"
            "source: {position: [110, 90, 100], wavelet: {type: ricker, frequency: 500,"
            " delay: 0}}\noutput: {slices: [{name: s, axis: y, at: 90, steps: [1, 600]}]}\n",
            ORDERS[i].order);
        coord_ok("run.yaml", "--overwrite");
        Tensor frames = tensor_load("out/shot-0001/slice-s.npy");
        double first = tensor_peak((Tensor){.count = frames.count / 2, .values = frames.values});
        cr_expect(first > 0 && tensor_peak(frames) == first, "order %d grew", ORDERS[i].order);

        double limit_s = ORDERS[i].courant_3d * 10 / VELOCITY_M_S;
        double dt_s = document_number(document_load("out/report.json"), "dt");
        cr_expect(dt_s < limit_s && dt_s > 0.8 * limit_s, "order %d: dt %g", ORDERS[i].order, dt_s);
        const char *too_long = scratch_format("time.dt=%.9g", 1.001 * limit_s);
        assert_said(program_expect(coord_start("run.yaml", "--overwrite", "--set", too_long), 2),
                    "stable");
    }
}
