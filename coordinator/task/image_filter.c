#include "coordinator/task/image_filter.h"

#include "coordinator/grid/clones.h"

#include <stdlib.h>
#include <string.h>

static const double ILLUMINATION_FLOOR = 1e-3, SCALE_WAVELENGTHS = 0.2, REACH_SIGMAS = 3.5;

static int threads_for(const Grid *grid) {
    return volume_threads(16 * grid_nodes(grid));
}

/* Along `length` rows of `width` values, which lie `stride` apart. */
static void spread_rows(double *rows, int64_t length, int64_t stride, int64_t width, double decay) {
    for (int64_t step = 1; step < 2 * length - 1; step++) {
        bool returns = step >= length;
        double *to = rows + (returns ? 2 * length - 2 - step : step) * stride;
        const double *from = returns ? to + stride : to - stride;
        for (int64_t i = 0; i < width; i++)
            to[i] = to[i] > decay * from[i] ? to[i] : decay * from[i];
    }
}

void image_filter_fill_nulls(const Grid *grid, double scale_m, double *illumination) {
    int64_t nodes = grid_nodes(grid), stride = nodes;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t length = grid->shape[axis];
        stride /= length;
        int64_t width = axis == AXIS_Z ? 1 : grid->shape[AXIS_Z];
        double decay = exp(-grid->spacing_m[axis] / scale_m);
#pragma omp parallel for collapse(2) schedule(static) num_threads(threads_for(grid))
        for (int64_t outer = 0; outer < nodes; outer += length * stride)
            for (int64_t inner = 0; inner < stride; inner += width)
                spread_rows(illumination + outer + inner, length, stride, width, decay);
    }
}

void image_filter_balance(const Grid *grid, const double *illumination, double *image) {
    int64_t nodes = grid_nodes(grid);
    double total = 0;
    for (int64_t i = 0; i < nodes; i++)
        total += illumination[i];
    double least = ILLUMINATION_FLOOR * total / (double)nodes;
#pragma omp parallel for schedule(static) num_threads(threads_for(grid))
    for (int64_t i = 0; i < nodes; i++)
        image[i] = least == 0 ? 0 : image[i] / (illumination[i] + least);
}

double image_filter_scale_m(const Model *model, double frequency_hz) {
    const Volume *velocity = &model->velocity;
    double total = 0;
    for (int64_t i = 0; i < velocity->count; i++)
        total += velocity->values[i];
    return SCALE_WAVELENGTHS * total / (double)velocity->count / frequency_hz;
}

/* A Gaussian along one axis. Near the ends, the weights that are left are scaled to add up to 1. */
typedef struct {
    int64_t length, reach;
    double *weights; /* by distance, [reach + 1] */
    double *scales;  /* [length] */
} Blur;

static bool plan_blur(int64_t length, double sigma, Blur *blur) {
    int64_t reach = (int64_t)fmin(ceil(REACH_SIGMAS * sigma), (double)(length - 1));
    double *weights = calloc((size_t)(reach + 1 + length), sizeof *weights);
    if (!weights)
        return false;
    *blur = (Blur){length, reach, weights, weights + reach + 1};
    for (int64_t d = 0; d <= reach; d++)
        weights[d] = exp(-0.5 * pow((double)d / sigma, 2));
    for (int64_t i = 0; i < length; i++) {
        double total = 0;
        for (int64_t k = max_i64(i - reach, 0); k <= min_i64(i + reach, length - 1); k++)
            total += weights[labs(k - i)];
        blur->scales[i] = 1 / total;
    }
    return true;
}

VECTOR_CLONES static void add_scaled(double *to, const double *from, double weight, int64_t count) {
#pragma omp simd
    for (int64_t z = 0; z < count; z++)
        to[z] += weight * from[z];
}

/* Column `i` of a blur across columns that lie `stride` apart, of which `first` is column 0. */
static void blur_across(const Blur *blur, const double *first, int64_t stride, int64_t i,
                        int64_t depths, double *to) {
    memset(to, 0, (size_t)depths * sizeof *to);
    for (int64_t k = max_i64(i - blur->reach, 0); k <= min_i64(i + blur->reach, blur->length - 1);
         k++)
        add_scaled(to, first + k * stride, blur->weights[labs(k - i)] * blur->scales[i], depths);
}

static void subtract_blur_down(const Blur *blur, const double *from, double *sums, double *image) {
    memset(sums, 0, (size_t)blur->length * sizeof *sums);
    for (int64_t d = -blur->reach; d <= blur->reach; d++)
        add_scaled(sums + max_i64(-d, 0), from + max_i64(d, 0), blur->weights[labs(d)],
                   blur->length - labs(d));
    for (int64_t z = 0; z < blur->length; z++)
        image[z] -= sums[z] * blur->scales[z];
}

/* `columns` has room for two at each x. */
static void subtract_blur(const Grid *grid, const Blur blurs[AXES], double *image, double *scratch,
                          double *columns) {
    int64_t depths = grid->shape[AXIS_Z], plane = grid->shape[AXIS_Y] * depths;
#pragma omp parallel num_threads(threads_for(grid))
    {
#pragma omp for collapse(2) schedule(static)
        for (int64_t y = 0; y < grid->shape[AXIS_Y]; y++)
            for (int64_t x = 0; x < grid->shape[AXIS_X]; x++)
                blur_across(&blurs[AXIS_X], image + y * depths, plane, x, depths,
                            scratch + x * plane + y * depths);
#pragma omp for schedule(static)
        for (int64_t x = 0; x < grid->shape[AXIS_X]; x++)
            for (int64_t y = 0; y < grid->shape[AXIS_Y]; y++) {
                double *column = columns + 2 * x * depths;
                blur_across(&blurs[AXIS_Y], scratch + x * plane, depths, y, depths, column);
                subtract_blur_down(&blurs[AXIS_Z], column, column + depths,
                                   image + x * plane + y * depths);
            }
    }
}

Status image_filter_high_pass(const Grid *grid, double sigma_m, double *image, double *scratch,
                              Error *error) {
    Blur blurs[AXES] = {0};
    double *columns =
        calloc((size_t)(2 * grid->shape[AXIS_X] * grid->shape[AXIS_Z]), sizeof(double));
    bool has_memory = columns;
    for (int axis = 0; axis < AXES && has_memory; axis++)
        has_memory = plan_blur(grid->shape[axis], sigma_m / grid->spacing_m[axis], &blurs[axis]);
    if (has_memory)
        subtract_blur(grid, blurs, image, scratch, columns);
    for (int axis = 0; axis < AXES; axis++)
        free(blurs[axis].weights);
    free(columns);
    return has_memory ? STATUS_OK : error_no_memory(error, "filtering the image");
}
