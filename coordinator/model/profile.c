#include "coordinator/model/profile.h"

#include <math.h>

/* The first node at or under a depth. The slack keeps a top that is on a node, such as 0.9 with a
 * spacing of 0.3, from being rounded past it. */
static int64_t first_node_under(const Grid *grid, double depth_m) {
    double node = ceil((depth_m - grid->origin_m[AXIS_Z]) / grid->spacing_m[AXIS_Z] - 1e-9);
    return (int64_t)fmin(fmax(node, 0), (double)grid->shape[AXIS_Z]);
}

typedef enum { PROFILE_PLAIN, PROFILE_FILTERED, PROFILE_SIGNED } ProfileKind;

static Status fill_layers(const VolumeSpec *spec, const Grid *grid, double scale, const char *name,
                          ProfileKind kind, float *values, ModelNotes *notes, Error *error) {
    const LayerSpec *layers = spec->layers;
    if (first_node_under(grid, layers[0].top_m) > 0) {
        error_at(error, layers[0].where,
                 "the first %s layer has its top at %g m, but the grid starts above it, at %g m",
                 name, layers[0].top_m, grid->origin_m[AXIS_Z]);
        return error_hint(error, "add a layer above it, with `top: %g`", grid->origin_m[AXIS_Z]);
    }
    const LayerSpec *lost = NULL;
    for (int64_t i = 0; i < spec->layer_count; i++) {
        const LayerSpec *layer = &layers[i];
        int64_t first = first_node_under(grid, layer->top_m);
        int64_t end = first_node_under(grid, i + 1 < spec->layer_count ? layer[1].top_m : INFINITY);
        if (first == end && first > 0 && !lost &&
            (kind != PROFILE_FILTERED || first == grid->shape[AXIS_Z]))
            lost = layer;
        for (int64_t z = first; z < end; z++) {
            double depth_m = grid_coordinate(grid, AXIS_Z, z);
            double value = layer->value + layer->gradient_per_m * (depth_m - layer->top_m);
            if (kind != PROFILE_SIGNED && !(value > 0)) {
                error_at(error, layer->where,
                         "the %s of this layer is %g at a depth of %g m, but it must be positive",
                         name, value, depth_m);
                return error_hint(error, "check its gradient, which is per metre below its top");
            }
            values[z] = (float)(scale * value);
        }
    }
    if (lost)
        notes_warn(
            notes, name, "the layer with its top at %g m holds no node: it is %s", lost->top_m,
            first_node_under(grid, lost->top_m) < grid->shape[AXIS_Z] ? "thinner than the spacing"
                                                                      : "under the grid");
    return STATUS_OK;
}

static Status create(const VolumeSpec *spec, const Grid *grid, double scale, const char *name,
                     ProfileKind kind, Volume *volume, ModelNotes *notes, Error *error) {
    TRY(volume_create(grid, true, name, volume, error));
    if (spec->kind == VOLUME_LAYERS)
        TRY(fill_layers(spec, grid, scale, name, kind, volume->values, notes, error));
    else
        for (int64_t z = 0; z < volume->count; z++)
            volume->values[z] = (float)(scale * spec->constant);
    VolumeDigest digest = DIGEST_EMPTY;
    volume_digest_column(&digest, 0, volume->values, volume->count);
    volume_seal(volume, &digest);
    return STATUS_OK;
}

Status profile_create(const VolumeSpec *spec, const Grid *grid, double scale, const char *name,
                      bool is_filtered, Volume *volume, ModelNotes *notes, Error *error) {
    return create(spec, grid, scale, name, is_filtered ? PROFILE_FILTERED : PROFILE_PLAIN, volume,
                  notes, error);
}

Status profile_create_signed(const VolumeSpec *spec, const Grid *grid, double scale,
                             const char *name, Volume *volume, ModelNotes *notes, Error *error) {
    return create(spec, grid, scale, name, PROFILE_SIGNED, volume, notes, error);
}
