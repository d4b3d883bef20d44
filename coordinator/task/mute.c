#include "coordinator/task/mute.h"

#include "coordinator/plan/place.h"

/* Of the wavelet's dominant frequency: after its peak, a direct wave has faded by then. */
static const double DIRECT_PERIODS = 1, TAPER_PERIODS = 1;

static bool has_mute(const Task *task) {
    TaskKind kind = task->imaging->kind;
    return kind == TASK_MIGRATE || (kind == TASK_GRADIENT && task->settings->has_mute);
}

/* The solver's own wavelet sets it, so that it stays when a call brings another. */
float mute_taper_samples(const Task *task) {
    const Discretisation *scheme = task->scheme;
    return has_mute(task) ? (float)(TAPER_PERIODS / scheme->domain.frequency_hz /
                                    scheme->timing.traces.interval_s)
                          : 0;
}

static double velocity_at(const Task *task, const Model *model, const double position_m[AXES]) {
    const Grid *grid = &task->scheme->grid;
    double node[AXES];
    int64_t nearest[AXES];
    place_locate(grid, position_m, node);
    for (int axis = 0; axis < AXES; axis++)
        nearest[axis] = clamp_i64(llround(node[axis]), 0, grid->shape[axis] - 1);
    return volume_column(&model->velocity, grid, nearest[AXIS_X], nearest[AXIS_Y])[nearest[AXIS_Z]];
}

void mute_fill_windows(const Task *task, int64_t item, TraceWindow *windows) {
    const Settings *settings = task->settings;
    const TraceTiming *traces = &task->scheme->timing.traces;
    int64_t id = task_shot_of(task, item), count = survey_receiver_count(task->survey, id);
    for (int64_t i = 0; i < count; i++)
        windows[i] = (TraceWindow){0, (int32_t)traces->samples};
    if (!has_mute(task))
        return;
    const double *source = survey_shot_position(task->survey, id);
    const Wavelet *wavelet = survey_shot_wavelet(task->survey, id);
    double speed = settings->mute_velocity_m_s, delay_s = settings->mute_delay_s;
    if (!settings->has_mute) {
        speed = velocity_at(task, task->models[task_model_of(task, item)], source);
        delay_s = wavelet_peak_s(wavelet) + DIRECT_PERIODS / wavelet->dominant_hz;
    }
    for (int64_t i = 0; i < count; i++) {
        Receiver receiver = survey_receiver(task->survey, id, i);
        const double *at = receiver.position_m;
        double offset_m = hypot(at[AXIS_X] - source[AXIS_X], at[AXIS_Y] - source[AXIS_Y]);
        double path_m =
            settings->has_mute ? offset_m : hypot(offset_m, at[AXIS_Z] - source[AXIS_Z]);
        double start = (path_m / speed + delay_s) / traces->interval_s;
        windows[i].start = (float)fmax(fmin(start, MAX_TRACE_SAMPLES), -MAX_TRACE_SAMPLES);
    }
}
