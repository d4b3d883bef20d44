/* What a worker keeps from shot to shot while their Setups have the same shape. */
#ifndef ISOFD_WORKER_PROPAGATOR_WORKSPACE_H
#define ISOFD_WORKER_PROPAGATOR_WORKSPACE_H

#include "worker/comm/halo.h"
#include "worker/propagator/model_window.h"

typedef struct {
    Setup setup;
    ModelMappings mappings;
    ModelWindow model; /* good until the mappings change */
    /* Planes of the medium on the host. Pinned, since a window that moves is loaded for every shot.
     */
    float *buffer;
    int64_t buffer_planes;
    Slab *slab; /* NULL while nothing is loaded */
    Wavefield *wave;
    Halo *halo; /* NULL for a lone worker */
    Ready ready;
} Workspace;

/* The whole team calls these together. */
MUST_CHECK Status workspace_load(Workspace *workspace, Member *member, const Setup *setup,
                                 Error *error);
MUST_CHECK Status workspace_unload(Workspace *workspace, Member *member, Error *error);

#endif
