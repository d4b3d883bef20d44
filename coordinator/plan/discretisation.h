/* How the wave equation becomes steps on a grid. It is fixed for a solver's life, so every model
 * that the solver takes has the same dt and absorbing profile. Any thread may read it. */
#ifndef ISOFD_COORDINATOR_PLAN_DISCRETISATION_H
#define ISOFD_COORDINATOR_PLAN_DISCRETISATION_H

#include "coordinator/plan/aperture.h"
#include "coordinator/plan/estimate.h"
#include "coordinator/plan/midpoints.h"
#include "coordinator/plan/recording.h"

typedef struct {
    Grid grid;
    Domain domain; /* of the whole model; under an aperture, a shot's has a smaller window */
    Timing timing;
    bool has_max_velocity;
    float *wavelets; /* [source][timing.steps + 1]; NULL where each shot has its own */
    Recording recording;
    MidpointBins midpoints;
    Slices slices;
    Aperture aperture;
    Design design;
    TraceError error; /* estimated, in the first model */
    bool has_warned_of_error;
} Discretisation;

/* Refuses whatever cannot be run, and warns of what is unlikely to be meant. It keeps pointers into
 * the settings alone. Destroy `scheme` whether or not it works. */
MUST_CHECK Status discretisation_create(const Settings *settings, const Model *model,
                                        const Survey *survey, const Design *design,
                                        const ShotList *chosen, Discretisation *scheme,
                                        Error *error);
void discretisation_destroy(Discretisation *scheme);

/* Refuses another model than the first unless this scheme suits it. */
MUST_CHECK Status discretisation_check_model(const Discretisation *scheme, const Model *model,
                                             Error *error);

/* Warns if a later model is so much slower than the first that it spoils the traces, and returns
 * whether it did. */
bool discretisation_advise_on_model(const Discretisation *scheme, const Settings *settings,
                                    const Survey *survey, const Model *model);

#endif
