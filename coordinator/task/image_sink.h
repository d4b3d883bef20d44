/* A sink that adds the shots' shares of images in memory, one sum for each model. It adds them in
 * the order of the task's list, so the bits do not depend on the order in which they come. */
#ifndef ISOFD_COORDINATOR_TASK_IMAGE_SINK_H
#define ISOFD_COORDINATOR_TASK_IMAGE_SINK_H

#include "coordinator/task/image_sum.h"
#include "coordinator/task/memory_sink.h"

typedef struct {
    ImageSum sum;
    int64_t next;   /* the place in the task's list of the share that is due */
    bool is_adding; /* a thread has the sum, and goes on with the shares that wait */
} OrderedSum;

typedef struct WaitingShare WaitingShare;

typedef struct {
    MemorySink memory;
    pthread_mutex_t lock;   /* guards `next`, `is_adding` and `waiting` */
    OrderedSum *sums;       /* [model] */
    WaitingShare **waiting; /* [model][task's shot]: copies of those that came early */
} ImageSink;

/* Borrows `task`. Destroy `images` whether or not it works. */
MUST_CHECK Status image_sink_create(const Task *task, const Resources *resources, ImageSink *images,
                                    Error *error);
void image_sink_destroy(ImageSink *images);

/* Once the task has run: fills a misfit and two arrays on the grid for each model. `illumination`
 * is NULL unless the task illuminates. */
MUST_CHECK Status image_sink_finish(ImageSink *images, double *misfits, float *image,
                                    float *illumination, Error *error);

#endif
