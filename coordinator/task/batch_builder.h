/* Puts the BATCH message for many items together, sending what they share only once. */
#ifndef ISOFD_COORDINATOR_TASK_BATCH_BUILDER_H
#define ISOFD_COORDINATOR_TASK_BATCH_BUILDER_H

#include "coordinator/task/decomposition.h"
#include "proto/batch.h"

typedef struct {
    BatchRequest request; /* borrows the arrays below; its head and shots lack the traces' place */
    ShotEntry *shots;
    Taps *taps;
    float *wavelets;
    TraceWindow *windows;
    Volume recorded; /* the traces that it has read for the batch, if any */
    int64_t taps_room, wavelet_room, window_room;
} BatchBuilder;

/* Whether two items can be in one batch: their windows have one shape, and their models one file.
 */
bool batch_builder_can_join(const Task *task, int64_t item, int64_t other);

/* The most bytes that one item adds to the message. */
int64_t batch_builder_item_bytes(const Task *task);

/* Unless the task is imaging, `team` has one member. Destroy `builder` whether or not it works. */
MUST_CHECK Status batch_builder_create(const Task *task, const Resources *resources,
                                       const TeamPlan *team, const int64_t *items, int64_t count,
                                       BatchBuilder *builder, Error *error);
void batch_builder_destroy(BatchBuilder *builder);

#endif
