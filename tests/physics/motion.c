/* Particle velocity, forces and reciprocity. Every grid has 5 nodes to the shortest wavelength. */
#include "tests/physics/experiment.h"

#include <stdio.h>

#define INTERVAL_S 0.004

static const char *const COMPONENT_NAMES[] = {"p", "vx", "vy", "vz"};

/* The axes are those of the force and of the velocity, or -1 for pressure. */
typedef struct {
    Exact exact;
    int source_axis, receiver_axis;
    double density; /* or 0 for graded_density */
} Motion;

/* 1 / sqrt(rho) is linear, so p / sqrt(rho) is the wave of a uniform medium. */
static double graded_density(Place place) {
    return 1000 / pow(1 - place.m[AXIS_Z] / 3200, 2);
}

/* Derivatives are differences over a centimetre of the exact pressure. A force's wave is the
 * derivative for the source's place, and rho dv/dt = -grad p. */
static double *exact_slope(Motion motion, Place receiver, int64_t samples) {
    const double step_m = 0.01;
    double *sum = scratch_alloc(samples, sizeof *sum);
    for (int corner = 0; corner < 4; corner++) {
        Exact exact = motion.exact;
        Place at = receiver;
        double weight = 1;
        for (int end = 0; end < 2; end++) {
            int axis = end ? motion.receiver_axis : motion.source_axis;
            double sign = corner >> end & 1 ? 1 : -1;
            weight *= axis < 0 ? 0.5 : sign / (2 * step_m);
            if (axis >= 0)
                (end ? &at : &exact.source)->m[axis] += sign * step_m;
        }
        if (motion.density == 0)
            weight *= sqrt(graded_density(at) * graded_density(exact.source)) /
                      graded_density(motion.exact.source);
        double *trace = exact_trace(exact, at, samples);
        for (int64_t k = 0; k < samples; k++)
            sum[k] += weight * trace[k];
    }
    return sum;
}

static double *exact_motion(Motion motion, Place receiver, int64_t samples) {
    if (motion.receiver_axis < 0)
        return exact_slope(motion, receiver, samples);
    /* Simpson's rule over each interval. */
    motion.exact.interval_s /= 2;
    double *slope = exact_slope(motion, receiver, 2 * samples);
    double density = motion.density ? motion.density : graded_density(receiver);
    double *velocity = scratch_alloc(samples, sizeof *velocity);
    for (int64_t k = 1; k < samples; k++)
        velocity[k] = velocity[k - 1] - (slope[2 * k - 2] + 4 * slope[2 * k - 1] + slope[2 * k]) *
                                            motion.exact.interval_s / 3 / density;
    return velocity;
}

static Tensor load_component(const char *folder, int64_t shot, int axis) {
    return tensor_load(scratch_format("%s/shot-%04d/traces%s%s.npy", folder, (int)shot,
                                      axis < 0 ? "" : "-",
                                      axis < 0 ? "" : COMPONENT_NAMES[axis + 1]));
}

/* Over every component of every receiver. */
static double worst_error(Motion motion, const Place *receivers) {
    double worst = 0;
    for (motion.receiver_axis = -1; motion.receiver_axis < AXES; motion.receiver_axis++) {
        if (motion.receiver_axis == AXIS_Y && motion.exact.dimensions == 2)
            continue;
        Tensor traces = load_component("out", 1, motion.receiver_axis);
        for (int64_t r = 0; r < traces.shape[0]; r++) {
            double *wanted = exact_motion(motion, receivers[r], traces.shape[1]);
            worst = fmax(worst, relative_l2_double(tensor_row(traces, r), wanted, traces.shape[1]));
        }
    }
    return worst;
}

static void write_job(int dimensions, const char *model, Place source, const Place *receivers,
                      int64_t count) {
    scratch_write("run.yaml",
                  "grid: {shape: %s, spacing: 16}\nmodel: {velocity: 2000, %s}\n"
                  "time: {duration: 0.44}\nsource: {position: %s, " RICKER "}\nreceivers: %s\n"
                  "output: {traces: {interval: 0.004, components: [p, vx, %svz]}}\n",
                  dimensions == 3 ? "[26, 22, 24]" : "[26, 24]", model,
                  place_text(dimensions, source), places_text(dimensions, receivers, count),
                  dimensions == 3 ? "vy, " : "");
}

static void fire(int axis, const char *setting) {
    const char *type = axis < 0 ? "pressure" : scratch_format("force_%c", axis_letter(axis));
    coord_ok("run.yaml", "--overwrite", "--set", scratch_format("source.type=%s", type), "--set",
             setting);
}

Test(motion, velocities_and_forces_in_3d_are_the_exact_wave) {
    const Place source = {{91.3, 100.9, 90.4}};
    const Place receivers[] = {{{321.7, 231.1, 233.3}}, {{256, 240, 272}}, {{200, 264, 296}}};
    write_job(3, "density: 2200", source, receivers, 3);
    Motion motion = {{3, source, .direct = 1, .interval_s = INTERVAL_S}, .density = 2200};
    for (motion.source_axis = -1; motion.source_axis < AXES; motion.source_axis += 2) {
        fire(motion.source_axis, "run.workers=2");
        expect_under(motion.source_axis < 0 ? "3D, p, vx, vy and vz" : "the same from force_y",
                     worst_error(motion, receivers), 0.005);
    }
}

Test(motion, so_they_are_under_a_free_surface) {
    const Place source = {{91.3, 100.9, 27.4}};
    const Place receivers[] = {{{301.7, 231.1, 9.3}}, {{256, 240, 32}}, {{200, 264, 196}}};
    write_job(3, "", source, receivers, 3);
    Motion motion = {{3, source, 1, -1, 0, INTERVAL_S}, .density = 1000};
    for (motion.source_axis = -1; motion.source_axis < AXES; motion.source_axis += 3) {
        fire(motion.source_axis, "boundary.free_surface=true");
        expect_under(motion.source_axis < 0 ? "3D, a free surface, p, vx, vy and vz"
                                            : "the same from force_z",
                     worst_error(motion, receivers), 0.005);
    }
}

Test(motion, so_they_are_in_2d_and_on_the_surface_itself) {
    Place source = {{91.3, 0, 90.4}};
    const Place receivers[] = {{{321.7, 0, 233.3}}, {{256, 0, 272}}}, on_surface = {{300, 0, 0}};
    write_job(2, "", source, receivers, 2);
    Motion motion = {{2, source, .direct = 1, .interval_s = INTERVAL_S}, .density = 1000};
    for (motion.source_axis = -1; motion.source_axis < AXIS_Y; motion.source_axis++) {
        fire(motion.source_axis, "run.workers=1");
        expect_under(motion.source_axis < 0 ? "2D, p, vx and vz" : "the same from force_x",
                     worst_error(motion, receivers), 0.005);
    }
    source.m[AXIS_Z] = 0;
    write_job(2, "", source, &on_surface, 1);
    fire(AXIS_Z, "boundary.free_surface=true");
    Tensor vz = load_component("out", 1, AXIS_Z);
    motion = (Motion){{2, source, 1, -1, 0, INTERVAL_S}, AXIS_Z, AXIS_Z, 1000};
    expect_under(
        "2D, force_z and vz on the free surface",
        relative_l2_double(vz.values, exact_motion(motion, on_surface, vz.count), vz.count), 0.005);
}

Test(motion, so_they_are_where_the_density_grows_fourfold_with_depth) {
    const Place source = {{91.3, 100.9, 690.4}};
    const Place receivers[] = {{{221.7, 231.1, 933.3}}, {{256, 240, 560}}};
    Tensor density = tensor_create(3, 20, 20, 100);
    for (int64_t i = 0; i < density.count; i++)
        density.values[i] = (float)graded_density((Place){{0, 0, (double)(i % 100) * 16}});
    tensor_save("rho.npy", density);
    write_job(3, "density: {file: rho.npy}", source, receivers, 2);
    Motion motion = {{3, source, .direct = 1, .interval_s = INTERVAL_S}, .density = 0};
    for (motion.source_axis = -1; motion.source_axis < AXES; motion.source_axis += 3) {
        fire(motion.source_axis, "grid.shape=[20, 20, 100]");
        expect_under(motion.source_axis < 0 ? "3D, a graded density, p, vx, vy and vz"
                                            : "the same from force_z",
                     worst_error(motion, receivers), 0.005);
    }
}

/* With one velocity, a step in density sends back (rho2 - rho1) / (rho2 + rho1) at every angle.
 * The grid has that echo only to a few percent, in the pressure too, and the limit is the same. */
Test(motion, a_step_in_density_is_felt_on_both_sides_and_on_it) {
    const Place source = {{151.3, 160.9, 60.4}};
    const Place receivers[] = {{{221.7, 231.1, 130}}, {{201.7, 231.1, 320}}, {{201.7, 201.1, 232}}};
    const double echo = 1000.0 / 3000;
    write_job(3, "density: {layers: [{top: 0, value: 1000}, {top: 232, value: 2000}]}", source,
              receivers, 3);
    coord_ok("run.yaml");
    Tensor vz = load_component("out", 1, AXIS_Z);
    const Motion above = {{3, source, 1, echo, 232, INTERVAL_S}, -1, AXIS_Z, 1000};
    const Motion below = {{3, source, 1 + echo, 0, 0, INTERVAL_S}, -1, AXIS_Z, 2000};
    static const char *const PLACES[] = {"above", "below", "on"};
    for (int r = 0; r < 3; r++) {
        double *wanted = exact_motion(r ? below : above, receivers[r], vz.shape[1]);
        expect_under(scratch_format("3D, vz %s a step in density", PLACES[r]),
                     relative_l2_double(tensor_row(vz, r), wanted, vz.shape[1]), 0.05);
    }
}

/* The nodes lie on a sea floor that dips, and the last shot is within its taps' reach of it. */
Test(motion, nodes_by_reciprocity_record_what_the_shots_themselves_give) {
    Tensor density = tensor_create(2, 40, 24, 1), velocity = tensor_create(2, 40, 24, 1);
    for (int64_t i = 0; i < density.count; i++) {
        bool is_water = i % 24 < 14 - i / 24 / 4;
        density.values[i] = is_water ? 1000 : (float)(1900 + i % 7 * 20);
        velocity.values[i] = is_water ? 2000 : (float)(2400 + i % 5 * 30);
    }
    tensor_save("rho.npy", density);
    tensor_save("v.npy", velocity);
    scratch_write(
        "run.yaml",
        "grid: {spacing: 16}\nmodel: {velocity: {file: v.npy}, density: {file: rho.npy}}\n"
        "time: {duration: 0.7}\nboundary: {free_surface: true}\nsource: {" RICKER "}\n"
        "shots: [[101, 9], [320, 16], [555, 55]]\nreceivers: [[203, 170], [416, 120]]\n"
        "output: {traces: {components: [p, vx, vz]}}\n");
    coord_ok("run.yaml");
    coord_ok("run.yaml", "--set", "reciprocity=true", "--set", "output.directory=nodes");
    double worst = 0;
    for (int axis = -1; axis < AXES; axis += axis == AXIS_X ? 2 : 1)
        for (int node = 0; node < 2; node++)
            for (int shot = 0; shot < 3; shot++) {
                Tensor direct = load_component("out", shot + 1, axis);
                Tensor traded = load_component("nodes", node + 1, axis);
                worst = fmax(worst, relative_l2(tensor_row(traded, shot), tensor_row(direct, node),
                                                direct.shape[1]));
            }
    expect_under("2D, nodes on a dipping sea floor: p, vx and vz by reciprocity", worst, 0.001);
}

Test(motion, time_zero_may_be_the_peak_of_a_formula_or_a_file) {
    const Place source = {{91.3, 0, 90.4}}, receivers[] = {{{321.7, 0, 233.3}}, {{181, 0, 170}}};
    write_job(2, "", source, receivers, 2);
    FILE *file = fopen(scratch_path("w.txt"), "w");
    cr_assert_not_null(file);
    for (int k = 0; k < 110; k++)
        fprintf(file, "%.9g\n", ricker_at(k * 0.0031));
    fclose(file);
    static const char *const WAVELETS[] = {"source.wavelet={frequency: 10}",
                                           "source.wavelet={file: w.txt, dt: 0.0031}"};
    for (int i = 0; i < 2; i++) {
        coord_ok("run.yaml", "--overwrite", "--set", "output.traces.time_zero=peak", "--set",
                 WAVELETS[i], "--set", "time.duration=0.2");
        double worst = 0;
        for (int axis = -1; axis < AXES; axis += 3)
            for (int r = 0; r < 2; r++) {
                Tensor traces = load_component("out", 1, axis);
                cr_assert_eq(traces.shape[1], 51);
                /* The peak, at 0.15 s, is sample 75 at half the interval. */
                Motion motion = {
                    {2, source, .direct = 1, .interval_s = INTERVAL_S / 2}, -1, axis, 1000};
                double *fine = exact_motion(motion, receivers[r], 176), wanted[51];
                for (int k = 0; k < 51; k++)
                    wanted[k] = fine[75 + 2 * k];
                worst = fmax(worst, relative_l2_double(tensor_row(traces, r), wanted, 51));
            }
        expect_under("2D, p and vz from the wavelet's peak", worst, 0.005);
    }
}
