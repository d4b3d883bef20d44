/* From the sum of a migration's shots to the image that people look at. Arrays are on the grid, and
 * their bits do not depend on the number of threads. */
#ifndef ISOFD_COORDINATOR_TASK_IMAGE_FILTER_H
#define ISOFD_COORDINATOR_TASK_IMAGE_FILTER_H

#include "coordinator/model/model.h"

/* Raises the illumination so that along no axis it falls by more than a factor of e over `scale_m`.
 * That fills in narrow nulls, such as a force's, and leaves the rest as it is. */
void image_filter_fill_nulls(const Grid *grid, double scale_m, double *illumination);

/* Divides by the illumination plus a thousandth of its mean. With none at all, the image is 0. */
void image_filter_balance(const Grid *grid, const double *illumination, double *image);

/* A fifth of the wavelength at the mean velocity. A blur that wide keeps 4% of a flat reflector at
 * that frequency, and nearly all of the backscatter. */
double image_filter_scale_m(const Model *model, double frequency_hz);

/* Subtracts a Gaussian blur of this standard deviation. `scratch` is overwritten. */
MUST_CHECK Status image_filter_high_pass(const Grid *grid, double sigma_m, double *image,
                                         double *scratch, Error *error);

#endif
