/* A job's sources and receivers, in the form that a back end takes. */
#ifndef ISOFD_WORKER_PROPAGATOR_SOURCE_CELLS_H
#define ISOFD_WORKER_PROPAGATOR_SOURCE_CELLS_H

#include "worker/propagator/model_window.h"

/* Spreads the job's sources over the cells of `held`, on the host. The wavelets stay the job's. */
MUST_CHECK Status source_cells_make(const Job *job, const ModelWindow *model, Box held, int threads,
                                    Sources *sources, Error *error);
void source_cells_free(Sources *sources); /* also after a failure */

/* Gives a wavefield those, and the job's receivers. They record into `samples` on the device, which
 * has a row for every level; or with NULL into a block of a few rows. */
MUST_CHECK Status source_cells_load(const Job *job, const ModelWindow *model, int threads,
                                    float *samples, Wavefield *wave, Error *error);

/* The smallest box that holds every tap of `count` points, but for dead ones. */
Box source_cells_box(const Taps *taps, int64_t count);

#endif
