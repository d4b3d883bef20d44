#include "coordinator/store/gather_files.h"

#include "coordinator/formats/npy.h"
#include "coordinator/store/layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int64_t npy_offset(int64_t row, int64_t samples) {
    return NPY_HEADER_BYTES + row * samples * (int64_t)sizeof(float);
}

Status gather_reader_open(GatherReader *reader, const char *folder, Component component,
                          unsigned formats, int64_t samples, Error *error) {
    *reader = (GatherReader){.is_segy = !(formats & TRACES_NPY), .samples = samples};
    reader->path = layout_traces(folder, component, reader->is_segy ? ".sgy" : ".npy");
    reader->fd = open(reader->path.text, O_RDONLY | O_CLOEXEC);
    reader->is_open = reader->fd >= 0;
    return reader->is_open ? STATUS_OK : file_output_error(error, "read", reader->path.text);
}

Status gather_reader_read(const GatherReader *reader, int64_t first, int64_t count, float *traces,
                          Error *error) {
    const char *path = reader->path.text;
    int64_t samples = reader->samples;
    Status status =
        reader->is_segy
            ? segy_read_samples(reader->fd, path, first, count, samples, traces, error)
            : file_read_at(reader->fd, path, traces, count * samples * (int64_t)sizeof *traces,
                           npy_offset(first, samples), error);
    if (status != STATUS_OK)
        status = error->status = STATUS_OUTPUT;
    return status;
}

void gather_reader_close(GatherReader *reader) {
    if (reader->is_open)
        close(reader->fd);
    reader->is_open = false;
}

Status gather_files_create(GatherFiles *files, const Shot *shot, const Fingerprint *job,
                           Component component, const char *folder, Error *error) {
    const Settings *settings = shot->task->settings;
    int64_t samples = shot->task->scheme->timing.traces.samples;
    *files = (GatherFiles){.shot = shot};
    if (recording_subtracts(settings)) {
        Path direct = layout_shot_folder(layout_direct_pass(settings->directory).text, shot->id);
        TRY(gather_reader_open(&files->direct, direct.text, component, TRACES_NPY, samples, error));
    }
    if (settings->trace_formats & TRACES_SEGY) {
        TRY(draft_create(&files->sgy, layout_traces(folder, component, ".sgy").text, error));
        TRY(segy_headers_begin(shot->task, job, shot->id, component, &files->sgy, &files->segy,
                               error));
    }
    if (!(settings->trace_formats & TRACES_NPY))
        return STATUS_OK;
    char header[NPY_HEADER_BYTES];
    npy_format_header(header, 2, (int64_t[]){shot->receiver_count, samples});
    TRY(draft_create(&files->npy, layout_traces(folder, component, ".npy").text, error));
    return file_write_at(files->npy.fd, files->npy.path.text, header, sizeof header, 0, error);
}

void gather_files_destroy(GatherFiles *files) {
    draft_destroy(&files->npy);
    draft_destroy(&files->sgy);
    gather_reader_close(&files->direct);
}

static Status write_rows(const GatherFiles *files, int64_t first, int64_t count,
                         const float *traces, Error *error) {
    int64_t samples = files->shot->task->scheme->timing.traces.samples;
    if (files->npy.is_open)
        TRY(file_write_at(files->npy.fd, files->npy.path.text, traces,
                          count * samples * (int64_t)sizeof *traces, npy_offset(first, samples),
                          error));
    if (!files->sgy.is_open)
        return STATUS_OK;
    return segy_headers_write(&files->segy, files->shot, false, first, first, count, traces, error);
}

Status gather_files_write(const GatherFiles *files, int64_t first, int64_t count,
                          const float *traces, Error *error) {
    const GatherReader *direct = &files->direct;
    if (!direct->is_open)
        return write_rows(files, first, count, traces, error);
    float *rest = malloc((size_t)(count * direct->samples) * sizeof *rest);
    if (!rest)
        return disk_no_memory(direct->path.text, error);
    Status status = gather_reader_read(direct, first, count, rest, error);
    for (int64_t i = 0; status == STATUS_OK && i < count * direct->samples; i++)
        rest[i] = traces[i] - rest[i];
    if (status == STATUS_OK)
        status = write_rows(files, first, count, rest, error);
    free(rest);
    return status;
}

void gather_files_flush(const GatherFiles *files) {
    if (files->npy.is_open)
        sync_file_range(files->npy.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    if (files->sgy.is_open)
        sync_file_range(files->sgy.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

Status gather_files_commit(GatherFiles *files, Error *error) {
    gather_files_flush(files);
    if (files->npy.is_open)
        TRY(draft_commit(&files->npy, SYNCED, error));
    return files->sgy.is_open ? draft_commit(&files->sgy, SYNCED, error) : STATUS_OK;
}
