/* The time step, the number of steps, and the sampling of traces and wavelets. */
#ifndef ISOFD_COORDINATOR_PLAN_TIMING_H
#define ISOFD_COORDINATOR_PLAN_TIMING_H

#include "coordinator/model/model.h"
#include "coordinator/survey/survey.h"
#include "proto/signal/resample.h"

/* The automatic dt as a share of the limit. The rest is left for the absorbing layers' terms and
 * for rounding, which the limit does not count. */
#define DT_SHARE 0.9

/* Whether traces, if there are any, are corrected for the error of time steps. */
static inline bool timing_corrects(const Settings *settings) {
    return settings->dispersion_correction != CHOICE_NO && settings->source_mode == SOURCE_ADD;
}

typedef struct {
    double fastest_m_s;              /* model.max_velocity, or else the model's */
    double stable_dt_s;              /* the limit that an automatic dt keeps under */
    double q_frequency_hz, q_top_hz; /* as in Domain */
    double dt_s, duration_s;
    int64_t asked_steps;  /* `steps` in the report; no slice is later */
    int64_t steps;        /* to take, with those that the ends of the traces need */
    TraceTiming traces;   /* samples is 0 when there are no receivers */
    double latest_zero_s; /* of any shot's traces, from the start of the run */
} Timing;

/* Refuses a model that is faster than `fastest_m_s`, and says where. */
MUST_CHECK Status timing_check_velocity(const Model *model, double fastest_m_s,
                                        bool is_max_velocity, Error *error);

/* What the model's Q leaves of its stable_dt_s: 1 at most. No velocity affects it. */
double timing_q_dt_factor(const Timing *timing, const Model *model);

MUST_CHECK Status timing_choose(const Settings *settings, const Model *model, const Survey *survey,
                                Timing *timing, Error *error);

/* What each source of shot `id` emits, [source][steps + 1]. The caller frees it, also on failure.
 */
MUST_CHECK Status timing_sample_wavelets(const Timing *timing, const Survey *survey, int64_t id,
                                         float **wavelets, Error *error);

/* Warns of timing that is allowed, but unlikely to be meant. */
void timing_advise(const Settings *settings, const Timing *timing, const Wavelet *wavelet);

#endif
