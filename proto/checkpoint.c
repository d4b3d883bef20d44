#include "proto/checkpoint.h"

#include "proto/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian");

/* What fixes the layout of the records. The coordinator's manifest holds the physics. */
typedef struct {
    char magic[8];
    int64_t version, step;
    int64_t shape[AXES];
    int64_t order, layer_width, free_surface;
} CheckpointHeader;

static CheckpointHeader header_for(const Domain *domain, int64_t step) {
    Box all = domain_box(domain);
    return (CheckpointHeader){{'i', 's', 'o', 'f', 'd', '-', 'c', 'p'},
                              checkpoint_version(domain),
                              step,
                              {all.hi[AXIS_X], all.hi[AXIS_Y], all.hi[AXIS_Z]},
                              domain->order,
                              domain->layer_width,
                              domain->free_surface != 0};
}

ArrayList checkpoint_arrays(const Domain *domain) {
    Box all = domain_box(domain);
    return slab_arrays_list(domain, all, all, 2, (LayoutRules){0}, GROUP_WAVEFIELD);
}

/* In the records of the planes [x_lo, x_hi), without their sums. */
static int64_t floats_in(const Domain *domain, int64_t x_lo, int64_t x_hi) {
    Box planes = box_cut(domain_box(domain), AXIS_X, x_lo, x_hi);
    ArrayList list = checkpoint_arrays(domain);
    int64_t floats = 0;
    for (int i = 0; i < list.count; i++)
        floats += box_cells(box_intersect(list.items[i].box, planes));
    return floats;
}

static int64_t bytes_of(int64_t floats) {
    return floats * (int64_t)sizeof(float);
}

static int64_t offset_of_plane(const Domain *domain, int64_t x) {
    return (int64_t)sizeof(CheckpointHeader) +
           bytes_of(floats_in(domain, 0, x) + x * CHECKPOINT_SUM_FLOATS);
}

int64_t checkpoint_bytes(const Domain *domain) {
    return offset_of_plane(domain, domain_box(domain).hi[AXIS_X]);
}

int64_t checkpoint_plane_floats(const Domain *domain, int64_t x) {
    return floats_in(domain, x, x + 1);
}

Status checkpoint_create(const char *path, const Domain *domain, int64_t step, Error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return file_output_error(error, "create", path);
    CheckpointHeader header = header_for(domain, step);
    Status status = file_write_at(fd, path, &header, sizeof header, 0, error);
    if (status == STATUS_OK && ftruncate(fd, checkpoint_bytes(domain)) != 0)
        status = file_output_error(error, "extend", path);
    if (close(fd) != 0 && status == STATUS_OK)
        status = file_output_error(error, "write", path);
    return status;
}

static Status check_header(const CheckpointFile *file, Error *error) {
    CheckpointHeader found, wanted = header_for(file->domain, file->step);
    TRY(file_read_at(file->fd, file->path, &found, sizeof found, 0, error));
    if (memcmp(&found, &wanted, sizeof found) != 0)
        return error_set(error, STATUS_INPUT,
                         "%s is not a version %d checkpoint of this grid at step %" PRId64,
                         file->path, checkpoint_version(file->domain), file->step);
    struct stat info = {0};
    if (fstat(file->fd, &info) != 0 || info.st_size != checkpoint_bytes(file->domain))
        return error_set(error, STATUS_INPUT, "%s has %" PRId64 " bytes instead of %" PRId64,
                         file->path, (int64_t)info.st_size, checkpoint_bytes(file->domain));
    return STATUS_OK;
}

Status checkpoint_open(CheckpointFile *file, const char *path, const Domain *domain, int64_t step,
                       bool for_writing, Error *error) {
    int fd = open(path, (for_writing ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
    *file = (CheckpointFile){fd, path, domain, step};
    if (fd < 0 && for_writing)
        return file_output_error(error, "open", path);
    if (fd < 0)
        return error_set(error, STATUS_INPUT, "cannot open %s: %s", path, strerror(errno));
    Status status = check_header(file, error);
    if (status != STATUS_OK)
        checkpoint_close(file);
    return status;
}

static uint64_t sum_of(const CheckpointFile *file, int64_t x, const float *record, int64_t floats) {
    uint64_t seed = (uint64_t)file->step << 32 | (uint64_t)x;
    return XXH3_64bits_withSeed(record, (size_t)bytes_of(floats), seed);
}

Status checkpoint_write_plane(const CheckpointFile *file, int64_t x, float *record, Error *error) {
    int64_t floats = checkpoint_plane_floats(file->domain, x);
    int64_t bytes = bytes_of(floats + CHECKPOINT_SUM_FLOATS);
    int64_t offset = offset_of_plane(file->domain, x);
    uint64_t sum = sum_of(file, x, record, floats);
    memcpy(record + floats, &sum, sizeof sum);
    TRY(file_write_at(file->fd, file->path, record, bytes, offset, error));
    /* Only a hint, which lets the disk work on a large plane while the next one is fetched. */
    if (bytes >= 1 << 18)
        sync_file_range(file->fd, offset, bytes, SYNC_FILE_RANGE_WRITE);
    return STATUS_OK;
}

Status checkpoint_write_part(const CheckpointFile *file, int64_t x, const float *record,
                             int64_t first, int64_t floats, Error *error) {
    return file_write_at(file->fd, file->path, record + first, bytes_of(floats),
                         offset_of_plane(file->domain, x) + bytes_of(first), error);
}

Status checkpoint_seal_plane(const CheckpointFile *file, int64_t x, float *record, Error *error) {
    int64_t floats = checkpoint_plane_floats(file->domain, x);
    int64_t offset = offset_of_plane(file->domain, x);
    TRY(file_read_at(file->fd, file->path, record, bytes_of(floats), offset, error));
    uint64_t sum = sum_of(file, x, record, floats);
    return file_write_at(file->fd, file->path, &sum, sizeof sum, offset + bytes_of(floats), error);
}

Status checkpoint_read_plane(const CheckpointFile *file, int64_t x, float *record, Error *error) {
    int64_t floats = checkpoint_plane_floats(file->domain, x);
    TRY(file_read_at(file->fd, file->path, record, bytes_of(floats + CHECKPOINT_SUM_FLOATS),
                     offset_of_plane(file->domain, x), error));
    uint64_t stored;
    memcpy(&stored, record + floats, sizeof stored);
    if (stored != sum_of(file, x, record, floats))
        return error_set(error, STATUS_INPUT, "plane %" PRId64 " of %s fails its checksum", x,
                         file->path);
    return STATUS_OK;
}

Status checkpoint_sync(const CheckpointFile *file, Error *error) {
    return fdatasync(file->fd) == 0 ? STATUS_OK : file_output_error(error, "sync", file->path);
}

void checkpoint_close(CheckpointFile *file) {
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

float *checkpoint_allocate_record(const Domain *domain) {
    /* The last plane is in an x PML region if any is, so no record is longer. */
    int64_t floats = checkpoint_plane_floats(domain, domain_box(domain).hi[AXIS_X] - 1);
    return malloc((size_t)bytes_of(floats + CHECKPOINT_SUM_FLOATS));
}

Status checkpoint_verify(const char *path, const Domain *domain, int64_t step, Error *error) {
    CheckpointFile file;
    TRY(checkpoint_open(&file, path, domain, step, false, error));
    float *record = checkpoint_allocate_record(domain);
    Status status =
        record ? STATUS_OK : error_set(error, STATUS_INPUT, "no memory to read %s", path);
    for (int64_t x = 0; status == STATUS_OK && x < domain_box(domain).hi[AXIS_X]; x++)
        status = checkpoint_read_plane(&file, x, record, error);
    free(record);
    checkpoint_close(&file);
    return status;
}
