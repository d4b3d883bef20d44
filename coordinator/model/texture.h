/* What a model asks of a grid: how slow it is, and how sharp. It is measured before any resampling,
 * so it does not depend on the spacing. */
#ifndef ISOFD_COORDINATOR_MODEL_TEXTURE_H
#define ISOFD_COORDINATOR_MODEL_TEXTURE_H

#include "config/settings.h"
#include "coordinator/model/volume.h"

/* Of velocity or density, over the part that the grid covers. */
typedef struct {
    VolumeKind kind;
    double least, most;
    /* The least value that is found across a quarter of the grid, along some axis. Anything less
     * lies in pockets, which are `pocket_m` across the shortest way. */
    double broad, pocket_m;
    /* From 0 where it is smooth, to 1 where it steps by a fifth or more. */
    double sharpness;
    double file_spacing_m[AXES];
    /* Of layers: how far nodes that each take one layer's value move a top, times its sharpness. */
    double moved_cells;
} Texture;

/* `spec` is a constant or layers, whose values are multiplied by `scale`. */
Texture texture_of_profile(const VolumeSpec *spec, double scale, const Grid *grid);

/* Of the nodes of `volume`, on `grid`, that lie in `box`. Sharpness is left 0 unless wanted. */
MUST_CHECK Status texture_of_volume(const Volume *volume, const Grid *grid, Box box,
                                    bool wants_sharpness, Texture *texture, Error *error);

/* Makes `texture` ask for what `other` does too. */
void texture_merge(Texture *texture, const Texture *other);

#endif
