/* A constant Q, against Kjartansson's exact waves. */
#include "tests/physics/experiment.h"

#include <complex.h>

static const double INTERVAL_S = 0.004;

typedef struct {
    int dimensions;
    double q, reference_hz;
} Lossy;

/* For exp(i w t). The 2D one is a Hankel function, by its series for many wavelengths. */
static double complex green(Lossy medium, double distance_m, double hz) {
    double power = atan(1 / medium.q) / M_PI;
    double velocity = VELOCITY_M_S * pow(hz / medium.reference_hz, power);
    double complex kr = 2 * M_PI * hz / velocity * (1 - I * tan(M_PI * power / 2)) * distance_m;
    if (medium.dimensions == 3)
        return cexp(-I * kr) / (4 * M_PI * distance_m);
    return cexp(-I * (kr + M_PI / 4)) / csqrt(8 * M_PI * kr) * (1 + I / (8 * kr));
}

static double error_of(Lossy medium, double distance_m, Tensor traces) {
    static const double STEP_HZ = 0.1;
    double *wanted = scratch_alloc(traces.shape[1], sizeof *wanted);
    for (int line = 1; line < 500; line++) {
        double hz = line * STEP_HZ, ratio = hz / 10;
        double ricker = 2 / sqrt(M_PI) * ratio * ratio / 10 * exp(-ratio * ratio);
        double complex wave = 2 * STEP_HZ * ricker * green(medium, distance_m, hz);
        for (int64_t k = 0; k < traces.shape[1]; k++)
            wanted[k] += creal(wave * cexp(2 * M_PI * I * hz * ((double)k * INTERVAL_S - 0.15)));
    }
    return relative_l2_double(traces.values, wanted, traces.shape[1]);
}

/* The receiver is 20 wavelengths from the source, along a thin box. The waves that reach it hardly
 * vary across the box, so the cells are wider that way. */
static void write_long_box(int dimensions, int spacing_m) {
    bool is_flat = dimensions == 2;
    Place source = {{0, is_flat ? 0 : 60, 60}}, receiver = source;
    receiver.m[AXIS_X] = 4000;
    scratch_write("run.yaml",
                  UNIFORM_MODEL "grid: {shape: [%d, %s5], spacing: [%d, %s30]}\n"
                                "boundary: {width: 10}\ntime: {duration: 2.5}\n"
                                "source: {position: %s, " RICKER "}\nreceivers: [%s]\n"
                                "output: {traces: {interval: %g}}\n",
                  4000 / spacing_m + 1, is_flat ? "" : "5, ", spacing_m, is_flat ? "" : "30, ",
                  place_text(dimensions, source), place_text(dimensions, receiver), INTERVAL_S);
}

static void expect_wave(Lossy medium, const char *setting, double limit) {
    Tensor traces = run_traces("--set", scratch_format("model.q=%g", medium.q), "--set", setting);
    expect_under(
        scratch_format("%dD, Q %g, 20 wavelengths, %s", medium.dimensions, medium.q, setting),
        error_of(medium, 4000, traces), limit);
}

Test(attenuation, a_wave_in_2d_is_that_of_a_constant_q) {
    write_long_box(2, 16);
    expect_wave((Lossy){2, 200, 10}, "time.dt=null", 0.015);
    expect_wave((Lossy){2, 50, 10}, "time.dt=null", 0.025);
    expect_wave((Lossy){2, 20, 10}, "time.dt=null", 0.05);
    expect_wave((Lossy){2, 10, 10}, "time.dt=null", 0.1);
    expect_wave((Lossy){2, 20, 1}, "model.q_frequency=1", 0.05);
}

/* Little over 15 Hz arrives, so a coarse grid will do. */
Test(attenuation, a_wave_in_3d_is_that_of_a_q_of_20) {
    write_long_box(3, 25);
    expect_wave((Lossy){3, 20, 10}, "time.dt=null", 0.05);
}

Test(attenuation, a_wave_in_3d_is_that_of_a_q_of_50) {
    if (!test_backend_is_cuda() && !getenv("ISOFD_TEST_LONG"))
        cr_skip_test("takes seconds on a CPU; set ISOFD_TEST_LONG=1");
    write_long_box(3, 16);
    expect_wave((Lossy){3, 50, 10}, "time.dt=null", 0.025);
}

static void write_small_job(void) {
    scratch_write("run.yaml", UNIFORM_MODEL "grid: {shape: [40, 30], spacing: 10}\n"
                                            "time: {steps: 300}\nreceivers: [[303, 104]]\n"
                                            "source: {position: [100, 100], " RICKER "}\n");
}

Test(attenuation, a_huge_q_loses_nothing) {
    write_small_job();
    Tensor plain = run_traces("--set", "time.dt=0.002");
    Tensor lossy = run_traces("--set", "time.dt=0.002", "--set", "model.q=1e9");
    expect_under("2D, Q 1e9 against no Q", relative_l2(lossy.values, plain.values, plain.count),
                 1e-5);
}

/* Between walls nothing but the limit itself keeps the field down. */
Test(attenuation, the_limit_on_dt_allows_for_the_fastest_waves_and_no_more) {
    write_small_job();
    static const char *const MODELS[] = {"model={velocity: 2000, q: 10}",
                                         "model={velocity: 2000, q: 2, q_frequency: 1}"};
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        Program *run = coord_start("run.yaml", "--set", MODELS[i], "--set", "time.dt=0.0027");
        assert_said(program_expect(run, 2), "lowers the limit by");
        double limit_s = strtod(strstr(run->err, "only up to ") + strlen("only up to "), NULL);
        Tensor traces = run_traces("--set", MODELS[i], "--set", "boundary.type=none", "--set",
                                   scratch_format("time={steps: 5000, dt: %g}", limit_s));
        cr_assert_lt(tensor_peak(traces), 1);
        if (i == 0)
            cr_assert_float_eq(limit_s, 0.5546 * 10 / 2000 / 1.08, 2e-5);
    }
}

static Program *check_with(const char *setting, int status) {
    return program_expect(coord_start("run.yaml", "--check", "--set", setting), status);
}

Test(attenuation, values_that_are_no_quality_factor_are_refused) {
    write_small_job();
    assert_said(check_with("model.q=0", 2), "model.q");
    assert_said(check_with("model.q=-30", 2), "model.q");
    assert_said(check_with("model.q=.nan", 2), "model.q");
    assert_said(check_with("model.q=0.02", 2), "not 1/Q");
    assert_said(check_with("model.q={value: 50, unit: m/s}", 2), "has no unit");
    assert_said(check_with("model.q={layers: [{top: 0, value: 50, gradient: -1}]}", 2), "gradient");
    assert_said(check_with("model.q_frequency=10", 2), "model.q_frequency");
    assert_said(check_with("model.q=5", 0), "only from 10 up");
    const float flaws[] = {0, -1, NAN, INFINITY};
    Tensor q = tensor_create(2, 40, 30, 1);
    for (size_t i = 0; i < COUNT_OF(flaws); i++) {
        for (int64_t cell = 0; cell < q.count; cell++)
            q.values[cell] = cell == 7 * 30 + 9 ? flaws[i] : 60;
        tensor_save("q.npy", q);
        Program *run = check_with("model.q={file: q.npy}", 2);
        assert_said(run, "the Q in q.npy");
        assert_said(run, "x 7, z 9");
    }
}
