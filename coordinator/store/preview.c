#include "coordinator/store/preview.h"

#include "coordinator/store/sidecar.h"

#include <math.h>

/* The whole model's plane across `axis`, through the node nearest to the shot. */
static Status add_plane(const Shot *shot, int axis, const char *folder, json_t *planes,
                        Error *error) {
    static const char *const names[AXES] = {"yz", "xz", "xy"};
    const Grid *grid = &shot->task->scheme->grid;
    double node[AXES];
    grid_locate(grid, shot->position_m, node);
    Slice plane = {.name = names[axis],
                   .axis = axis,
                   .node = clamp_i64(llround(node[axis]), 0, grid->shape[axis] - 1)};
    int a = axis_of_rows(axis), b = axis_of_columns(axis);
    ShotSlice slice = {.slice = &plane, .axes = {a, b}, .shape = {grid->shape[a], grid->shape[b]}};
    json_array_append_new(planes, sidecar_plane(shot->task, &slice));
    return sidecar_write_planes(shot->task, &slice, folder, error);
}

static Status write_files(const Shot *shot, const char *plan_text, const char *folder,
                          json_t *planes, Error *error) {
    TRY(disk_make_folder(folder, error));
    TRY(add_plane(shot, AXIS_Y, folder, planes, error));
    if (shot->domain.dimensions == 3) {
        TRY(add_plane(shot, AXIS_X, folder, planes, error));
        TRY(add_plane(shot, AXIS_Z, folder, planes, error));
    }
    json_t *body =
        json_pack("{so sO sI}", "plan", sidecar_plan(shot->task, BACKEND_AUTO, plan_text), "planes",
                  planes, "shot", (json_int_t)shot->id);
    return sidecar_write_with_geometry(path_in(folder, "preview.json").text,
                                       stored_create("preview", body), shot, true, SYNCED, error);
}

Status preview_write(const Task *task, const char *plan_text, const char *folder, Error *error) {
    Shot *shot;
    TRY(shot_create(task, task->shots->ids[0], &shot, error));
    json_t *planes = json_array();
    Status status = write_files(shot, plan_text, folder, planes, error);
    json_decref(planes);
    shot_destroy(shot);
    return status;
}
