#include "coordinator/task/mute.h"

#include "coordinator/plan/place.h"

/* Of the wavelet's dominant frequency. */
static const double TAPER_PERIODS = 1;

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

/* Moves each window's start to a wave's arrival from `from_m`, where that is later. */
static void start_after(const Task *task, int64_t id, const double from_m[AXES], double speed_m_s,
                        double delay_s, TraceWindow *windows) {
    for (int64_t i = 0; i < survey_receiver_count(task->survey, id); i++) {
        Receiver receiver = survey_receiver(task->survey, id, i);
        const double *at = receiver.position_m;
        double offset_m = hypot(at[AXIS_X] - from_m[AXIS_X], at[AXIS_Y] - from_m[AXIS_Y]);
        double path_m =
            task->settings->has_mute ? offset_m : hypot(offset_m, at[AXIS_Z] - from_m[AXIS_Z]);
        double start = (path_m / speed_m_s + delay_s) / task->scheme->timing.traces.interval_s;
        windows[i].start = (float)fmax(fmin(start, MAX_TRACE_SAMPLES), windows[i].start);
    }
}

static void mute_direct_waves(const Task *task, int64_t item, TraceWindow *windows) {
    const Survey *survey = task->survey;
    int64_t id = task_shot_of(task, item);
    const Wavelet *measured = NULL;
    double end_s = 0;
    for (int64_t source = 0; source < survey_source_count(survey); source++) {
        const Wavelet *wavelet = survey_source_wavelet(survey, id, source);
        if (wavelet != measured)
            end_s = wavelet_end_s(wavelet);
        measured = wavelet;
        double at_m[AXES];
        survey_place_source(survey, id, source, at_m);
        double delay_s = survey->array.count > 0 ? survey->array.elements[source].delay_s : 0;
        start_after(task, id, at_m,
                    velocity_at(task, task->models[task_model_of(task, item)], at_m),
                    end_s + delay_s, windows);
    }
}

void mute_fill_windows(const Task *task, int64_t item, TraceWindow *windows) {
    const Settings *settings = task->settings;
    int64_t id = task_shot_of(task, item), count = survey_receiver_count(task->survey, id);
    for (int64_t i = 0; i < count; i++)
        windows[i] = (TraceWindow){has_mute(task) ? -(float)MAX_TRACE_SAMPLES : 0,
                                   (int32_t)task->scheme->timing.traces.samples};
    if (has_mute(task) && settings->has_mute)
        start_after(task, id, survey_shot_position(task->survey, id), settings->mute_velocity_m_s,
                    settings->mute_delay_s, windows);
    else if (has_mute(task))
        mute_direct_waves(task, item, windows);
}
