/* The files that say what a shot's arrays are, and the parts that a preview shares with them. */
#ifndef ISOFD_COORDINATOR_STORE_SIDECAR_H
#define ISOFD_COORDINATOR_STORE_SIDECAR_H

#include "coordinator/store/stored.h"
#include "coordinator/task/shot.h"

/* Where each seam between slabs lies along their axis. */
typedef struct {
    int axis, count;
    double at_m[MAX_MEMBERS];
} Seams;

MUST_CHECK Status sidecar_write_slice(const Shot *shot, const ShotSlice *slice, const Seams *seams,
                                      const char *folder, bool is_partial, Error *error);
MUST_CHECK Status sidecar_write_traces(const Shot *shot, const char *folder, bool is_partial,
                                       Error *error);

/* Velocity, and density if there is any, on the nodes of a slice or a volume. */
MUST_CHECK Status sidecar_write_planes(const Task *task, const ShotSlice *slice, const char *folder,
                                       Error *error);

/* Writes `root`, which it takes, with the shot's sources and receivers added. With `every_shot` it
 * adds the position of each of the plan's shots too. */
MUST_CHECK Status sidecar_write_with_geometry(const char *path, json_t *root, const Shot *shot,
                                              bool every_shot, Durability durability, Error *error);

/* Where a slice lies, and the names of its model planes. */
json_t *sidecar_plane(const Task *task, const ShotSlice *slice);
json_t *sidecar_grid(const Grid *grid);
json_t *sidecar_position(const Grid *grid, const double world_m[AXES]); /* in the grid's frame */
json_t *sidecar_plan(const Task *task, BackendKind backend, const char *text);
/* Adds `sources`, and on a rotated grid `world_sources`. */
void sidecar_add_sources(json_t *object, const Shot *shot);

#endif
