#include "coordinator/store/share_file.h"

#include "coordinator/formats/npy.h"
#include "coordinator/store/layout.h"
#include "coordinator/store/shot_record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static Grid window_grid(const Task *task, const Domain *window) {
    Grid grid = task->scheme->grid;
    memcpy(grid.shape, window->window_shape, sizeof grid.shape);
    return grid;
}

Status share_file_fill(const Draft *draft, const Grid *grid, const float *const *parts, int count,
                       Error *error) {
    int64_t shape[AXES + 1] = {count}, bytes = grid_nodes(grid) * (int64_t)sizeof(float);
    int rank = count > 1;
    for (int axis = 0; axis < AXES; axis++)
        if (grid_has_axis(grid, axis))
            shape[rank++] = grid->shape[axis];
    char header[NPY_HEADER_BYTES];
    npy_format_header(header, rank, shape);
    TRY(file_write_at(draft->fd, draft->path.text, header, sizeof header, 0, error));
    for (int i = 0; i < count; i++)
        TRY(file_write_at(draft->fd, draft->path.text, parts[i], bytes,
                          NPY_HEADER_BYTES + i * bytes, error));
    return STATUS_OK;
}

Status share_file_write(const Shot *shot, const ShotShare *share, const char *folder,
                        json_t *record, Error *error) {
    Grid grid = window_grid(shot->task, &shot->domain);
    json_t *first = json_array();
    for (int axis = 0; axis < AXES; axis++)
        if (grid_has_axis(&grid, axis))
            json_array_append_new(first, json_integer(shot->domain.window_first[axis]));
    json_object_set_new(record, "first_node", first);
    if (shot->task->imaging->kind == TASK_GRADIENT)
        json_object_set_new(record, "misfit", stored_real(share->misfit));
    Draft draft;
    Status status = draft_create(&draft, path_in(folder, SHARE_FILE).text, error);
    if (status == STATUS_OK)
        status = share_file_fill(&draft, &grid,
                                 (const float *[]){share->image, share->illumination}, 2, error);
    if (status == STATUS_OK)
        status = draft_commit(&draft, SYNCED, error);
    draft_destroy(&draft);
    return status;
}

static Status read_values(const char *path, int64_t count, float *values, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return file_output_error(error, "read", path);
    Status status =
        file_read_at(fd, path, values, count * (int64_t)sizeof *values, NPY_HEADER_BYTES, error);
    close(fd);
    return status;
}

Status share_file_read(const Task *task, int64_t id, const char *folder, const json_t *record,
                       float *values, ShotShare *share, Error *error) {
    Domain window = aperture_window(&task->scheme->aperture, task->survey, id);
    int64_t cells = box_cells(domain_window(&window));
    *share = (ShotShare){stored_get_number(record, "misfit"), values, values + cells};
    Error why;
    if (record_has_files(folder, record, CHECK_BYTES, &why) &&
        read_values(path_in(folder, SHARE_FILE).text, 2 * cells, values, &why) == STATUS_OK)
        return STATUS_OK;
    error_set(error, STATUS_OUTPUT, "cannot add shot %" PRId64 " to the images: %s", id, why.fact);
    return error_hint(error, "run the job with --resume");
}
