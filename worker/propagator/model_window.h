/* The model as a slab sees it: mapped from the coordinator's memory, continued with the window's
 * edge values through the absorbing layers, and turned into the arrays that a step reads. */
#ifndef ISOFD_WORKER_PROPAGATOR_MODEL_WINDOW_H
#define ISOFD_WORKER_PROPAGATOR_MODEL_WINDOW_H

#include "kernels/slab.h"

/* Zeroed, it holds nothing. */
typedef struct {
    SharedMapping velocity, density, q;
} ModelMappings;

typedef struct {
    const float *values;
    int64_t plane, row; /* both 0 for a profile */
} MappedVolume;

typedef struct {
    Domain domain;
    Box all, window;
    MappedVolume velocity, density, q;
    SpeedFactor speed_factor; /* with Q */
} ModelWindow;

/* Maps the setup's model in place of any other, and checks that it is all there. */
MUST_CHECK Status model_window_map(ModelMappings *mappings, const Setup *setup, Error *error);
void model_window_unmap(ModelMappings *mappings);

/* For that setup, or one whose model lies earlier in the same files. */
ModelWindow model_window_of(const ModelMappings *mappings, const Setup *setup);

/* Makes whole `planes` of one of the medium's arrays, dense, on up to `threads` threads. */
void model_window_fill(const ModelWindow *model, const Weights *weights, ArrayKind kind, Box planes,
                       int threads, float *values);

/* What a source of unit strength at a cell adds to the field in one step, or sets it to. */
double model_window_source_scale(const ModelWindow *model, SourceMode mode, const int32_t at[AXES]);

#endif
