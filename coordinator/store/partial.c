#include "coordinator/store/partial.h"

#include "coordinator/formats/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { SUM_PIECE_FLOATS = 1 << 18 };

static int64_t unit_floats(const Partial *partial) {
    return partial->shape[0] * partial->shape[1] * partial->shape[2];
}

static int64_t offset_of(int64_t floats) {
    return NPY_HEADER_BYTES + floats * (int64_t)sizeof(float);
}

Status partial_create(Partial *partial, const char *path, int rank, const int64_t *shape,
                      Error *error) {
    *partial = (Partial){.path = strdup(path),
                         .fd = -1,
                         .stays_open = true,
                         .rank = rank,
                         .shape = {1, 1, 1},
                         .sum = XXH3_createState()};
    memcpy(partial->shape, shape, (size_t)rank * sizeof *shape);
    return partial->path && partial->sum ? STATUS_OK : disk_no_memory(path, error);
}

static void close_file(Partial *partial) {
    if (partial->path && partial->fd >= 0)
        close(partial->fd);
    partial->fd = -1;
}

void partial_destroy(Partial *partial) {
    close_file(partial);
    XXH3_freeState(partial->sum);
    free(partial->path);
    *partial = (Partial){0};
}

static Status borrow_fd(const Partial *partial, int *fd, Error *error) {
    *fd = partial->fd >= 0 ? partial->fd : open(partial->path, O_RDWR | O_CLOEXEC);
    return *fd >= 0 ? STATUS_OK : file_output_error(error, "write", partial->path);
}

/* Passes on `status`, that of the work done with the descriptor. */
static Status return_fd(const Partial *partial, int fd, Status status, Error *error) {
    if (fd != partial->fd && close(fd) != 0 && status == STATUS_OK)
        return file_output_error(error, "write", partial->path);
    return status;
}

static Status write_bytes(const Partial *partial, const void *bytes, int64_t size, int64_t offset,
                          Error *error) {
    int fd;
    TRY(borrow_fd(partial, &fd, error));
    return return_fd(partial, fd, file_write_at(fd, partial->path, bytes, size, offset, error),
                     error);
}

static void forget_file(Partial *partial) {
    close_file(partial);
    XXH3_64bits_reset(partial->sum);
    partial->summed = 0;
    partial->published = -1;
}

Status partial_start(Partial *partial, Error *error) {
    /* Under its own name the file always has a header, even if the run is killed right here. */
    Draft draft;
    forget_file(partial);
    TRY(draft_create(&draft, partial->path, error));
    partial->fd = draft.fd;
    TRY(partial_publish(partial, 0, error));
    if (!partial->stays_open)
        close_file(partial);
    return disk_rename(draft.path.text, partial->path, error);
}

Status partial_reopen(Partial *partial, int64_t units, uint64_t checksum, Error *error) {
    forget_file(partial);
    partial->fd = open(partial->path, O_RDWR | O_CLOEXEC);
    if (partial->fd < 0 && errno != ENOENT)
        return file_output_error(error, "write", partial->path);
    if (partial->fd < 0)
        return error_set(error, STATUS_INPUT, "%s is missing", partial->path);
    if (!partial->stays_open)
        close_file(partial);
    if (disk_file_bytes(partial->path) < offset_of(units * unit_floats(partial)))
        return error_set(error, STATUS_INPUT, "%s is cut short", partial->path);
    uint64_t found;
    TRY(partial_checksum(partial, units, &found, error));
    if (found != checksum)
        return error_set(error, STATUS_INPUT, "%s does not match its checksum", partial->path);
    return STATUS_OK;
}

Status partial_cut(Partial *partial, int64_t units, Error *error) {
    TRY(partial_publish(partial, units, error));
    if (truncate(partial->path, offset_of(units * unit_floats(partial))) != 0)
        return file_output_error(error, "write", partial->path);
    return STATUS_OK;
}

Status partial_write(const Partial *partial, int64_t first, int64_t count, const float *values,
                     Error *error) {
    return write_bytes(partial, values, count * (int64_t)sizeof(float), offset_of(first), error);
}

Status partial_read(const Partial *partial, int64_t first, int64_t count, float *values,
                    Error *error) {
    int fd;
    TRY(borrow_fd(partial, &fd, error));
    Status status = file_read_at(fd, partial->path, values, count * (int64_t)sizeof(float),
                                 offset_of(first), error);
    if (status != STATUS_OK)
        status = error->status = STATUS_OUTPUT;
    return return_fd(partial, fd, status, error);
}

Status partial_sync(const Partial *partial, Error *error) {
    int fd;
    TRY(borrow_fd(partial, &fd, error));
    return return_fd(partial, fd, disk_sync(fd, partial->path, error), error);
}

Status partial_publish(Partial *partial, int64_t units, Error *error) {
    if (units == partial->published)
        return STATUS_OK;
    char header[NPY_HEADER_BYTES];
    const int64_t *shape = partial->shape;
    if (partial->rank > 1)
        npy_format_header(header, 1 + partial->rank,
                          (int64_t[]){units, shape[0], shape[1], shape[2]});
    else
        npy_format_fortran_header(header, 2, (int64_t[]){shape[0], units});
    TRY(write_bytes(partial, header, sizeof header, 0, error));
    partial->published = units;
    return STATUS_OK;
}

Status partial_checksum(Partial *partial, int64_t units, uint64_t *checksum, Error *error) {
    float *piece = malloc(SUM_PIECE_FLOATS * sizeof *piece);
    if (!piece)
        return disk_no_memory(partial->path, error);
    Status status = STATUS_OK;
    int64_t end = units * unit_floats(partial);
    for (int64_t first = partial->summed * unit_floats(partial); first < end && status == STATUS_OK;
         first += SUM_PIECE_FLOATS) {
        int64_t count = min_i64(SUM_PIECE_FLOATS, end - first);
        status = partial_read(partial, first, count, piece, error);
        if (status == STATUS_OK)
            XXH3_64bits_update(partial->sum, piece, (size_t)count * sizeof *piece);
    }
    free(piece);
    partial->summed = units;
    *checksum = XXH3_64bits_digest(partial->sum);
    return status;
}
