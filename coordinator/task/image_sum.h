/* The shots' shares of one model's images, added up in float64. */
#ifndef ISOFD_COORDINATOR_TASK_IMAGE_SUM_H
#define ISOFD_COORDINATOR_TASK_IMAGE_SUM_H

#include "coordinator/task/imaging.h"

typedef struct {
    const Task *task; /* borrowed */
    double misfit;
    int64_t dead_count, first_dead; /* of the shots that have nothing to add */
    double *image, *illumination; /* on the grid; the second is NULL unless the task illuminates */
} ImageSum;

/* Destroy `sum` whether or not it works. */
MUST_CHECK Status image_sum_create(const Task *task, ImageSum *sum, Error *error);
void image_sum_destroy(ImageSum *sum); /* accepts a zeroed ImageSum */

/* Adds the share of shot `id` at its window's place. */
void image_sum_add(ImageSum *sum, int64_t id, const ShotShare *share);

/* Fills two arrays on the grid, of which `illumination` may be NULL, and uses the sum up. For
 * TASK_MIGRATE it makes the image that people look at. It warns of an image that is all zero. */
MUST_CHECK Status image_sum_finish(ImageSum *sum, const Model *model, float *image,
                                   float *illumination, Error *error);

#endif
