/* A job's sources and receivers, in the form that a back end takes. */
#ifndef ISOFD_WORKER_PROPAGATOR_SOURCE_CELLS_H
#define ISOFD_WORKER_PROPAGATOR_SOURCE_CELLS_H

#include "worker/propagator/model_window.h"

MUST_CHECK Status source_cells_load(const Job *job, const ModelWindow *model, Wavefield *wave,
                                    Error *error);

/* The smallest box that holds every tap of `count` points. */
Box source_cells_box(const Taps *taps, int64_t count);

#endif
