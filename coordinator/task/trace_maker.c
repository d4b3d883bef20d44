#include "coordinator/task/trace_maker.h"

#include <stdlib.h>

enum { GROUP_TRACES = 32, GROUP_FLOATS = 1 << 20 };

/* The samples that a filter looks ahead come from the steps that every run takes past its last
 * sample. So the steps, and the pressure's bits, do not depend on which components are asked for.
 */
Status trace_maker_create(const Task *task, TraceMaker *maker, Error *error) {
    const Timing *timing = &task->scheme->timing;
    TraceTiming longer = timing->traces;
    longer.samples = trace_filter_inputs(timing->latest_zero_s / longer.interval_s, longer.samples);
    *maker = (TraceMaker){.inputs = longer.samples};
    TRY(resampler_create(timing->traces, timing->steps + 1, &maker->plain, error));
    if (recording_is_plain(task->settings))
        return STATUS_OK;
    return resampler_create(longer, timing->steps + 1, &maker->longer, error);
}

void trace_maker_destroy(TraceMaker *maker) {
    resampler_destroy(maker->plain);
    resampler_destroy(maker->longer);
}

double trace_maker_zero_s(const Shot *shot) {
    const Task *task = shot->task;
    if (task->settings->time_zero == ZERO_AT_START)
        return 0;
    return wavelet_peak_s(survey_shot_wavelet(task->survey, shot->id));
}

/* rho dv/dt = -grad p. The resampled traces are in true time, so the integral is too. */
bool trace_maker_filter(const Shot *shot, Component component, TraceFilter *filter) {
    double interval_s = shot->task->scheme->timing.traces.interval_s;
    double zero_s = trace_maker_zero_s(shot);
    bool integrates = component != COMPONENT_P;
    if (!integrates && zero_s == 0)
        return false;
    double density = shot->domain.has_density ? 1 : shot->model->uniform_density_kg_m3;
    *filter = trace_filter_design(zero_s / interval_s, integrates,
                                  integrates ? -interval_s / density : 1);
    return true;
}

static Status filter_group(const TraceMaker *maker, const TraceFilter *filter, int64_t samples,
                           const float *levels, int64_t stride, int64_t count, float *traces,
                           Error *error) {
    float *inputs = malloc((size_t)(count * maker->inputs) * sizeof *inputs);
    double *work = malloc((size_t)maker->inputs * sizeof *work);
    Status status = inputs && work
                        ? resampler_run(maker->longer, levels, stride, count, 1, inputs, error)
                        : error_no_memory(error, "a shot's traces");
    for (int64_t i = 0; status == STATUS_OK && i < count; i++)
        trace_filter_apply(filter, inputs + i * maker->inputs, work, samples, traces + i * samples);
    free(inputs);
    free(work);
    return status;
}

Status trace_maker_run(const TraceMaker *maker, const Shot *shot, Component component,
                       const float *levels, int64_t stride, int64_t count, int threads,
                       float *traces, Error *error) {
    TraceFilter filter;
    if (!trace_maker_filter(shot, component, &filter)) {
        TRY(resampler_run(maker->plain, levels, stride, count, threads, traces, error));
        return shot_check_traces(shot, traces, count, error);
    }
    int64_t samples = shot->task->scheme->timing.traces.samples;
    int64_t group = clamp_i64(GROUP_FLOATS / maker->inputs, 1, GROUP_TRACES);
    Status status = STATUS_OK;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t first = 0; first < count; first += group) {
        Error own;
        if (filter_group(maker, &filter, samples, levels + first, stride,
                         min_i64(group, count - first), traces + first * samples,
                         &own) != STATUS_OK) {
#pragma omp critical
            {
                *error = own;
                status = own.status;
            }
        }
    }
    TRY(status);
    return shot_check_traces(shot, traces, count, error);
}
