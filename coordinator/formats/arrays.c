/* Volumes that are one plain array: raw and npy files. */
#include "coordinator/formats/readers.h"

#include "coordinator/formats/npy.h"
#include "proto/file.h"

#include <inttypes.h>
#include <string.h>

enum { FORTRAN_MARKER_BYTES = 4 };

Status arrays_set_axes(VolumeFile *file, int rank, const int64_t *lengths, const char *axes,
                       Error *error) {
    if ((int)strlen(axes) != rank) {
        error_set(error, STATUS_INPUT, "`axes: %s` names %zu axes, but %s has %d", axes,
                  strlen(axes), file->spec->path, rank);
        return error_hint(error, "list them slowest first, such as %s%s",
                          rank == 2 ? "xz or zx" : "xyz or zyx",
                          rank == 3 && file->format == FORMAT_NPY
                              ? "; or, if the first counts 2D models, add `stack: true`"
                              : "");
    }
    /* A 2D array is stored as if its one node along y were the slowest axis. */
    file->grid.dimensions = rank;
    file->grid.shape[AXIS_Y] = 1;
    file->order[0] = AXIS_Y;
    for (int i = 0; i < rank; i++) {
        int axis = axes[i] - 'x';
        file->order[AXES - rank + i] = axis;
        file->grid.shape[axis] = lengths[i];
    }
    return STATUS_OK;
}

Status arrays_set_shape(VolumeFile *file, const Triple *shape, const char *axes, Error *error) {
    if (shape->count != 2 && shape->count != AXES) {
        error_set(error, STATUS_INPUT, "the shape of %s is not known", file->spec->path);
        return error_hint(error, "give grid.shape, or `shape` beside `file`");
    }
    int64_t lengths[AXES] = {1, 1, 1};
    for (int i = 0; axes[i]; i++)
        lengths[i] = (int64_t)shape->value[axes[i] - 'x'];
    return arrays_set_axes(file, shape->count, lengths, axes, error);
}

static Status refuse_size(const VolumeFile *file, int64_t expected, Error *error) {
    int64_t nodes = grid_nodes(&file->grid), held = file->size - file->data_offset;
    int64_t size = sample_bytes(file->encoding.type);
    error_set(error, STATUS_INPUT, "%s has %" PRId64 " bytes, but %" PRId64 " are expected",
              file->spec->path, file->size, expected);
    error_detail(error, "that is %s values of %s, after an offset of %" PRId64 " bytes",
                 grid_shape_text(&file->grid).text, sample_name(file->encoding.type),
                 file->data_offset);
    char start[8] = "";
    Error unread;
    if (file_read_at(file->fd, "", start, sizeof start, 0, &unread) == STATUS_OK &&
        npy_has_magic(start, sizeof start))
        return error_hint(error, "it is an npy file: use `format: npy`");
    char fits[200] = "";
    for (int axis = 0; axis < AXES; axis++) {
        Grid other = file->grid;
        int64_t plane_bytes = nodes / other.shape[axis] * size;
        other.shape[axis] = held / plane_bytes;
        if (grid_has_axis(&other, axis) && held > 0 && held % plane_bytes == 0)
            snprintf(fits + strlen(fits), sizeof fits - strlen(fits), "%s%.50s",
                     *fits ? " or " : "", grid_shape_text(&other).text);
    }
    if (held == nodes * (size == 4 ? 8 : 4))
        return error_hint(error, "its size fits `dtype: %s`, or another shape",
                          size == 4 ? "float64" : "float32");
    Encoding marker = {SAMPLE_UINT32, file->encoding.is_big_endian};
    if (file->size - nodes * size == 2 * (int64_t)FORTRAN_MARKER_BYTES &&
        sample_decode(marker, start) == (double)(nodes * size))
        return error_hint(error, "Fortran wrote it as one record: add `offset: 4`");
    if (*fits)
        return error_hint(error, "check the shape; its size would fit %s", fits);
    return error_hint(error, "check the shape; a file on a grid of its own takes `shape` and "
                             "`spacing` beside `file`, and one with a header takes `offset`");
}

Status arrays_open_raw(VolumeFile *file, const Triple *shape, Error *error) {
    const VolumeSpec *spec = file->spec;
    if (!spec->axes) {
        error_set(error, STATUS_INPUT, "the order of the axes in the raw file %s is not known",
                  spec->path);
        return error_hint(error, "add `axes` beside `file`, slowest first: xyz (in 2D, xz) if "
                                 "depth runs fastest");
    }
    TRY(arrays_set_shape(file, shape, spec->axes, error));
    file->encoding.type = spec->dtype == DTYPE_FLOAT64 ? SAMPLE_FLOAT64 : SAMPLE_FLOAT32;
    file->encoding.is_big_endian = spec->endian == ENDIAN_BIG;
    file->data_offset = spec->offset_bytes;

    int64_t expected;
    if (__builtin_add_overflow(grid_nodes(&file->grid) * sample_bytes(file->encoding.type),
                               file->data_offset, &expected))
        expected = INT64_MAX;
    bool is_fortran_record =
        file->data_offset == FORTRAN_MARKER_BYTES && file->size - expected == FORTRAN_MARKER_BYTES;
    return file->size == expected || is_fortran_record ? STATUS_OK
                                                       : refuse_size(file, expected, error);
}

/* Takes the axis of models off `header`, and with it OpenFWI's axis of one channel. Its 2D models
 * have depth as the slower axis. */
static Status take_stack(VolumeFile *file, NpyHeader *header, const char **axes, Error *error) {
    if (header->rank < 3 || header->is_fortran_order) {
        error_set(error, STATUS_INPUT, "%s holds a %dD array%s, which cannot be a stack of models",
                  file->spec->path, header->rank,
                  header->is_fortran_order ? " in Fortran order" : "");
        return error_hint(error, "save [models, x, z] or [models, x, y, z] in C order, as "
                                 "numpy.ascontiguousarray gives");
    }
    bool has_channel = header->rank == 4 && header->shape[1] == 1 && (!*axes || strlen(*axes) == 2);
    if (has_channel && !*axes)
        *axes = "zx";
    file->stack_count = header->shape[0];
    header->rank -= 1 + has_channel;
    memmove(header->shape, header->shape + 1 + has_channel,
            (size_t)header->rank * sizeof *header->shape);
    return STATUS_OK;
}

Status arrays_open_npy(VolumeFile *file, const Triple *shape, Error *error) {
    (void)shape;
    const char *path = file->spec->path;
    NpyHeader header;
    TRY(npy_read_header(file->fd, path, file->spec->array, &header, error));
    if (header.count == 0)
        return error_set(error, STATUS_INPUT, "%s holds an empty array", path);
    const char *axes = file->spec->axes;
    if (file->spec->is_stack || header.rank == 4)
        TRY(take_stack(file, &header, &axes, error));
    if (header.rank != 2 && header.rank != 3) {
        error_set(error, STATUS_INPUT, "%s holds a %dD array, but a volume is 2D or 3D", path,
                  header.rank);
        return error_hint(error, "reshape it to (x, y, z), or in 2D to (x, z)");
    }
    file->encoding = header.encoding;
    file->data_offset = header.data_offset;
    file->has_shape = true;

    /* `axes` names the indices as NumPy shows them, whichever order they are stored in. */
    if (!axes)
        axes = header.rank == 2 ? "xz" : "xyz";
    TRY(arrays_set_axes(file, header.rank, header.shape, axes, error));
    if (header.is_fortran_order) {
        int *slowest = &file->order[AXES - header.rank], *fastest = &file->order[AXES - 1];
        int axis = *slowest;
        *slowest = *fastest;
        *fastest = axis;
    }
    return STATUS_OK;
}
