/* The model as a slab sees it: mapped from the coordinator's memory, continued with the window's
 * edge values through the absorbing layers, and turned into the arrays that a step reads. */
#ifndef ISOFD_WORKER_PROPAGATOR_MODEL_WINDOW_H
#define ISOFD_WORKER_PROPAGATOR_MODEL_WINDOW_H

#include "worker/comm/member.h"

typedef struct ModelWindow ModelWindow;

MUST_CHECK Status medium_create(const Backend *backend, const Setup *setup, ModelWindow **medium,
                                Error *error);
void medium_destroy(ModelWindow *medium);

/* Takes another window of the same shape, on this model or another. */
MUST_CHECK Status medium_move(ModelWindow *medium, const Setup *setup, Error *error);

/* Fills the slab's speed, and with density its centre and root_density. */
MUST_CHECK Status medium_load(const ModelWindow *medium, Member *member, Slab *slab, Error *error);

/* What a source of unit strength at a cell adds to the field in one step, or sets it to. */
double medium_source_scale(const ModelWindow *medium, SourceMode mode, const int32_t at[AXES]);

#endif
