/* The recorded traces of a survey's shots, which stay in their files and are read a shot at a time.
 */
#ifndef ISOFD_COORDINATOR_SURVEY_OBSERVED_H
#define ISOFD_COORDINATOR_SURVEY_OBSERVED_H

#include "coordinator/survey/matching.h"
#include "coordinator/survey/shot_list.h"
#include "proto/signal/resample.h"

/* That of a shot with no live trace. */
enum { OBSERVED_DEAD_HASH = 1 };

typedef struct {
    const Survey *survey;     /* borrowed; NULL until it is open */
    const Geometry *geometry; /* the survey's, where that came from the same files; else `own` */
    Geometry own;
    Matching matching;    /* empty with the survey's geometry */
    bool starts_at_peak;  /* time 0 in SEG-Y and SU files is the wavelet's peak */
    double latest_zero_s; /* the latest peak, where the run's times count from that; else 0 */
    double end_s;         /* of the latest sample, from the start of the run */
    double interval_s;    /* the shortest of any shot */
    double bytes;         /* of the files */
    uint64_t *hashes;     /* [shot]: of its samples and their times; 0 until it has been read */
    bool has_advised;     /* on a misfit */
    ModelNotes notes;
} Observed;

/* Reads the headers of settings->observed, and finds each receiver's trace. It borrows the settings
 * and the survey. Destroy `observed` whether or not it works. */
MUST_CHECK Status observed_create(const Settings *settings, const Survey *survey, const Grid *grid,
                                  Observed *observed, Error *error);
void observed_destroy(Observed *observed); /* accepts a zeroed Observed */

/* Warns, once, if the traces lack the direct wave that modelled ones have. */
void observed_advise_on_misfit(Observed *observed, const Settings *settings);

/* Fills traces[receiver][sample] of shot `id` at the times of `timing`, with zeros where nothing
 * was recorded. `windows` come covering every sample, and are narrowed to those that were. A
 * receiver with no trace, a dead one or one of zeros gets an `end` of 0. Refuses samples that are
 * not finite.
 */
MUST_CHECK Status observed_read(Observed *observed, int64_t id, const TraceTiming *timing,
                                float *traces, TraceWindow *windows, Error *error);

/* Reads those of the shots that have not been read, for their hashes and their faults alone. NULL
 * stands for all. `*live_count` becomes the number of live traces in what it read. */
MUST_CHECK Status observed_scan(Observed *observed, const ShotList *shots, int64_t *live_count,
                                Error *error);

#endif
