/* The echo of a plane step in a band-limited model, wherever it lies among the nodes. */
#include "tests/physics/experiment.h"

#include <complex.h>

static const Place SOURCE = {{700, 0, 100}};
static const Place RECEIVERS[] = {{{720, 0, 100}}, {{600, 0, 90}}, {{520, 0, 110}}};
static const double INTERVAL_S = 0.004, DENSITY_KG_M3 = 1000;

/* What lies under a plane, which is `depth_m` deep under the source. */
typedef struct {
    double m_s, kg_m3, depth_m, dip;
} Step;

static double height_over(Step step, double x_m, double z_m) {
    return (step.depth_m - z_m) * cos(step.dip) + (x_m - SOURCE.m[AXIS_X]) * sin(step.dip);
}

/* A line source's echo, as a sum of plane waves. */
static double complex echo_at(Step step, double complex omega, double along_m, double across_m) {
    const double stride = 2 * M_PI / 20000; /* so the source repeats every 20 km */
    double complex sum = 0, above = omega / VELOCITY_M_S, below = omega / step.m_s;
    for (int i = 0; i * stride < creal(above) + 0.03; i++) {
        double k = (i + 0.5) * stride;
        double complex up = csqrt(above * above - k * k), down = csqrt(below * below - k * k);
        sum += (step.kg_m3 * up - DENSITY_KG_M3 * down) / (step.kg_m3 * up + DENSITY_KG_M3 * down) *
               cexp(I * up * across_m) / up * cos(k * along_m);
    }
    return I * sum * stride / (2 * M_PI);
}

/* The frequencies are complex, which moves the sum's poles off its path. */
static double *exact_echo(Step step, Place receiver, int64_t samples) {
    const double damping_per_s = 4, stride = M_PI, a = 10 * M_PI;
    const double *at = receiver.m, *from = SOURCE.m;
    double along_m =
        (at[AXIS_X] - from[AXIS_X]) * cos(step.dip) + (at[AXIS_Z] - from[AXIS_Z]) * sin(step.dip);
    double across_m =
        height_over(step, from[AXIS_X], from[AXIS_Z]) + height_over(step, at[AXIS_X], at[AXIS_Z]);
    double *trace = scratch_alloc(samples, sizeof *trace);
    for (int i = 0; i < 80; i++) {
        double complex omega = (i + 0.5) * stride + I * damping_per_s, u = omega / (2 * a);
        double complex spectrum = 2 * sqrt(M_PI) / a * u * u * cexp(-u * u + I * omega * 0.15) *
                                  echo_at(step, omega, along_m, across_m);
        for (int64_t k = 0; k < samples; k++)
            trace[k] += creal(spectrum * cexp(-I * omega * (double)k * INTERVAL_S)) * stride / M_PI;
    }
    return trace;
}

/* Layers where it is flat, and otherwise a file with nodes 2 m apart. */
static const char *volume_of(Step step, const char *name, double above, double below) {
    if (above == below)
        return scratch_format("%g", above);
    if (step.dip == 0)
        return scratch_format("{layers: [{top: 0, value: %g}, {top: %.9g, value: %g}]}", above,
                              step.depth_m, below);
    Tensor volume = tensor_create(2, 711, 361, 1);
    for (int x = 0; x < volume.shape[0]; x++)
        for (int z = 0; z < volume.shape[1]; z++)
            tensor_row(volume, x)[z] = (float)(height_over(step, 2 * x, 2 * z) > 0 ? above : below);
    tensor_save(name, volume);
    return scratch_format("{file: %s, spacing: 2}", name);
}

static double echo_error(Step step, double spacing_m) {
    /* A dipping plane turns flat at the grid's side, which has to be out of earshot. */
    const char *extent = step.dip == 0 ? "origin: [480, 0], size: [280, 500]" : "size: [1400, 700]";
    scratch_write("run.yaml",
                  "grid: {%s, spacing: %.9g, weights: optimised}\n"
                  "model: {velocity: %s, density: %s, sampling: band-limited}\n"
                  "time: {duration: 0.62}\nsource: {position: %s, " RICKER "}\nreceivers: %s\n"
                  "output: {traces: {interval: %g, subtract: {velocity: 2000}}}\n",
                  extent, spacing_m, volume_of(step, "v.npy", VELOCITY_M_S, step.m_s),
                  volume_of(step, "rho.npy", DENSITY_KG_M3, step.kg_m3), place_text(2, SOURCE),
                  places_text(2, RECEIVERS, COUNT_OF(RECEIVERS)), INTERVAL_S);
    Tensor traces = run_traces("--set", "run.threads=1");
    cr_assert_eq(traces.shape[0], COUNT_OF(RECEIVERS));
    double worst = 0;
    for (int64_t r = 0; r < traces.shape[0]; r++)
        worst = fmax(worst, relative_l2_double(tensor_row(traces, r),
                                               exact_echo(step, RECEIVERS[r], traces.shape[1]),
                                               traces.shape[1]));
    return worst;
}

static void expect_echoes(double m_s, double kg_m3, double points, double limit) {
    const char *name =
        scratch_format("2D, echo of %g m/s, %g kg/m3, %g points", m_s, kg_m3, points);
    double spacing_m = 80 / points, on_node_m = round(400 / spacing_m) * spacing_m, worst = 0;
    for (int quarter = 0; quarter < 4; quarter++)
        worst = fmax(worst,
                     echo_error((Step){m_s, kg_m3, .depth_m = on_node_m + quarter * spacing_m / 4},
                                spacing_m));
    expect_under(scratch_format("%s, flat", name), worst, limit);
    expect_under(scratch_format("%s, dipping", name),
                 echo_error((Step){m_s, kg_m3, 400, 20 * M_PI / 180}, spacing_m), limit);
}

Test(interface, a_velocity_step_echoes_from_where_it_is_at_5_5_points) {
    expect_echoes(2667, DENSITY_KG_M3, 5.5, 0.006);
}

Test(interface, so_does_salt) {
    expect_echoes(6000, DENSITY_KG_M3, 5.5, 0.006);
}

Test(interface, a_density_step_echoes_from_where_it_is_at_8_points) {
    expect_echoes(VELOCITY_M_S, 2200, 8, 0.01);
}

Test(interface, so_does_a_dipping_sea_floor_where_both_step) {
    expect_under("2D, echo of 2267 m/s, 1900 kg/m3, 8 points, dipping",
                 echo_error((Step){2267, 1900, 400, 20 * M_PI / 180}, 10), 0.01);
}

static double worst_difference(Tensor traces, Tensor wanted) {
    cr_assert(traces.count > 0 && traces.count == wanted.count);
    double worst = 0;
    for (int64_t r = 0; r < traces.shape[0]; r++)
        worst =
            fmax(worst, relative_l2(tensor_row(traces, r), tensor_row(wanted, r), traces.shape[1]));
    return worst;
}

Test(interface, marmousi2_at_40_m_is_within_one_percent_of_20_m) {
    scratch_write("run.yaml",
                  "model: {velocity: {file: %s, axes: xz, shape: [851, 176], spacing: 20}}\n"
                  "time: {duration: 5}\nboundary: {free_surface: true}\nrun: {threads: 1}\n"
                  "source: {position: [8520, 40], wavelet: {frequency: 3.75}}\n"
                  "receivers: [{line: {from: [4320, 40], to: [8160, 40], count: 33}},\n"
                  "            {line: {from: [8880, 40], to: [12720, 40], count: 33}}]\n",
                  scratch_outside_data("marmousi2/marmousi_vp_20m_176x851.bin"));
    Tensor fine = run_traces("--set", "grid.spacing=20");
    Tensor coarse = run_traces("--set", "grid={spacing: 40, weights: optimised}", "--set",
                               "model.sampling=band-limited");
    expect_under("Marmousi2 at 40 m against 20 m", worst_difference(coarse, fine), 0.01);
    expect_under("Marmousi2 with accuracy: 0.01 against 20 m",
                 worst_difference(run_traces("--set", "grid.accuracy=0.01"), fine), 0.01);
}
