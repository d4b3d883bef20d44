#include "worker/tasks/result_memory.h"

#include <stdlib.h>
#include <string.h>

/* Pinned one at a time, when first written: while the device steps, and between heartbeats. */
enum { CHUNK_BYTES = 32 << 20 };

static void close_file(ResultFile *file, const Member *member) {
    for (int64_t at = 0; file->is_pinned && at < file->mapping.bytes; at += CHUNK_BYTES)
        if (file->is_pinned[at / CHUNK_BYTES])
            member->backend->device.unlock_host(file->mapping.base + at);
    shared_array_unmap(&file->mapping);
    free(file->is_pinned);
    file->is_pinned = NULL;
}

Status result_memory_open(ResultMemory *results, const Member *member, SharedArray array,
                          int64_t bytes, Error *error) {
    ResultFile wanted = {0}, *files = results->files;
    int kept = 0;
    for (int i = 0; i < KEPT_RESULTS; i++)
        if (shared_array_is_mapped(array, &files[i].mapping))
            wanted = files[i];
        else if (kept < KEPT_RESULTS - 1 &&
                 shared_array_is_mapped(files[i].array, &files[i].mapping))
            files[kept++] = files[i];
        else
            close_file(&files[i], member);
    memmove(files + 1, files, (size_t)kept * sizeof *files);
    memset(files + 1 + kept, 0, (size_t)(KEPT_RESULTS - 1 - kept) * sizeof *files);

    array.offset_bytes = 0;
    files[0] = wanted;
    files[0].array = array;
    if (bytes == 0)
        return STATUS_OK;
    TRY(shared_array_map(array, bytes, true, "traces", &files[0].mapping, error));
    if (!files[0].is_pinned)
        files[0].is_pinned =
            calloc((size_t)divide_up(files[0].mapping.bytes, CHUNK_BYTES), sizeof(bool));
    return files[0].is_pinned ? STATUS_OK
                              : error_set(error, STATUS_WORKER, "no host memory for the traces");
}

void result_memory_release(ResultMemory *results, const Member *member) {
    for (int i = 0; i < KEPT_RESULTS; i++)
        close_file(&results->files[i], member);
}

/* Memory that is not pinned takes the copy too, only more slowly. */
static void pin_chunk(ResultMemory *results, Member *member, int64_t chunk) {
    ResultFile *file = &results->files[0];
    if (file->is_pinned[chunk] || results->cannot_pin)
        return;
    Error refusal;
    int64_t start = chunk * CHUNK_BYTES, bytes = min_i64(CHUNK_BYTES, file->mapping.bytes - start);
    file->is_pinned[chunk] =
        member->backend->device.lock_host(file->mapping.base + start, bytes, &refusal) == STATUS_OK;
    results->cannot_pin = !file->is_pinned[chunk];
    if (results->cannot_pin)
        fprintf(stderr, "isofd-worker: traces will be copied more slowly: %s\n", refusal.fact);
    member_heartbeat(member);
}

static void copy_chunks(ResultMemory *results, Member *member, int64_t offset_bytes, char *device,
                        int64_t bytes, bool fills) {
    for (int64_t done = 0, piece; done < bytes; done += piece) {
        int64_t at = offset_bytes + done;
        piece = min_i64(bytes - done, CHUNK_BYTES - at % CHUNK_BYTES);
        pin_chunk(results, member, at / CHUNK_BYTES);
        char *host = result_memory_at(results, at);
        member->backend->device.copy(STREAM_EDGE, fills ? host : device + done,
                                     fills ? device + done : host, piece);
    }
}

void result_memory_fill(ResultMemory *results, Member *member, int64_t offset_bytes,
                        const void *from, int64_t bytes) {
    copy_chunks(results, member, offset_bytes, (char *)from, bytes, true);
}

void result_memory_fetch(ResultMemory *results, Member *member, int64_t offset_bytes, void *to,
                         int64_t bytes) {
    copy_chunks(results, member, offset_bytes, to, bytes, false);
}
