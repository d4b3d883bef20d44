#include "coordinator/plan/timing.h"

#include "coordinator/formats/segy/gather.h"
#include "coordinator/log/log.h"
#include "coordinator/model/stability.h"
#include "coordinator/plan/sampling.h"
#include "proto/attenuation.h"
#include "proto/signal/warp.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const double MICROSECONDS = 1e6;
enum { MAX_WAVELET_VALUES = 250000000 };

static double automatic_dt_s(const Timing *timing) {
    double dt_s = DT_SHARE * timing->stable_dt_s;
    double whole = floor(dt_s * MICROSECONDS);
    return whole >= 1 ? whole / MICROSECONDS : sampling_round_down(dt_s, 3);
}

Status timing_check_velocity(const Model *model, double fastest_m_s, bool is_max_velocity,
                             Error *error) {
    const Volume *velocity = &model->velocity;
    if (velocity->most <= fastest_m_s)
        return STATUS_OK;
    int64_t member = 0, index = 0, node[AXES];
    char which[48] = "";
    if (model->members) {
        while (model->members[member]->velocity.most < velocity->most)
            member++;
        velocity = &model->members[member]->velocity;
        snprintf(which, sizeof which, " of the model at index %" PRId64, member);
    }
    while (index < velocity->count - 1 && velocity->values[index] != velocity->most)
        index++;
    volume_node(&model->grid, index, node);
    error_set(error, STATUS_INPUT, "the velocity reaches %.9g m/s at node %s%s, but %s %.9g m/s",
              velocity->most, grid_node_text(&model->grid, node).text, which,
              is_max_velocity ? "model.max_velocity is" : "the solver's first model reached only",
              fastest_m_s);
    error_detail(error, "dt and the absorbing profile were chosen for that velocity");
    return error_hint(error, "%s model.max_velocity of %.9g or more, or clip the model",
                      is_max_velocity ? "use a" : "make the solver with a",
                      ceil((double)velocity->most));
}

/* Where the highest frequencies outrun the model's velocity, they do so most at the least Q. */
double timing_q_dt_factor(const Timing *timing, const Model *model) {
    if (!model->q.values)
        return 1;
    double lossiest =
        attenuation_speedup(1 / model->q.least, timing->q_frequency_hz, timing->q_top_hz);
    return 1 / fmax(lossiest, 1);
}

/* Under model.max_velocity nothing here depends on the velocity at any node, so that every model
 * gets the same dt. */
static Status choose_limits(const Settings *settings, const Model *model, Timing *timing,
                            Error *error) {
    timing->fastest_m_s = model->velocity.most;
    timing->stable_dt_s = model->stable_dt_s * timing_q_dt_factor(timing, model);
    if (settings->max_velocity_m_s == 0)
        return STATUS_OK;
    timing->fastest_m_s = (float)settings->max_velocity_m_s;
    timing->stable_dt_s =
        model->least_dt_factor * timing_q_dt_factor(timing, model) *
        stability_uniform_dt_s(&model->grid, &model->stencil, timing->fastest_m_s);
    Status status = timing_check_velocity(model, timing->fastest_m_s, true, error);
    if (status != STATUS_OK)
        error_locate(error, settings_where(settings, "model.max_velocity"));
    return status;
}

static Status check_stability(const Settings *settings, const Model *model, const Timing *timing,
                              Error *error) {
    double uniform_dt_s =
        stability_uniform_dt_s(&model->grid, &model->stencil, timing->fastest_m_s);
    double q_factor = timing_q_dt_factor(timing, model);
    double limit_s = q_factor * fmin(model->stable_dt_s, uniform_dt_s);
    if (settings->dt_s <= limit_s)
        return STATUS_OK;
    double finest_m = INFINITY;
    for (int axis = 0; axis < AXES; axis++)
        if (grid_has_axis(&model->grid, axis))
            finest_m = fmin(finest_m, model->grid.spacing_m[axis]);
    char density[80] = "", q[80] = "";
    if (model->density_dt_factor < 1 && model->stable_dt_s < uniform_dt_s)
        snprintf(density, sizeof density, "; density contrasts lower the limit by %.2g%%",
                 100 * (1 - model->density_dt_factor));
    if (q_factor < 1)
        snprintf(q, sizeof q, "; a Q of %g lowers the limit by %.2g%%", model->q.least,
                 100 * (1 - q_factor));
    error_write(error, STATUS_INPUT, settings_where(settings, "time.dt"),
                "time.dt is %.9g s, but the scheme is stable only up to %g s", settings->dt_s,
                sampling_round_down(limit_s, 4));
    error_write_detail(error, "%s is %g m/s and the finest spacing is %g m, at order %d%s%s",
                       settings->max_velocity_m_s > 0 ? "model.max_velocity"
                                                      : "the fastest velocity",
                       timing->fastest_m_s, finest_m, model->stencil.order, density, q);
    return error_hint(error, "remove dt to have it chosen, or use %g", automatic_dt_s(timing));
}

static Status refuse_too_long(const Settings *settings, const Timing *timing, double steps,
                              Error *error) {
    error_write(error, STATUS_INPUT,
                settings_where(settings, settings->steps ? "time.steps" : "time.duration"),
                "%g s at a dt of %g s takes %.6g steps, and the limit is %d", timing->duration_s,
                timing->dt_s, steps, MAX_STEPS);
    return error_hint(error, "shorten the run, and check that times are in seconds and the "
                             "spacing in metres");
}

static Status choose_steps(const Settings *settings, const Model *model, Timing *timing,
                           Error *error) {
    TRY(choose_limits(settings, model, timing, error));
    TRY(check_stability(settings, model, timing, error));
    double dt_s = settings->dt_s > 0 ? settings->dt_s : automatic_dt_s(timing);
    timing->dt_s = dt_s;
    timing->duration_s = settings->steps ? (double)settings->steps * dt_s : settings->duration_s;
    /* A duration that is a whole number of steps but for rounding gets no extra one. */
    double steps = fmax(ceil(timing->duration_s / dt_s - 1e-6), 1);
    if (!(dt_s > 0 && steps <= MAX_STEPS))
        return refuse_too_long(settings, timing, steps, error);
    timing->steps = timing->asked_steps = (int64_t)steps;
    return STATUS_OK;
}

static Status choose_trace_timing(const Settings *settings, const Survey *survey, Timing *timing,
                                  Error *error) {
    TraceTiming *traces = &timing->traces;
    traces->dt_s = timing->dt_s;
    traces->interval_s = settings->trace_interval_s > 0
                             ? settings->trace_interval_s
                             : wavelet_default_interval_s(&survey->wavelet);
    if (survey_most_receivers(survey) == 0)
        return STATUS_OK;
    traces->correct_dispersion = timing_corrects(settings);
    traces->samples = resample_sample_count(timing->duration_s, traces->interval_s);
    if (traces->samples > MAX_TRACE_SAMPLES) {
        error_write(error, STATUS_INPUT, settings_where(settings, "output.traces.interval"),
                    "%g s at an interval of %g s passes the limit of %d samples a trace",
                    timing->duration_s, traces->interval_s, MAX_TRACE_SAMPLES);
        return error_hint(error, "use a longer output.traces.interval, in seconds");
    }
    for (int64_t i = 0; settings->time_zero == ZERO_AT_PEAK && i < survey->wavelets.count; i++)
        timing->latest_zero_s =
            fmax(timing->latest_zero_s, wavelet_peak_s(&survey->wavelets.items[i]));
    TraceTiming from_start = *traces;
    from_start.samples += resample_sample_count(timing->latest_zero_s, traces->interval_s) -
                          (timing->latest_zero_s == 0);
    timing->steps = max_i64(timing->asked_steps, resample_steps_needed(from_start));
    return timing->steps <= MAX_STEPS
               ? STATUS_OK
               : refuse_too_long(settings, timing, (double)timing->steps, error);
}

Status timing_sample_wavelets(const Timing *timing, const Survey *survey, int64_t id,
                              float **wavelets, Error *error) {
    int64_t levels = timing->steps + 1;
    *wavelets = malloc((size_t)(survey_source_count(survey) * levels) * sizeof(float));
    if (!*wavelets)
        return error_no_memory(error, "the sources' wavelets");
    for (int64_t source = 0; source < survey_source_count(survey); source++) {
        Firing firing = {.dt_s = timing->dt_s,
                         .steps = timing->steps,
                         .amplitude = 1,
                         .correct_dispersion = timing->traces.correct_dispersion};
        if (survey->array.count > 0) {
            firing.delay_s = survey->array.elements[source].delay_s;
            firing.amplitude = survey->array.elements[source].amplitude;
        }
        TRY(wavelet_sample(survey_source_wavelet(survey, id, source), firing,
                           *wavelets + source * levels, error));
    }
    return STATUS_OK;
}

void timing_advise(const Settings *settings, const Timing *timing, const Wavelet *wavelet) {
    const TraceTiming *traces = &timing->traces;
    if (settings->dispersion_correction == CHOICE_YES && settings->source_mode == SOURCE_SET)
        log_warning("time.dispersion_correction has no effect with source.mode set");
    double whole_hz = WARP_PASSBAND * 0.5 / traces->interval_s;
    if (traces->samples > 0 && wavelet->highest_hz > whole_hz * (1 + 1e-3))
        log_warning("traces at an interval of %g s lose what is above %.3g Hz, but the wavelet "
                    "reaches %.3g Hz\n  hint: %suse an output.traces.interval of %g s or less",
                    traces->interval_s, whole_hz, wavelet->highest_hz,
                    task_makes_images(settings->task)
                        ? "cut the wavelet with a `band`; or, if the observed traces are finer, "
                        : "",
                    sampling_round_down(WARP_PASSBAND * 0.5 / wavelet->highest_hz, 2));
    if (settings->trace_formats & TRACES_SEGY && segy_revision(traces->samples) > 1)
        log_warning("traces of %" PRId64
                    " samples need SEG-Y revision 2, which older readers, such as segyio 1.8, "
                    "cannot open\n  hint: for revision 1, keep to %d samples",
                    traces->samples, INT16_MAX);
    if (wavelet->delay_s > timing->duration_s + timing->latest_zero_s)
        log_warning("the run ends at %g s, before the wavelet's delay of %g s", timing->duration_s,
                    wavelet->delay_s);
}

Status timing_choose(const Settings *settings, const Model *model, const Survey *survey,
                     Timing *timing, Error *error) {
    *timing = (Timing){0};
    if (model->q.values) {
        timing->q_top_hz = survey->wavelet.highest_hz;
        timing->q_frequency_hz =
            settings->q_frequency_hz > 0 ? settings->q_frequency_hz : survey->wavelet.dominant_hz;
    }
    TRY(choose_steps(settings, model, timing, error));
    TRY(choose_trace_timing(settings, survey, timing, error));
    if (survey_source_count(survey) * (timing->steps + 1) > MAX_WAVELET_VALUES) {
        error_write(error, STATUS_INPUT, settings_where(settings, "source.array"),
                    "%" PRId64 " sources over %" PRId64
                    " steps pass the limit of %d source samples",
                    survey_source_count(survey), timing->steps, MAX_WAVELET_VALUES);
        return error_hint(error, "use fewer sources or a shorter run");
    }
    return STATUS_OK;
}
