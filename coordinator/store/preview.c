#include "coordinator/store/preview.h"

#include "coordinator/store/foreign.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/sidecar.h"

#include <math.h>
#include <string.h>

#define PREVIEW_FILE "preview.json"
enum { MAX_SHOWN_RECEIVERS = 20000 };
static const char OTHER_FOLDER[] = "give --preview another folder";
static const char *const PLANE_NAMES[AXES] = {"yz", "xz", "xy"};
static const char *const QUANTITIES[] = {"velocity", "density"};

/* Whether the earlier preview wrote the plane that now has this name. The first release kept no
 * checksums. */
static bool is_earlier_plane(const json_t *earlier, const char *folder, const char *name) {
    const json_t *checksums = json_object_get(earlier, "checksums"), *plane;
    if (checksums) {
        FileChecksum found;
        Error why;
        return disk_checksum(path_in(folder, "%s", name).text, &found, &why) == STATUS_OK &&
               strcmp(found.text, stored_get_text(checksums, name)) == 0;
    }
    size_t index;
    json_array_foreach (json_object_get(earlier, "planes"), index, plane) {
        if (strcmp(stored_get_text(plane, "velocity"), name) == 0 ||
            strcmp(stored_get_text(plane, "density"), name) == 0)
            return true;
    }
    return false;
}

/* The files of the planes, as the keys of an object. */
static json_t *plane_files(const Task *task) {
    json_t *files = json_object();
    for (int axis = 0; axis < AXES; axis++)
        for (int i = 0; i <= task->model->has_density; i++) {
            char name[32];
            snprintf(name, sizeof name, "%s-%s.npy", QUANTITIES[i], PLANE_NAMES[axis]);
            if (axis == AXIS_Y || task->scheme->grid.dimensions == 3)
                json_object_set_new(files, name, json_null());
        }
    return files;
}

static Status refuse_foreign_files(const char *folder, json_t *files, Error *error) {
    Path path = path_in(folder, PREVIEW_FILE);
    if (stored_is_foreign(path.text))
        return foreign_refuse(path.text, OTHER_FOLDER, error);
    json_t *earlier, *unused;
    stored_read(path.text, "preview", &earlier, error);
    Status status = STATUS_OK;
    const char *name;
    json_object_foreach (files, name, unused) {
        path = path_in(folder, "%s", name);
        if (foreign_is_in_the_way(path.text) && !is_earlier_plane(earlier, folder, name))
            status = foreign_refuse(path.text, OTHER_FOLDER, error);
    }
    /* Planes that this preview leaves alone stay known as isofd's. */
    if (status == STATUS_OK)
        json_object_update_missing(files, json_object_get(earlier, "checksums"));
    json_decref(earlier);
    return status;
}

static Status add_checksums(const char *folder, json_t *files, Error *error) {
    const char *name;
    json_t *value;
    json_object_foreach (files, name, value) {
        FileChecksum checksum;
        if (!json_is_null(value))
            continue;
        TRY(disk_checksum(path_in(folder, "%s", name).text, &checksum, error));
        json_object_set_new(files, name, json_string(checksum.text));
    }
    return STATUS_OK;
}

/* The whole model's plane across `axis`, through the node nearest to the shot. */
static Status add_plane(const Shot *shot, int axis, const char *folder, json_t *planes,
                        Error *error) {
    const Grid *grid = &shot->task->scheme->grid;
    double node[AXES];
    grid_locate(grid, shot->position_m, node);
    int64_t nearest = clamp_i64(llround(node[axis]), 0, grid->shape[axis] - 1);
    Slice plane = {.name = PLANE_NAMES[axis], .axis = axis};
    ShotSlice slice =
        shot_slice_of(&plane, lattice_part(lattice_of_box(grid_box(grid)), axis, nearest, 1));
    json_array_append_new(planes, sidecar_plane(shot->task, &slice));
    return sidecar_write_planes(shot->task, &slice, folder, error);
}

/* Of a geometry's live receivers, in the grid's frame: all, or some whose places in the list are
 * spread by the golden ratio, which no spread's period can follow. */
static json_t *sample_receivers(const Task *task) {
    const Geometry *geometry = &task->survey->geometry;
    const Grid *grid = &task->scheme->grid;
    double count = (double)geometry->trace_count;
    json_t *points = json_array();
    for (int64_t i = 0; i < min_i64(geometry->trace_count, MAX_SHOWN_RECEIVERS); i++) {
        double place = count > MAX_SHOWN_RECEIVERS ? fmod((double)i * 0.6180339887498949, 1) * count
                                                   : (double)i;
        const GeometryTrace *trace = &geometry->traces[(int64_t)place];
        if (trace->is_dead)
            continue;
        double node[AXES];
        grid_locate(grid, trace->receiver_m, node);
        json_t *point = json_array();
        for (int axis = 0; axis < AXES; axis++)
            if (grid_has_axis(grid, axis))
                json_array_append_new(
                    point, json_real(grid->origin_m[axis] + node[axis] * grid->spacing_m[axis]));
        json_array_append_new(points, point);
    }
    return points;
}

static Status write_files(const Shot *shot, const char *plan_text, const char *folder,
                          json_t *planes, json_t *files, Error *error) {
    TRY(refuse_foreign_files(folder, files, error));
    TRY(disk_make_folder(folder, error));
    TRY(add_plane(shot, AXIS_Y, folder, planes, error));
    if (shot->domain.dimensions == 3) {
        TRY(add_plane(shot, AXIS_X, folder, planes, error));
        TRY(add_plane(shot, AXIS_Z, folder, planes, error));
    }
    TRY(add_checksums(folder, files, error));
    json_t *body =
        json_pack("{so sO sO sI}", "plan", sidecar_plan(shot->task, BACKEND_AUTO, plan_text),
                  "planes", planes, "checksums", files, "shot", (json_int_t)shot->id);
    if (survey_has_geometry(shot->task->survey))
        json_object_set_new(body, "all_receivers", sample_receivers(shot->task));
    return sidecar_write_with_geometry(path_in(folder, PREVIEW_FILE).text,
                                       stored_create("preview", body), shot, true, SYNCED, error);
}

Status preview_write(const Task *task, const char *plan_text, const char *folder, Error *error) {
    Shot *shot;
    TRY(shot_create(task, task->shots->ids[0], &shot, error));
    json_t *planes = json_array(), *files = plane_files(task);
    Status status = write_files(shot, plan_text, folder, planes, files, error);
    json_decref(planes);
    json_decref(files);
    shot_destroy(shot);
    return status;
}
