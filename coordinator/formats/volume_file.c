#include "coordinator/formats/volume_file.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/npy.h"
#include "coordinator/formats/readers.h"
#include "coordinator/formats/segy/trace_file.h"
#include "proto/file.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_BYTES = 4096 };

static const struct {
    const char *key, *name;
    const char *names; /* a pattern */
    Status (*open)(VolumeFile *file, const Triple *shape, Error *error);
} FORMATS[] = {
    [FORMAT_RAW] = {"raw", "raw", "*.raw?(.gz)", arrays_open_raw},
    [FORMAT_NPY] = {"npy", "npy", "*.npy?(.gz)", arrays_open_npy},
    [FORMAT_SEGY] = {"segy", "SEG-Y", "*.s?(e)gy?(.gz)", cube_open_segy},
    [FORMAT_SU] = {"su", "SU", "*.su?(.gz)", cube_open_su},
    [FORMAT_RSF] = {"rsf", "RSF", "*.rsf?(.gz)", rsf_open},
    [FORMAT_HDF5] = {"hdf5", "HDF5", NULL, hdf5_open},
};

/* Files that people mistake for a model. */
static const struct {
    const char *magic, *what, *hint;
} FOREIGN[] = {
    {"PK\x03\x04", "a zip or npz archive", "unpack it, or save one array with numpy.save"},
    {"MATLAB 5", "a MATLAB file of version 5 to 7", "save it again with -v7.3"},
    {"CDF\x01", "a classic NetCDF file", "convert it with nccopy -k netCDF-4"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the real file with `git lfs pull`"},
};

const char *volume_file_format_key(const VolumeFile *file) {
    return FORMATS[file->format].key;
}

const char *volume_file_format_name(const VolumeFile *file) {
    return file->spec->array ? "an array" : FORMATS[file->format].name;
}

static FileFormat format_of_name(const char *path) {
    for (size_t format = 0; format < COUNT_OF(FORMATS); format++)
        if (FORMATS[format].names &&
            fnmatch(FORMATS[format].names, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return (FileFormat)format;
    return FORMAT_AUTO;
}

static Status refuse_foreign(const char *path, const unsigned char *start, Error *error) {
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        if (memcmp(start, FOREIGN[i].magic, strlen(FOREIGN[i].magic)) == 0) {
            error_set(error, STATUS_INPUT, "%s is %s, which isofd does not read", path,
                      FOREIGN[i].what);
            return error_hint(error, "%s", FOREIGN[i].hint);
        }
    return STATUS_OK;
}

static Status choose_format(VolumeFile *file, Error *error) {
    const VolumeSpec *spec = file->spec;
    file->format = spec->array ? FORMAT_NPY : spec->format;
    if (file->format != FORMAT_AUTO)
        return STATUS_OK;
    unsigned char start[START_BYTES] = {0};
    int64_t size = min_i64(file->size, START_BYTES);
    TRY(file_read_at(file->fd, spec->path, start, size, 0, error));
    file->format = npy_has_magic(start, size) ? FORMAT_NPY : format_of_name(spec->path);
    if (hdf5_recognise(start, size) && spec->offset_bytes == 0)
        file->format = FORMAT_HDF5;
    /* Raw and SU files start with numbers, which may look like anything. */
    if (file->format == FORMAT_AUTO && spec->axes)
        file->format = FORMAT_RAW;
    if (file->format == FORMAT_RAW || file->format == FORMAT_SU)
        return STATUS_OK;
    TRY(refuse_foreign(spec->path, start, error));
    if (file->format == FORMAT_AUTO && rsf_recognise(start, size))
        file->format = FORMAT_RSF;
    if (file->format == FORMAT_AUTO && trace_file_is_segy(start, size))
        file->format = FORMAT_SEGY;
    if (file->format != FORMAT_AUTO)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "cannot tell the format of %s", spec->path);
    error_detail(error, "it is not npy, SEG-Y, RSF or HDF5, and its name does not end in .su");
    return error_hint(error, "a file of bare numbers needs a run file that gives `format: raw` and "
                             "`axes`, slowest first, beside `file`");
}

/* A key that the format has no use for is refused, since ignoring it would hide a mistake. */
static Status check_keys(const VolumeFile *file, Error *error) {
    const VolumeSpec *spec = file->spec;
    bool has_traces = file->format == FORMAT_SEGY || file->format == FORMAT_SU;
    const HeaderSpec *headers = &spec->headers;
    const char *key = NULL;
    if (file->format != FORMAT_RAW && spec->offset_bytes != 0)
        key = "offset";
    else if (file->format != FORMAT_RAW && spec->dtype != DTYPE_FLOAT32)
        key = "dtype";
    else if (file->format != FORMAT_NPY && spec->is_stack)
        key = "stack";
    else if (!has_traces && (headers->inline_byte || headers->crossline_byte || headers->x_byte ||
                             headers->y_byte || headers->scalar_byte))
        key = "headers";
    else if (file->format != FORMAT_HDF5 && spec->dataset && *spec->dataset)
        key = "dataset";
    else if (spec->endian != ENDIAN_AUTO &&
             (spec->endian == ENDIAN_BIG) != file->encoding.is_big_endian)
        key = "endian";
    if (!key)
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "`%s` does not apply to %s, which is read as %s", key,
              spec->path, volume_file_format_name(file));
    return error_hint(error, "remove `%s`, or correct `format`", key);
}

static Status check_shape(const VolumeFile *file, Error *error) {
    for (int axis = 0; axis < AXES; axis++)
        if (file->grid.shape[axis] > MAX_AXIS_NODES)
            return error_set(error, STATUS_INPUT,
                             "%s has %" PRId64 " nodes along %c, but the limit is %d",
                             file->spec->path, file->grid.shape[axis], "xyz"[axis], MAX_AXIS_NODES);
    return STATUS_OK;
}

static Status read_headers(VolumeFile *file, const Triple *shape, Error *error) {
    const char *path = file->spec->path;
    TRY(input_open(path, file->spec->array, &file->fd, &file->size, error));
    snprintf(file->data_path, sizeof file->data_path, "%s", path);
    if (!file->spec->array)
        TRY(input_gunzip(path, &file->fd, &file->size, &file->was_packed, error));
    TRY(choose_format(file, error));
    TRY(FORMATS[file->format].open(file, shape, error));
    TRY(check_keys(file, error));
    for (int axis = 0; axis < AXES; axis++)
        if (file->spec->flips >> axis & 1) {
            if (!grid_has_axis(&file->grid, axis))
                return error_set(error, STATUS_INPUT,
                                 "`flip` names y, but %s is 2D, with the axes x and z", path);
            file->is_reversed[axis] = !file->is_reversed[axis];
            notes_tell(&file->notes, NULL, "flipped along %c", axis_letter(axis));
        }
    return check_shape(file, error);
}

Status volume_file_open(const VolumeSpec *spec, const Triple *shape, VolumeFile **file,
                        Error *error) {
    *file = calloc(1, sizeof **file);
    if (!*file)
        return input_no_memory(error, spec->path);
    (*file)->spec = spec;
    Status status = read_headers(*file, spec->grid.shape.count ? &spec->grid.shape : shape, error);
    if (status != STATUS_OK) {
        volume_file_close(*file);
        *file = NULL;
    }
    return status;
}

void volume_file_close(VolumeFile *file) {
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    notes_destroy(&file->notes);
    json_decref(file->datasets);
    free(file->columns);
    free(file);
}
