#include "coordinator/model/trend.h"

#include <math.h>

enum { MAX_PROBES = 20000, MIN_LENGTH = 8 };
/* A trend under this share of the mean velocity is not worth a word. */
static const double MIN_TREND = 0.05;
/* A scrambled axis: neighbours on it differ by this share of what nodes half the model apart do,
 * and by this many times what neighbours on the smoothest axis do. */
static const double SCRAMBLED_SHARE = 0.5, SCRAMBLED_RATIO = 4;

/* Means over the probes, in m/s. */
typedef struct {
    double mean;
    double trend[AXES];     /* a node in the far half, less the one half the axis before it */
    double roughness[AXES]; /* the size of the difference between neighbours */
    double spread;          /* the size of the difference between unrelated nodes */
} Variation;

static double value_at(const Volume *volume, const Grid *grid, const int64_t node[AXES], int axis,
                       int64_t index) {
    int64_t at[AXES] = {node[AXIS_X], node[AXIS_Y], node[AXIS_Z]};
    at[axis] = index;
    return volume_column(volume, grid, at[AXIS_X], at[AXIS_Y])[at[AXIS_Z]];
}

static Variation measure(const Volume *volume, const Grid *grid) {
    /* Steps by these irrational shares of each axis cover the volume evenly. */
    static const double STRIDES[AXES] = {0.8191725133961645, 0.6710436067037893,
                                         0.5497004779019703};
    Variation texture = {0};
    double previous = volume->values[0];
    int probes = (int)min_i64(4 * volume->count, MAX_PROBES);
    for (int probe = 0; probe < probes; probe++) {
        int64_t node[AXES];
        for (int axis = 0; axis < AXES; axis++)
            node[axis] = (int64_t)(fmod(probe * STRIDES[axis], 1) * (double)grid->shape[axis]);
        double value = value_at(volume, grid, node, AXIS_Z, node[AXIS_Z]);
        texture.mean += value / probes;
        texture.spread += fabs(value - previous) / probes;
        previous = value;
        for (int axis = 0; axis < AXES; axis++) {
            int64_t length = grid->shape[axis], near = node[axis] / 2;
            double far = value_at(volume, grid, node, axis, near + length / 2);
            double next = value_at(volume, grid, node, axis, min_i64(node[axis] + 1, length - 1));
            texture.trend[axis] += (far - value_at(volume, grid, node, axis, near)) / probes;
            texture.roughness[axis] += fabs(next - value) / probes;
        }
    }
    return texture;
}

/* With the lengths right but in the wrong order, the fastest axis stays smooth and the others jump
 * about. Only a file that does not state its own shape can be read so. */
static int find_scrambled_axis(const VolumeFile *file, const Grid *grid, const Variation *texture) {
    double smooth = texture->roughness[file->order[AXES - 1]];
    for (int axis = 0; axis < AXES && !file->has_shape; axis++)
        if (grid->shape[axis] >= MIN_LENGTH &&
            texture->roughness[axis] > SCRAMBLED_RATIO * smooth &&
            texture->roughness[axis] > SCRAMBLED_SHARE * texture->spread)
            return axis;
    return -1;
}

void trend_check(const VolumeFile *file, const Volume *velocity, const Grid *grid,
                 ModelNotes *notes) {
    Variation texture = measure(velocity, grid);
    const char *hint =
        file->has_axes ? "check that depth is the file's first axis"
                       : "check the shape, and `axes`, which lists the file's slowest axis first";
    int sideways = fabs(texture.trend[AXIS_Y]) > fabs(texture.trend[AXIS_X]) ? AXIS_Y : AXIS_X;
    double trend = fabs(texture.trend[sideways]), downward = fabs(texture.trend[AXIS_Z]);
    int scrambled = find_scrambled_axis(file, grid, &texture);
    if (trend > downward && trend > MIN_TREND * texture.mean)
        notes_warn(notes, NULL,
                   "the velocity in %s trends sideways more than down: its halves differ by %.0f "
                   "m/s along %c, but by %.0f along z; its axes may be mixed up\n  hint: %s",
                   file->spec->path, trend, axis_letter(sideways), downward, hint);
    else if (scrambled >= 0)
        notes_warn(notes, NULL,
                   "the velocity in %s jumps by %.0f m/s on average from node to node along %c; "
                   "its axes may be mixed up\n  hint: %s",
                   file->spec->path, texture.roughness[scrambled], axis_letter(scrambled), hint);
}
