#include "coordinator/cli/serve_buffers.h"

#include <sys/stat.h>
#include <unistd.h>

static Status add_buffer(ClientBuffers *buffers, ClientBuffers *earlier, int fd, Error *error) {
    struct stat file;
    if (fstat(fd, &file) != 0 || file.st_size == 0 || file.st_size % (off_t)sizeof(float) != 0) {
        close(fd);
        return request_refuse(error, "a buffer is not shared memory of whole words");
    }
    Volume *memory = &buffers->memory[buffers->count];
    buffers->bytes[buffers->count] = file.st_size;
    buffers->inodes[buffers->count++] = file.st_ino;
    *memory = (Volume){.shared.array.fd = fd, .count = file.st_size / (off_t)sizeof(float)};
    for (int i = 0; i < earlier->count; i++)
        if (earlier->inodes[i] == file.st_ino && earlier->memory[i].count == memory->count) {
            close(fd);
            *memory = earlier->memory[i];
            earlier->memory[i] = VOLUME_EMPTY;
            break;
        }
    return STATUS_OK;
}

Status buffers_renew(ClientBuffers *buffers, const int *fds, int count, Error *error) {
    ClientBuffers earlier = *buffers;
    buffers->count = 0;
    Status status = STATUS_OK;
    for (int i = 0; i < count; i++)
        if (status == STATUS_OK)
            status = add_buffer(buffers, &earlier, fds[i], error);
        else
            close(fds[i]);
    /* First, so that their memory is free for the new ones. */
    buffers_destroy(&earlier);
    for (int i = 0; status == STATUS_OK && i < count; i++)
        if (!buffers->memory[i].values)
            status = volume_map(&buffers->memory[i], "this call's arrays", error);
    if (status != STATUS_OK)
        buffers_destroy(buffers);
    return status;
}

void buffers_destroy(ClientBuffers *buffers) {
    for (; buffers->count > 0; buffers->count--)
        volume_destroy(&buffers->memory[buffers->count - 1]);
}

void *buffers_values(const ClientBuffers *buffers, const RequestArray *array) {
    return (char *)buffers->memory[array->buffer].values + array->offset_bytes;
}

SharedArray buffers_share(const ClientBuffers *buffers, const RequestArray *array) {
    SharedArray shared =
        shared_array_name(getpid(), buffers->memory[array->buffer].shared.array.fd);
    shared.offset_bytes = array->offset_bytes;
    return shared;
}
