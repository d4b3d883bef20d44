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

MappedVolume model_window_volume(const SharedMapping *mapping, SharedVolume shared,
                                 const int64_t shape[AXES]);

/* The window's part of the row that stands for cells (x, y). */
const float *model_window_row(const ModelWindow *model, const MappedVolume *volume, int64_t x,
                              int64_t y);

/* Makes whole `planes` of one of the medium's arrays, dense, on up to `threads` threads. */
void model_window_fill(const ModelWindow *model, const Weights *weights, ArrayKind kind, Box planes,
                       int threads, float *values);

/* What a job's source of unit strength at a cell adds to the field in one step, or sets it to. */
double model_window_source_scale(const ModelWindow *model, const JobHead *job,
                                 const int32_t at[AXES]);

#endif
