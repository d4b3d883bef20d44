/* The model as a slab sees it: mapped from the coordinator's memory, continued with the window's
 * edge values through the absorbing layers, and turned into the arrays that a step reads. */
#ifndef ISOFD_WORKER_PROPAGATOR_MODEL_WINDOW_H
#define ISOFD_WORKER_PROPAGATOR_MODEL_WINDOW_H

#include "worker/comm/member.h"

typedef struct ModelWindow ModelWindow;

MUST_CHECK Status model_window_create(const Backend *backend, const Setup *setup,
                                      ModelWindow **model, Error *error);
void model_window_destroy(ModelWindow *model);

/* Takes another window of the same shape, on this model or another. */
MUST_CHECK Status model_window_move(ModelWindow *model, const Setup *setup, Error *error);

/* Fills the slab's speed, and with density its centre and root_density. */
MUST_CHECK Status model_window_load(const ModelWindow *model, Member *member, const Slab *slab,
                                    Error *error);

/* What a source of unit strength at a cell adds to the field in one step, or sets it to. */
double model_window_source_scale(const ModelWindow *model, SourceMode mode, const int32_t at[AXES]);

#endif
