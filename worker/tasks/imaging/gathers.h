/* The traces of some consecutive shots on the device: from levels to traces, and from traces to
 * the drive of the reversed runs. Each shot has as many receivers as the one with most; those that
 * it lacks are dead, as are those that another member records. */
#ifndef ISOFD_WORKER_TASKS_IMAGING_GATHERS_H
#define ISOFD_WORKER_TASKS_IMAGING_GATHERS_H

#include "worker/tasks/imaging/memory.h"

typedef struct {
    const ImagingRun *run;
    int64_t first, count, receivers;
    Taps *taps; /* [count][receivers]; NULL where the request's own will do */
    TraceWindow *windows;
    TraceSums *sums;
    TraceMix *mixes;
    double *gains; /* [count]: by which each image is to be multiplied, once there is a drive */
} Gathers;

/* Takes shots [first, first + count), and starts to fetch their recorded traces. Destroy `gathers`
 * whether or not it works. Shots are counted from `first` below. */
MUST_CHECK Status gathers_create(const ImagingRun *run, int64_t first, int64_t count,
                                 Gathers *gathers, Error *error);
void gathers_destroy(Gathers *gathers);

/* The jobs of a shot's two runs. The second is that of the scattered wave, or the reversed run.
 * Whichever has receivers is to record into gathers_levels. */
Job gathers_source_job(const Gathers *gathers, int64_t shot);
Job gathers_second_job(const Gathers *gathers, int64_t shot);
float *gathers_levels(const Gathers *gathers, int64_t shot);

/* Makes the traces of the levels that were recorded, if any were. A team calls this together, as it
 * does the next two. */
MUST_CHECK Status gathers_finish(const Gathers *gathers, bool *overflows, Error *error);

/* Puts Born data in the results. */
MUST_CHECK Status gathers_write(const Gathers *gathers, Error *error);

/* Compares the traces with the recorded ones, and puts the misfits in the results. */
MUST_CHECK Status gathers_make_drive(const Gathers *gathers, Error *error);

#endif
