/* From one gather's sums to its misfit, and to the mixes that drive its reversed run. */
#ifndef ISOFD_WORKER_TASKS_IMAGING_MISFIT_H
#define ISOFD_WORKER_TASKS_IMAGING_MISFIT_H

#include "proto/imaging_layout.h"

/* Fills each of `count` traces' misfit and mix. The mixes are scaled by a power of two that brings
 * the strongest trace near 1, so data in any unit stay within float32. Returns what the image of
 * those mixes is to be multiplied by. */
double misfit_measure(const ImagingHead *imaging, double interval_s, const TraceSums *sums,
                      int64_t count, double *misfits, TraceMix *mixes);

#endif
