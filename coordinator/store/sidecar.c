#include "coordinator/store/sidecar.h"

#include "coordinator/formats/npy.h"
#include "coordinator/store/layout.h"
#include "coordinator/task/imaging.h"
#include "coordinator/task/trace_maker.h"

#include <stdlib.h>
#include <string.h>

static const char *const axis_names[AXES] = {"x", "y", "z"};

typedef enum { FRAME_GRID, FRAME_WORLD } CoordinateFrame;

/* Writes grid->dimensions coordinates. */
static void convert_position(const Grid *grid, CoordinateFrame frame, const double world_m[AXES],
                             double *coordinates) {
    double node[AXES];
    grid_locate(grid, world_m, node);
    for (int axis = 0; axis < AXES; axis++) {
        bool turns = grid->is_rotated && frame == FRAME_GRID && axis != AXIS_Z;
        if (grid_has_axis(grid, axis))
            *coordinates++ =
                turns ? grid->origin_m[axis] + node[axis] * grid->spacing_m[axis] : world_m[axis];
    }
}

static json_t *position_list(const Grid *grid, CoordinateFrame frame, const double world_m[AXES]) {
    double at[AXES] = {0};
    convert_position(grid, frame, world_m, at);
    return json_pack(grid->dimensions == 3 ? "[fff]" : "[ff]", at[0], at[1], at[2]);
}

json_t *sidecar_position(const Grid *grid, const double world_m[AXES]) {
    return position_list(grid, FRAME_GRID, world_m);
}

static json_t *source_list(const Shot *shot, CoordinateFrame frame) {
    json_t *list = json_array();
    for (int64_t i = 0; i < shot->source_count; i++)
        json_array_append_new(
            list, position_list(&shot->task->scheme->grid, frame, shot->sources_m + i * AXES));
    return list;
}

void sidecar_add_sources(json_t *object, const Shot *shot) {
    json_object_set_new(object, "sources", source_list(shot, FRAME_GRID));
    if (shot->task->scheme->grid.is_rotated)
        json_object_set_new(object, "world_sources", source_list(shot, FRAME_WORLD));
}

/* `positions` are `stride` bytes apart. The values are NULL when memory ran out. */
static StoredTable position_table(const char *key, const Grid *grid, CoordinateFrame frame,
                                  const void *positions, size_t stride, int64_t count) {
    StoredTable table = {key, count, grid->dimensions, NULL};
    table.values = malloc((size_t)(count * table.columns + 1) * sizeof *table.values);
    for (int64_t i = 0; table.values && i < count; i++)
        convert_position(grid, frame, (const double *)((const char *)positions + i * stride),
                         table.values + i * table.columns);
    return table;
}

Status sidecar_write_with_geometry(const char *path, json_t *root, const Shot *shot,
                                   bool every_shot, Durability durability, Error *error) {
    const Task *task = shot->task;
    const Grid *grid = &task->scheme->grid;
    json_t *dead = json_array();
    for (int64_t i = 0; shot->dead_count > 0 && i < shot->receiver_count; i++)
        if (shot->is_dead[i])
            json_array_append_new(dead, json_integer(i));
    /* The points of a reciprocal gather are given their true names. */
    bool is_traded = task->survey->is_reciprocal && !every_shot;
    json_object_set_new(root, is_traded ? "receivers" : "sources", source_list(shot, FRAME_GRID));
    if (grid->is_rotated)
        json_object_set_new(root, is_traded ? "world_receivers" : "world_sources",
                            source_list(shot, FRAME_WORLD));
    json_object_set_new(root, "position", position_list(grid, FRAME_GRID, shot->position_m));
    if (grid->is_rotated)
        json_object_set_new(root, "world_position",
                            position_list(grid, FRAME_WORLD, shot->position_m));
    json_object_set_new(root, "dead", dead);

    StoredTable tables[3];
    int count = 0;
    tables[count++] = position_table(is_traded ? "sources" : "receivers", grid, FRAME_GRID,
                                     shot->receivers_m, sizeof(double[AXES]), shot->receiver_count);
    if (grid->is_rotated)
        tables[count++] =
            position_table(is_traded ? "world_sources" : "world_receivers", grid, FRAME_WORLD,
                           shot->receivers_m, sizeof(double[AXES]), shot->receiver_count);
    if (every_shot)
        tables[count++] =
            position_table("shots", grid, FRAME_GRID, task->survey->shots.points->position_m,
                           sizeof(Point), task->survey->shots.count);
    for (int i = 0; i < count; i++)
        if (!tables[i].values) {
            json_decref(root);
            root = NULL;
        }
    Status status = stored_write(path, root, tables, count, durability, error);
    for (int i = 0; i < count; i++)
        free(tables[i].values);
    return status;
}

/* Takes `more`, the members that partial and finished traces do not share. */
static Status write_traces(const Shot *shot, Path path, TraceTiming timing, bool is_partial,
                           json_t *more, Error *error) {
    json_t *body = json_pack(
        "{sI sb sf sI sb sb}", "shot", (json_int_t)shot->id, "partial", is_partial, "interval",
        timing.interval_s, "samples", (json_int_t)timing.samples, "dispersion_corrected",
        timing.correct_dispersion, "reciprocal", shot->task->survey->is_reciprocal);
    json_object_update_new(body, more);
    return sidecar_write_with_geometry(path.text, stored_create("traces", body), shot, false,
                                       is_partial ? UNSYNCED : SYNCED, error);
}

Status sidecar_write_traces(const Shot *shot, const char *folder, bool is_partial, Error *error) {
    const Task *task = shot->task;
    const Timing *timing = &task->scheme->timing;
    if (is_partial) {
        const Recording *recording = &task->scheme->recording;
        json_t *components = json_array();
        for (int i = 0; i < recording->count; i++)
            json_array_append_new(components,
                                  json_string(component_name(recording->components[i])));
        return write_traces(shot, path_in(folder, PARTIAL_PREFIX TRACES_NAME ".json"),
                            (TraceTiming){.interval_s = timing->dt_s, .samples = timing->steps + 1},
                            true, json_pack("{so}", "components", components), error);
    }
    for (int component = 0; component < COMPONENTS; component++)
        if (component_is_in(task->settings->components, component))
            TRY(write_traces(
                shot, layout_traces(folder, component, ".json"), timing->traces, false,
                json_pack("{ss sf sb}", "component", component_name(component), "time_zero",
                          trace_maker_zero_s(shot), "direct_subtracted",
                          recording_subtracts(task->settings) || task->settings->task == TASK_BORN),
                error));
    return STATUS_OK;
}

json_t *sidecar_plane(const Task *task, const ShotSlice *slice) {
    const Grid *grid = &task->scheme->grid;
    const char *name = slice->slice->name;
    const Lattice *nodes = &slice->nodes;
    json_t *axes = json_array(), *shape = json_array();
    json_t *origin = json_array(), *spacing = json_array();
    for (int i = 0; i < slice->rank; i++) {
        int axis = slice->axes[i];
        json_array_append_new(axes, json_string(axis_names[axis]));
        json_array_append_new(shape, json_integer(nodes->count[axis]));
        json_array_append_new(origin, json_real(grid_coordinate(grid, axis, nodes->first[axis])));
        json_array_append_new(spacing,
                              json_real((double)nodes->stride[axis] * grid->spacing_m[axis]));
    }
    int across = slice->slice->axis;
    bool is_cut = slice->rank < grid->dimensions;
    json_t *at = is_cut ? json_real(grid_coordinate(grid, across, nodes->first[across])) : NULL;
    json_t *density = task->model->has_density ? json_sprintf(DENSITY_PREFIX "%s.npy", name) : NULL;
    return json_pack("{ss so so so so ss? so? so so?}", "name", name, "axes", axes, "shape", shape,
                     "origin", origin, "spacing", spacing, "axis",
                     is_cut ? axis_names[across] : NULL, "at", at, "velocity",
                     json_sprintf(VELOCITY_PREFIX "%s.npy", name), "density", density);
}

Status sidecar_write_slice(const Shot *shot, const ShotSlice *slice, const Seams *seams,
                           const char *folder, bool is_partial, Error *error) {
    json_t *steps = json_array(), *times = json_array(), *seam_list = json_array();
    for (int64_t frame = 0; frame < slice->slice->step_count; frame++) {
        int64_t step = slice->slice->steps[frame];
        json_array_append_new(steps, json_integer(step));
        json_array_append_new(times, json_real((double)step * shot->domain.dt_s));
    }
    for (int i = 0; i < seams->count; i++)
        json_array_append_new(seam_list, json_real(seams->at_m[i]));
    json_t *root =
        stored_create(slices_noun(slice->slice),
                      json_pack("{sI sb}", "shot", (json_int_t)shot->id, "partial", is_partial));
    json_object_update_new(root, sidecar_plane(shot->task, slice));
    sidecar_add_sources(root, shot);
    json_object_set_new(root, "seams", json_array());
    json_object_set_new(root, seams->axis == AXIS_X ? "seams" : "seams_y", seam_list);
    json_object_set_new(root, "steps", steps);
    json_object_set_new(root, "times", times);
    Path path = layout_slice(folder, slice->slice, is_partial, ".json");
    return stored_write(path.text, root, NULL, 0, is_partial ? UNSYNCED : SYNCED, error);
}

/* `count` values of a frame, from the one numbered `first`. */
static void copy_nodes(const Volume *volume, const Grid *grid, Lattice nodes, int64_t first,
                       int64_t count, float *values) {
    int64_t ny = nodes.count[AXIS_Y], nz = nodes.count[AXIS_Z];
    for (int64_t done = 0; done < count;) {
        int64_t row = (first + done) / nz;
        const float *column = volume_column(volume, grid, lattice_at(nodes, AXIS_X, row / ny),
                                            lattice_at(nodes, AXIS_Y, row % ny));
        for (int64_t z = (first + done) % nz; z < nz && done < count; z++)
            values[done++] = column[lattice_at(nodes, AXIS_Z, z)];
    }
}

static Status fill_plane(const Draft *draft, const Volume *volume, const Grid *grid,
                         const ShotSlice *slice, Error *error) {
    enum { PIECE_FLOATS = 1 << 16 };
    char header[NPY_HEADER_BYTES];
    npy_format_header(header, slice->rank, slice->shape);
    TRY(file_write_at(draft->fd, draft->path.text, header, sizeof header, 0, error));
    float *piece = malloc(PIECE_FLOATS * sizeof *piece);
    Status status = piece ? STATUS_OK : disk_no_memory(draft->path.text, error);
    int64_t total = lattice_cells(slice->nodes), value_bytes = sizeof *piece;
    for (int64_t first = 0; status == STATUS_OK && first < total; first += PIECE_FLOATS) {
        int64_t count = min_i64(PIECE_FLOATS, total - first);
        copy_nodes(volume, grid, slice->nodes, first, count, piece);
        status = file_write_at(draft->fd, draft->path.text, piece, count * value_bytes,
                               NPY_HEADER_BYTES + first * value_bytes, error);
    }
    free(piece);
    return status;
}

static Status write_plane(const Volume *volume, const Grid *grid, const ShotSlice *slice,
                          const char *path, Error *error) {
    Draft draft;
    Status status = draft_create(&draft, path, error);
    if (status == STATUS_OK)
        status = fill_plane(&draft, volume, grid, slice, error);
    if (status == STATUS_OK)
        status = draft_commit(&draft, SYNCED, error);
    draft_destroy(&draft);
    return status;
}

Status sidecar_write_planes(const Task *task, const ShotSlice *slice, const char *folder,
                            Error *error) {
    const Model *model = task->model;
    const char *name = slice->slice->name;
    TRY(write_plane(&model->velocity, &model->grid, slice,
                    path_in(folder, VELOCITY_PREFIX "%s.npy", name).text, error));
    if (!model->has_density)
        return STATUS_OK;
    return write_plane(&model->density, &model->grid, slice,
                       path_in(folder, DENSITY_PREFIX "%s.npy", name).text, error);
}

json_t *sidecar_grid(const Grid *grid) {
    json_t *axes = json_array(), *shape = json_array();
    json_t *origin = json_array(), *spacing = json_array();
    for (int axis = 0; axis < AXES; axis++) {
        if (!grid_has_axis(grid, axis))
            continue;
        json_array_append_new(axes, json_string(axis_names[axis]));
        json_array_append_new(shape, json_integer(grid->shape[axis]));
        json_array_append_new(origin, json_real(grid->origin_m[axis]));
        json_array_append_new(spacing, json_real(grid->spacing_m[axis]));
    }
    return json_pack("{so so so so sf}", "axes", axes, "shape", shape, "origin", origin, "spacing",
                     spacing, "rotation_degrees",
                     grid->is_rotated ? grid_rotation_degrees(grid) : 0.0);
}

json_t *sidecar_plan(const Task *task, BackendKind backend, const char *text) {
    return json_pack(
        "{so ss ss? sf sI sI so sf si si so}", "run_file", stored_text(task->settings->path),
        "task", imaging_task_name(task->settings->task), "backend",
        backend == BACKEND_AUTO ? NULL : backend_name(backend), "dt", task->scheme->domain.dt_s,
        "steps", (json_int_t)task->scheme->timing.asked_steps, "shot_count",
        (json_int_t)task->survey->shots.count, "grid", sidecar_grid(&task->scheme->grid),
        "estimated_error", trace_error_total(task->scheme->error), "order",
        task->scheme->domain.order, "boundary_width", task->scheme->domain.layer_width, "text",
        stored_lines(text));
}
