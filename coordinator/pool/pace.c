#include "coordinator/pool/pace.h"

#include "proto/box.h"

#include <math.h>

static const double HORIZON_S = 0.2;

/* Guesses for the first grant, of a step's time and of a device's rate. One that is too short
 * costs a single wait, after which the rate is known. */
static const double FIRST_STEP_S = 5e-3;
static const double CPU_CELLS_PER_S = 5e8, GPU_CELLS_PER_S = 5e10;

/* While quiet tiles are skipped, a step may cost a thousand times less than it soon will. So the
 * lead is also held to what this many horizons would cover with no tile skipped. */
static const double HORIZONS_AT_FULL_COST = 5;

static int64_t whole_lead(const Pace *pace, double steps) {
    return max_i64((int64_t)fmin(steps, (double)pace->last_step), 2);
}

static double full_steps_in_horizon(const Pace *pace) {
    return pace->horizon_s * pace->cells_per_s / pace->cells_per_step;
}

Pace pace_start(PaceMark now, int64_t last_step, int64_t cells_per_step, int gpus,
                double checkpoint_interval_s) {
    Pace pace = {.horizon_s = HORIZON_S,
                 .cells_per_step = (double)cells_per_step,
                 .cells_per_s = gpus > 0 ? gpus * GPU_CELLS_PER_S : CPU_CELLS_PER_S,
                 .last_step = last_step,
                 .measured = now};
    if (checkpoint_interval_s > 0)
        pace.horizon_s = fmin(HORIZON_S, checkpoint_interval_s / 2);
    pace.lead =
        whole_lead(&pace, fmin(pace.horizon_s / FIRST_STEP_S, full_steps_in_horizon(&pace)));
    return pace;
}

static void measure(Pace *pace, PaceMark now) {
    double span_s = now.time_s - pace->measured.time_s;
    double steps_per_s = (double)(now.step - pace->measured.step) / span_s;
    double cells_per_s = (double)(now.cells_updated - pace->measured.cells_updated) / span_s;
    pace->cells_per_s = fmax(pace->cells_per_s, cells_per_s);
    pace->lead = whole_lead(pace, fmin(steps_per_s * pace->horizon_s,
                                       HORIZONS_AT_FULL_COST * full_steps_in_horizon(pace)));
    pace->measured = now;
}

int64_t pace_grant(Pace *pace, PaceMark now, int64_t granted) {
    double span_s = now.time_s - pace->measured.time_s;
    bool is_telling = now.step >= granted || span_s >= pace->horizon_s / 2;
    if (is_telling && span_s > 0 && now.step > pace->measured.step)
        measure(pace, now);

    /* Raised seldom and by much, since a worker cuts its queue of steps at the grant. */
    if (granted - now.step > pace->lead * 3 / 4)
        return granted;
    return max_i64(granted, min_i64(round_up(now.step + pace->lead, 2), pace->last_step));
}

void pace_resume(Pace *pace, PaceMark now) {
    pace->measured = now;
}
