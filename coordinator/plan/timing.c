#include "coordinator/log/log.h"
#include "coordinator/plan/sampling.h"
#include "coordinator/plan/stages.h"
#include "coordinator/signal/warp.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The automatic dt as a share of the limit. The rest is left for the absorbing layers' terms and
 * for rounding, which the limit does not count. */
static const double DT_SHARE = 0.9;
static const double MICROSECONDS = 1e6;
enum { MAX_WAVELET_VALUES = 250000000 };

static double automatic_dt_s(const Model *model) {
    double dt_s = DT_SHARE * model->stable_dt_s;
    double whole = floor(dt_s * MICROSECONDS);
    return whole >= 1 ? whole / MICROSECONDS : sampling_round_down(dt_s, 3);
}

static Status refuse_unstable(const Plan *plan, Error *error) {
    const Model *model = plan->model;
    double finest_m = INFINITY;
    for (int axis = 0; axis < AXES; axis++)
        if (grid_has_axis(&model->grid, axis))
            finest_m = fmin(finest_m, model->grid.spacing_m[axis]);
    char density[80] = "";
    if (model->density_dt_factor < 1)
        snprintf(density, sizeof density, "; density contrasts lower the limit by %.2g%%",
                 100 * (1 - model->density_dt_factor));
    error_write(error, STATUS_INPUT, settings_where(plan->settings, "time.dt"),
                "time.dt is %.9g s, but the scheme is stable only up to %g s", plan->settings->dt_s,
                sampling_round_down(model->stable_dt_s, 4));
    error_write_detail(
        error, "the fastest velocity is %g m/s and the finest spacing is %g m, at order %d%s",
        model->velocity.most, finest_m, plan->domain.order, density);
    return error_hint(error, "remove dt to have it chosen, or use %g", automatic_dt_s(model));
}

static Status refuse_too_long(const Plan *plan, double steps, Error *error) {
    const Settings *settings = plan->settings;
    error_write(error, STATUS_INPUT,
                settings_where(settings, settings->steps ? "time.steps" : "time.duration"),
                "%g s at a dt of %g s takes %.6g steps, and the limit is %d", plan->duration_s,
                plan->domain.dt_s, steps, MAX_STEPS);
    return error_hint(error, "shorten the run, and check that times are in seconds and the "
                             "spacing in metres");
}

static Status choose_steps(Plan *plan, Error *error) {
    const Settings *settings = plan->settings;
    if (settings->dt_s > plan->model->stable_dt_s)
        return refuse_unstable(plan, error);
    double dt_s = settings->dt_s > 0 ? settings->dt_s : automatic_dt_s(plan->model);
    plan->domain.dt_s = dt_s;
    plan->duration_s = settings->steps ? (double)settings->steps * dt_s : settings->duration_s;
    /* A duration that is a whole number of steps but for rounding gets no extra one. */
    double steps = fmax(ceil(plan->duration_s / dt_s - 1e-6), 1);
    if (!(dt_s > 0 && steps <= MAX_STEPS))
        return refuse_too_long(plan, steps, error);
    plan->steps = plan->asked_steps = (int64_t)steps;
    return STATUS_OK;
}

static Status choose_trace_timing(Plan *plan, Error *error) {
    const Settings *settings = plan->settings;
    TraceTiming *timing = &plan->timing;
    timing->dt_s = plan->domain.dt_s;
    timing->interval_s = settings->trace_interval_s > 0
                             ? settings->trace_interval_s
                             : wavelet_default_interval_s(&plan->wavelet);
    if (plan->receiver_count == 0)
        return STATUS_OK;
    timing->correct_dispersion =
        settings->dispersion_correction != CHOICE_NO && settings->source_mode == SOURCE_ADD;
    timing->samples = resample_sample_count(plan->duration_s, timing->interval_s);
    if (timing->samples > MAX_TRACE_SAMPLES) {
        error_write(error, STATUS_INPUT, settings_where(settings, "output.traces.interval"),
                    "%g s at an interval of %g s passes the limit of %d samples a trace",
                    plan->duration_s, timing->interval_s, MAX_TRACE_SAMPLES);
        return error_hint(error, "use a longer output.traces.interval, in seconds");
    }
    plan->steps = max_i64(plan->asked_steps, resample_steps_needed(*timing));
    return plan->steps <= MAX_STEPS ? STATUS_OK : refuse_too_long(plan, (double)plan->steps, error);
}

static Status sample_wavelets(Plan *plan, Error *error) {
    const Settings *settings = plan->settings;
    int64_t levels = plan->steps + 1;
    if (plan->source_count * levels > MAX_WAVELET_VALUES) {
        error_write(error, STATUS_INPUT, settings_where(settings, "source.array"),
                    "%" PRId64 " sources over %" PRId64
                    " steps pass the limit of %d source samples",
                    plan->source_count, plan->steps, MAX_WAVELET_VALUES);
        return error_hint(error, "use fewer sources or a shorter run");
    }
    plan->wavelets = malloc((size_t)(plan->source_count * levels) * sizeof *plan->wavelets);
    if (!plan->wavelets)
        return plan_out_of_memory(error, "the sources' wavelets");
    for (int64_t source = 0; source < plan->source_count; source++) {
        Firing firing = {.dt_s = plan->domain.dt_s,
                         .steps = plan->steps,
                         .amplitude = 1,
                         .correct_dispersion = plan->timing.correct_dispersion};
        if (settings->array_count > 0) {
            firing.delay_s = settings->array[source].delay_s;
            firing.amplitude = settings->array[source].amplitude;
        }
        TRY(wavelet_sample(&plan->wavelet, firing, plan->wavelets + source * levels, error));
    }
    return STATUS_OK;
}

void timing_advise(const Plan *plan) {
    const Settings *settings = plan->settings;
    const TraceTiming *timing = &plan->timing;
    if (settings->dispersion_correction == CHOICE_YES && settings->source_mode == SOURCE_SET)
        log_warning("time.dispersion_correction has no effect with source.mode set");
    double whole_hz = WARP_PASSBAND * 0.5 / timing->interval_s;
    if (timing->samples > 0 && plan->wavelet.highest_hz > whole_hz * (1 + 1e-3))
        log_warning("traces at an interval of %g s lose what is above %.3g Hz, but the wavelet "
                    "reaches %.3g Hz\n  hint: use an output.traces.interval of %g s or less",
                    timing->interval_s, whole_hz, plan->wavelet.highest_hz,
                    sampling_round_down(WARP_PASSBAND * 0.5 / plan->wavelet.highest_hz, 2));
    if (plan->wavelet.delay_s > plan->duration_s)
        log_warning("the run ends at %g s, before the wavelet's delay of %g s", plan->duration_s,
                    plan->wavelet.delay_s);
}

Status timing_choose(Plan *plan, Error *error) {
    TRY(choose_steps(plan, error));
    TRY(choose_trace_timing(plan, error));
    return sample_wavelets(plan, error);
}
