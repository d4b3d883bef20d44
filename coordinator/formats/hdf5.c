/* HDF5, and so MATLAB 7.3 and NetCDF-4. A dataset that lies in one piece is read in place, as a raw
 * file is. Any other is first unpacked by the library. */
#include "coordinator/formats/readers.h"

#include "coordinator/formats/input.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 24, MOST_NAMED = 12 };

typedef struct {
    hid_t id, space, type, properties;
    int rank;
    hsize_t lengths[H5S_MAX_RANK];
} Dataset;

bool hdf5_recognise(const unsigned char *start, int64_t size) {
    static const char MAGIC[] = "\x89HDF\r\n\x1a\n";
    for (int64_t at = 0; at + (int64_t)sizeof MAGIC <= size; at = at ? 2 * at : 512)
        if (memcmp(start + at, MAGIC, sizeof MAGIC - 1) == 0)
            return true;
    return false;
}

static herr_t take_cause(unsigned depth, const H5E_error2_t *cause, void *error) {
    if (depth == 0 && cause->desc)
        error_write_detail(error, "the HDF5 library says: %.300s", cause->desc);
    return 0;
}

static Status refuse_unread(const VolumeFile *file, Error *error) {
    error_set(error, STATUS_INPUT, "cannot read the HDF5 file %s", file->spec->path);
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_cause, error);
    return error_hint(error,
                      "see that it is whole and closed, and compressed with gzip or not at all");
}

/* The library refuses a bad identifier, so a failure here shows as a rank under 0. */
static Dataset dataset_open(hid_t root, const char *name) {
    Dataset set = {.id = H5Dopen2(root, name, H5P_DEFAULT)};
    set.space = H5Dget_space(set.id);
    set.type = H5Dget_type(set.id);
    set.properties = H5Dget_create_plist(set.id);
    set.rank = H5Sget_simple_extent_dims(set.space, set.lengths, NULL);
    return set;
}

static void dataset_close(const Dataset *set) {
    H5Pclose(set->properties);
    H5Tclose(set->type);
    H5Sclose(set->space);
    H5Dclose(set->id);
}

static bool is_numeric(const Dataset *set) {
    return H5Tget_class(set->type) == H5T_FLOAT || H5Tget_class(set->type) == H5T_INTEGER;
}

/* MATLAB stores numbers and lists as matrices too, and the insides of cells under #refs#. */
static herr_t list_volume(hid_t root, const char *name, const H5L_info_t *link, void *names) {
    if (link->type != H5L_TYPE_HARD || name[0] == '#')
        return 0;
    Dataset set = dataset_open(root, name);
    int long_axes = 0;
    for (int axis = 0; axis < set.rank; axis++)
        long_axes += set.lengths[axis] > 1;
    if (long_axes >= 2 && set.rank <= AXES && is_numeric(&set))
        json_array_append_new(names, json_string(name));
    dataset_close(&set);
    return 0;
}

static Status hint_at_names(const VolumeFile *file, Error *error) {
    char names[400] = "";
    size_t count = json_array_size(file->datasets);
    for (size_t i = 0; i < count && i < MOST_NAMED; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                 json_string_value(json_array_get(file->datasets, i)));
    if (count == 0)
        return error_hint(error, "save the model with the shape (x, y, z), or in 2D (x, z)");
    return error_hint(error, "give `dataset` beside `file`: %s%s", names,
                      count > MOST_NAMED ? ", ..." : "");
}

/* Whether the values are stored in a way that samples.c reads. */
static bool find_encoding(hid_t type, Encoding *encoding) {
    const struct {
        hid_t little, big;
        SampleType type;
    } TYPES[] = {{H5T_IEEE_F32LE, H5T_IEEE_F32BE, SAMPLE_FLOAT32},
                 {H5T_IEEE_F64LE, H5T_IEEE_F64BE, SAMPLE_FLOAT64},
                 {H5T_STD_I16LE, H5T_STD_I16BE, SAMPLE_INT16},
                 {H5T_STD_U16LE, H5T_STD_U16BE, SAMPLE_UINT16},
                 {H5T_STD_I32LE, H5T_STD_I32BE, SAMPLE_INT32},
                 {H5T_STD_I64LE, H5T_STD_I64BE, SAMPLE_INT64}};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (H5Tequal(type, TYPES[i].little) > 0 || H5Tequal(type, TYPES[i].big) > 0) {
            *encoding = (Encoding){TYPES[i].type, H5Tget_order(type) == H5T_ORDER_BE};
            return true;
        }
    *encoding = (Encoding){SAMPLE_FLOAT64, false};
    return false;
}

/* In blocks of whole chunks along the slowest axis, so that each chunk is decompressed once. */
static Status unpack(VolumeFile *file, const Dataset *set, hid_t type, Error *error) {
    hsize_t start[AXES] = {0}, count[AXES], chunk[AXES] = {1};
    memcpy(count, set->lengths, sizeof count);
    if (H5Pget_layout(set->properties) == H5D_CHUNKED)
        H5Pget_chunk(set->properties, AXES, chunk);
    int64_t rows = (int64_t)set->lengths[0],
            size = grid_nodes(&file->grid) * sample_bytes(file->encoding.type),
            row_bytes = size / rows;
    int64_t block =
        min_i64(round_up(max_i64(BLOCK_BYTES / row_bytes, 1), max_i64((int64_t)chunk[0], 1)), rows);
    close(file->fd);
    TRY(input_create_scratch(file->spec->path, &file->fd, error));
    file->size = size;
    char *bytes = calloc((size_t)block, (size_t)row_bytes);
    Status status = bytes ? STATUS_OK : input_no_memory(error, file->spec->path);
    for (int64_t row = 0; row < rows && status == STATUS_OK; row += block) {
        start[0] = (hsize_t)row;
        count[0] = (hsize_t)min_i64(block, rows - row);
        hid_t memory = H5Screate_simple(set->rank, count, NULL);
        if (H5Sselect_hyperslab(set->space, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
            H5Dread(set->id, type, memory, set->space, H5P_DEFAULT, bytes) < 0)
            status = refuse_unread(file, error);
        else
            status = input_write_scratch(file->spec->path, file->fd, bytes,
                                         (int64_t)count[0] * row_bytes, row * row_bytes, error);
        H5Sclose(memory);
    }
    free(bytes);
    return status;
}

static Status take_dataset(VolumeFile *file, const char *name, const Dataset *set, Error *error) {
    const VolumeSpec *spec = file->spec;
    bool is_volume = set->rank >= 2 && set->rank <= AXES && is_numeric(set);
    int64_t lengths[AXES];
    for (int axis = 0; is_volume && axis < set->rank; axis++) {
        is_volume = set->lengths[axis] >= 1 && set->lengths[axis] <= MAX_AXIS_NODES;
        lengths[axis] = (int64_t)set->lengths[axis];
    }
    if (!is_volume) {
        error_set(
            error, STATUS_INPUT,
            set->id < 0
                ? "%s has no dataset %s"
                : "in %s, %s is not a 2D or 3D array of real numbers with 1 to %d on each axis",
            spec->path, name, MAX_AXIS_NODES);
        return hint_at_names(file, error);
    }
    file->has_shape = true;
    TRY(arrays_set_axes(file, set->rank, lengths,
                        spec->axes       ? spec->axes
                        : set->rank == 2 ? "xz"
                                         : "xyz",
                        error));
    notes_tell(&file->notes, NULL, "the dataset is %s", name);
    if (H5Dget_storage_size(set->id) == 0 && H5Pget_layout(set->properties) != H5D_VIRTUAL)
        return error_set(error, STATUS_INPUT, "in %s, no values were ever written to %s",
                         spec->path, name);
    bool is_plain = find_encoding(set->type, &file->encoding);
    /* A link may lead into another file, where the offset means nothing. */
    bool is_here = false;
    for (size_t i = 0; i < json_array_size(file->datasets); i++)
        is_here |= strcmp(json_string_value(json_array_get(file->datasets, i)),
                          name + (*name == '/')) == 0;
    haddr_t offset = H5Dget_offset(set->id);
    if (!is_plain || !is_here || offset == HADDR_UNDEF || offset > (haddr_t)file->size)
        return unpack(file, set, is_plain ? set->type : H5T_NATIVE_DOUBLE, error);
    file->data_offset = (int64_t)offset;
    return STATUS_OK;
}

static Status choose_dataset(VolumeFile *file, hid_t root, Error *error) {
    file->datasets = json_array();
    if (H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, list_volume, file->datasets) < 0)
        return refuse_unread(file, error);
    const char *name = file->spec->dataset;
    size_t count = json_array_size(file->datasets);
    if (name ? !*name && count == 0 : count != 1) {
        error_set(error, STATUS_INPUT, "%s holds %zu arrays that could be a model",
                  file->spec->path, count);
        return hint_at_names(file, error);
    }
    name = name && *name ? name : json_string_value(json_array_get(file->datasets, 0));
    Dataset set = dataset_open(root, name);
    Status status = take_dataset(file, name, &set, error);
    dataset_close(&set);
    return status;
}

/* What was gzipped has no name now, so the library is given its bytes. */
static bool set_image(const VolumeFile *file, hid_t access) {
    void *image = mmap(NULL, (size_t)file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (image == MAP_FAILED)
        return false;
    bool is_set = H5Pset_fapl_core(access, BLOCK_BYTES, false) >= 0 &&
                  H5Pset_file_image(access, image, (size_t)file->size) >= 0;
    munmap(image, (size_t)file->size);
    return is_set;
}

Status hdf5_open(VolumeFile *file, const Triple *shape, Error *error) {
    (void)shape;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), root = -1;
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, true, true); /* many cluster file systems have no locks */
#endif
    if (!file->was_packed || set_image(file, access))
        root = H5Fopen(file->was_packed ? "/dev/null/image" : file->spec->path, H5F_ACC_RDONLY,
                       access);
    Status status = root < 0 ? refuse_unread(file, error) : choose_dataset(file, root, error);
    H5Fclose(root);
    H5Pclose(access);
    return status;
}
