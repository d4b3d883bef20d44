/* The requests that hand the job's own volumes, wavelet and observed traces to the client. */
#include "coordinator/cli/serve_session.h"

#include "coordinator/cli/signals.h"
#include "coordinator/model/perturbation.h"
#include "coordinator/plan/place.h"
#include "coordinator/task/mute.h"

#include <stdlib.h>
#include <string.h>

static void copy_volume(const Volume *volume, const Grid *grid, float *values) {
    int64_t depths = grid->shape[AXIS_Z], across = grid->shape[AXIS_Y];
    for (int64_t column = 0; column < grid_nodes(grid) / depths; column++)
        memcpy(values + column * depths,
               volume_column(volume, grid, column / across, column % across),
               (size_t)depths * sizeof *values);
}

static Status copy_signed_volume(Solver *solver, bool is_mask, float *values, Error *error) {
    const Settings *settings = solver->settings;
    if ((is_mask ? settings->inversion.mask : settings->perturbation).kind == VOLUME_NONE) {
        error_set(error, STATUS_INPUT, "the job has no %s",
                  is_mask ? "inversion.mask" : "imaging.perturbation");
        return error_hint(error, "give it one, or pass an array");
    }
    Volume volume;
    Status status = is_mask ? perturbation_create_mask(settings, solver->model, &volume, error)
                            : perturbation_create(settings, solver->model, &volume, error);
    if (status == STATUS_OK)
        copy_volume(&volume, &solver->scheme.grid, values);
    volume_destroy(&volume);
    return status;
}

Status serve_volume(Session *session, Error *error) {
    const char *name = json_string_value(json_object_get(session->request.options, "name"));
    if (!session->is_open || !name)
        return request_refuse(error, "there is no solver yet, or no name");
    const Model *model = session->solver.model;
    bool is_velocity = strcmp(name, "velocity") == 0;
    int64_t count = is_velocity ? max_i64(model->member_count, 1) : 1;
    int64_t nodes = grid_nodes(&model->grid);
    void *values;
    TRY(serve_find_output(session, "volume", ELEMENT_FLOAT32, count * nodes, &values, error));
    if (!is_velocity)
        return copy_signed_volume(&session->solver, strcmp(name, "mask") == 0, values, error);
    for (int64_t i = 0; i < count; i++)
        copy_volume(&(model->members ? model->members[i] : model)->velocity, &model->grid,
                    (float *)values + i * nodes);
    return STATUS_OK;
}

Status serve_wavelet(Session *session, Error *error) {
    if (!session->is_open)
        return request_refuse(error, "there is no solver yet");
    const Wavelets *wavelets = &session->solver.survey.wavelets;
    const TraceTiming *traces = &session->solver.scheme.timing.traces;
    void *values;
    TRY(serve_find_output(session, "wavelet", ELEMENT_FLOAT32, wavelets->count * traces->samples,
                          &values, error));
    Firing firing = {.dt_s = traces->interval_s, .steps = traces->samples - 1, .amplitude = 1};
    for (int64_t i = 0; i < wavelets->count; i++)
        TRY(wavelet_sample(&wavelets->items[i], firing, (float *)values + i * traces->samples,
                           error));
    return STATUS_OK;
}

Status serve_open_observed(Session *session, Error *error) {
    if (session->solver.settings->observed.files.count > 0)
        return solver_open_observed(&session->solver, error);
    error_set(error, STATUS_INPUT, "there are no observed traces, in this call or in the job");
    return error_hint(error, "pass them, or make the solver with observed={\"file\": path}");
}

/* The task's traces and their windows, both with a row for each of its shots. */
static Status find_rows(const Session *session, const Task *task, const char *name, void **values,
                        void **windows, Error *error) {
    int64_t shots = task->shots->count;
    TRY(serve_find_output(session, name, ELEMENT_FLOAT32, shots * task_gather_values(task), values,
                          error));
    return serve_find_output(session, "live", ELEMENT_INT64, shots * task_most_traces(task),
                             windows, error);
}

static bool is_in_grid(const Task *task, int64_t id, int64_t index) {
    Receiver receiver = survey_receiver(task->survey, id, index);
    double node[AXES];
    return place_locate(&task->scheme->grid, receiver.position_m, node);
}

static Status read_observed(Session *session, Task *task, Error *error) {
    Imaging unused;
    TRY(imaging_create(task, TASK_ADJOINT, &unused, error));
    TRY(serve_open_observed(session, error));
    if (task->settings->task == TASK_GRADIENT && task->settings->inversion.method == METHOD_FWI)
        observed_advise_on_misfit(&session->solver.observed, task->settings);
    void *all_traces, *all_windows;
    TRY(find_rows(session, task, "observed", &all_traces, &all_windows, error));
    const TraceTiming *timing = &task->scheme->timing.traces;
    int64_t most = task_most_traces(task);
    for (int64_t row = 0; row < task->shots->count && !signals_request()->signal; row++) {
        int64_t id = task->shots->ids[row], count = survey_receiver_count(task->survey, id);
        float *traces = (float *)all_traces + row * task_gather_values(task);
        TraceWindow *windows = (TraceWindow *)all_windows + row * most;
        for (int64_t i = 0; i < most; i++)
            windows[i] = (TraceWindow){-INFINITY, (int32_t)timing->samples};
        TRY(observed_read(&session->solver.observed, id, timing, traces, windows, error));
        for (int64_t i = 0; i < most; i++)
            if (i >= count || !is_in_grid(task, id, i)) {
                windows[i].end = 0;
                memset(traces + i * timing->samples, 0, (size_t)timing->samples * sizeof *traces);
            }
    }
    return STATUS_OK;
}

Status serve_observed(Session *session, Error *error) {
    return serve_task(session, read_observed, error);
}

_Static_assert(sizeof(TraceWindow) == sizeof(int64_t), "a window is sent as one int64");

void serve_narrow_windows(TraceWindow *windows, const TraceWindow *live, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        windows[i].start = fminf(fmaxf(windows[i].start, live[i].start), (float)MAX_TRACE_SAMPLES);
        windows[i].end = (int32_t)clamp_i64(live[i].end, 0, windows[i].end);
    }
}

static Status fill_weights(Session *session, Task *task, Error *error) {
    TRY(imaging_create(task, TASK_GRADIENT, &session->imaging, error));
    task->imaging = &session->imaging;
    void *all_weights, *live;
    TRY(find_rows(session, task, "weights", &all_weights, &live, error));
    int64_t most = task_most_traces(task), samples = task->scheme->timing.traces.samples;
    TraceWindow *windows = malloc((size_t)most * sizeof *windows);
    if (!windows)
        return error_no_memory(error, "the traces' weights");
    float *weights = all_weights, taper_samples = mute_taper_samples(task);
    for (int64_t row = 0; row < task->shots->count; row++) {
        int64_t id = task->shots->ids[row];
        memset(windows, 0, (size_t)most * sizeof *windows);
        mute_fill_windows(task, id, windows);
        serve_narrow_windows(windows, (const TraceWindow *)live + row * most, most);
        for (int64_t i = 0; i < most; i++)
            for (int sample = 0; sample < samples; sample++)
                *weights++ = window_weight(windows[i], taper_samples, sample);
    }
    free(windows);
    return STATUS_OK;
}

Status serve_weights(Session *session, Error *error) {
    return serve_task(session, fill_weights, error);
}
