/* The stages of plan_create, in the order in which they run. Each reads what the earlier ones
 * have filled in. */
#ifndef ISOFD_COORDINATOR_PLAN_STAGES_H
#define ISOFD_COORDINATOR_PLAN_STAGES_H

#include "coordinator/plan/plan.h"

/* The GPUs that this coordinator's workers take, or the CPU alone. */
typedef struct {
    int32_t indices[MAX_DEVICES]; /* Device.index */
    int count;
    int coordinators; /* that use each of them */
    char reason[400]; /* why the back end is the CPU, when the run file left that open */
} DeviceShare;

/* Sets the back end. */
MUST_CHECK Status devices_choose(Plan *plan, DeviceShare *share, Error *error);

/* Spells out the shots and the receivers, and refuses those that cannot be placed. */
MUST_CHECK Status geometry_create(Plan *plan, Error *error);

/* Sets dt, the steps and the traces' timing, and samples the wavelet. */
MUST_CHECK Status timing_choose(Plan *plan, Error *error);

MUST_CHECK Status slices_create(Plan *plan, Error *error);

/* Goes over the chosen shots for the sizes of their windows, and warns of what they will miss. */
MUST_CHECK Status windows_measure(Plan *plan, Error *error);

/* Refuses a job whose gathers are to be SEG-Y and cannot be. */
MUST_CHECK Status geometry_check_segy(const Plan *plan, Error *error);

/* Warns of timing that is allowed, but unlikely to be meant. */
void timing_advise(const Plan *plan);

/* Sets the workers, their threads and their teams. */
MUST_CHECK Status teams_form(Plan *plan, const DeviceShare *share, Error *error);

void fingerprint_fill(Plan *plan);

MUST_CHECK Status summary_write(Plan *plan, const DeviceShare *share, Error *error);

#define plan_out_of_memory(error, what)                                                            \
    error_set(error, STATUS_INPUT, "there is not enough memory for %s", what)

#endif
