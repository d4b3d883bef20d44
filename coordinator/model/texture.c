#include "coordinator/model/texture.h"

#include "coordinator/grid/clones.h"

#include <stdlib.h>

static const double SHARP_STEP = 0.2;
/* What is nearly as fast as the broad value makes no pocket. */
static const double POCKET_RATIO = 0.95;

static double sharpness_of(double relative_step) {
    return fmin(relative_step / SHARP_STEP, 1);
}

Texture texture_of_profile(const VolumeSpec *spec, double scale, const Grid *grid) {
    Texture texture = {.kind = spec->kind, .least = INFINITY};
    if (spec->kind == VOLUME_CONSTANT)
        texture.least = texture.most = scale * spec->constant;
    double first_m = grid->origin_m[AXIS_Z], cell_m = grid->spacing_m[AXIS_Z], above = 0;
    double last_m = grid_coordinate(grid, AXIS_Z, grid->shape[AXIS_Z] - 1);
    for (int64_t i = 0; i < spec->layer_count; i++) {
        const LayerSpec *layer = &spec->layers[i];
        double end_m = i + 1 < spec->layer_count ? layer[1].top_m : INFINITY;
        if (end_m <= first_m || layer->top_m > last_m + 1e-9 * cell_m)
            continue;
        double top = layer->value + layer->gradient_per_m * fmax(first_m - layer->top_m, 0);
        double bottom = layer->value + layer->gradient_per_m * (fmin(end_m, last_m) - layer->top_m);
        bottom = bottom > 0 ? bottom : top; /* it may reach zero between two nodes */
        texture.least = fmin(texture.least, scale * fmin(top, bottom));
        texture.most = fmax(texture.most, scale * fmax(top, bottom));
        double sharpness = above > 0 ? sharpness_of(fabs(top - above) / fmin(top, above)) : 0;
        double cells = (layer->top_m - first_m) / cell_m;
        double moved = fabs(ceil(cells - 1e-9) - 0.5 - cells);
        texture.sharpness = fmax(texture.sharpness, sharpness);
        texture.moved_cells = fmax(texture.moved_cells, sharpness * moved);
        above = bottom;
    }
    texture.broad = texture.least;
    return texture;
}

/* Lowers `by_depth` to the column's values, and returns the least of them. */
VECTOR_CLONES static float lower_to(float *by_depth, const float *column, int64_t count,
                                    float *most) {
    float least = INFINITY, largest = *most;
#pragma omp simd reduction(min : least) reduction(max : largest)
    for (int64_t z = 0; z < count; z++) {
        by_depth[z] = column[z] < by_depth[z] ? column[z] : by_depth[z];
        least = column[z] < least ? column[z] : least;
        largest = column[z] > largest ? column[z] : largest;
    }
    *most = largest;
    return least;
}

/* The largest second difference over the value: a step's size, and nothing for a gradient. */
VECTOR_CLONES static float largest_bend(const float *values, int64_t count, int64_t apart) {
    float largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t z = 0; z < count; z++) {
        float bend = fabsf(values[z - apart] + values[z + apart] - 2 * values[z]) / values[z];
        largest = bend > largest ? bend : largest;
    }
    return largest;
}

static float column_bend(const float *column, const Grid *grid, Box box, int64_t x, int64_t y) {
    int64_t count = box_length(box, AXIS_Z), row = grid->shape[AXIS_Z];
    float bend = largest_bend(column + 1, count - 2, 1);
    if (x > box.lo[AXIS_X] && x + 1 < box.hi[AXIS_X])
        bend = fmaxf(bend, largest_bend(column, count, grid->shape[AXIS_Y] * row));
    if (y > box.lo[AXIS_Y] && y + 1 < box.hi[AXIS_Y])
        bend = fmaxf(bend, largest_bend(column, count, row));
    return bend;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* `planes` has the least value on each plane of the box: those across x, then y, then z. */
static void find_pockets(float *planes, const Grid *grid, Box box, Texture *texture) {
    texture->broad = texture->pocket_m = INFINITY;
    float *sorted = planes;
    for (int axis = 0; axis < AXES; sorted += box_length(box, axis++)) {
        qsort(sorted, (size_t)box_length(box, axis), sizeof *sorted, compare_floats);
        texture->least = sorted[0];
        if (box_length(box, axis) > 1)
            texture->broad = fmin(texture->broad, sorted[(box_length(box, axis) - 1) / 4]);
    }
    texture->broad = fmin(texture->broad, texture->most);
    for (int axis = 0; axis < AXES; planes += box_length(box, axis++)) {
        int64_t count = 0;
        while (count < box_length(box, axis) && planes[count] < POCKET_RATIO * texture->broad)
            count++;
        if (grid_has_axis(grid, axis))
            texture->pocket_m = fmin(texture->pocket_m, (double)count * grid->spacing_m[axis]);
    }
}

Status texture_of_volume(const Volume *volume, const Grid *grid, Box box, bool wants_sharpness,
                         Texture *texture, Error *error) {
    int64_t nx = box_length(box, AXIS_X), ny = box_length(box, AXIS_Y);
    int64_t nz = box_length(box, AXIS_Z), count = nx + ny + nz;
    int threads = volume_threads(box_cells(box));
    /* An interface crosses many columns, so a large model need not show them all. */
    int64_t stride = nx * ny > 1 << 14 ? 13 : 1;
    float *planes = malloc((size_t)max_i64(threads * count, 1) * sizeof *planes), most = 0,
          bend = 0;
    if (!planes)
        return error_no_memory(error, "examining the model");
#pragma omp parallel for num_threads(threads) reduction(max : most, bend)
    for (int part = 0; part < threads; part++) {
        float *own = planes + part * count;
        for (int64_t i = 0; i < count; i++)
            own[i] = INFINITY;
        for (int64_t i = nx * ny * part / threads; i < nx * ny * (part + 1) / threads; i++) {
            int64_t x = box.lo[AXIS_X] + i / ny, y = box.lo[AXIS_Y] + i % ny;
            const float *column = volume_column(volume, grid, x, y) + box.lo[AXIS_Z];
            float least = lower_to(own + nx + ny, column, nz, &most);
            own[i / ny] = fminf(own[i / ny], least);
            own[nx + i % ny] = fminf(own[nx + i % ny], least);
            if (wants_sharpness && i % stride == 0 && bend < SHARP_STEP)
                bend = fmaxf(bend, column_bend(column, grid, box, x, y));
        }
    }
    for (int64_t i = count; i < threads * count; i++)
        planes[i % count] = fminf(planes[i % count], planes[i]);
    *texture = (Texture){.kind = VOLUME_FILE, .most = most, .sharpness = sharpness_of(bend)};
    for (int axis = 0; axis < AXES; axis++)
        texture->file_spacing_m[axis] = grid->spacing_m[axis];
    find_pockets(planes, grid, box, texture);
    free(planes);
    return STATUS_OK;
}

void texture_merge(Texture *texture, const Texture *other) {
    texture->least = fmin(texture->least, other->least);
    texture->most = fmax(texture->most, other->most);
    texture->broad = fmin(texture->broad, other->broad);
    texture->pocket_m = fmax(texture->pocket_m, other->pocket_m);
    texture->sharpness = fmax(texture->sharpness, other->sharpness);
}
