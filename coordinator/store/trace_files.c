#include "coordinator/store/trace_files.h"

#include "coordinator/formats/npy.h"
#include "coordinator/formats/segy/gather.h"
#include "coordinator/store/layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* The spool is read in strips of neighbouring receivers, as wide as memory allows so that the reads
 * are few. Threads then take groups of a strip's receivers, and each writes its own. */
enum { STRIP_FLOATS = 1 << 24, LEAST_GROUP = 32, MOST_GROUP = 128 };

typedef struct {
    const Shot *shot;
    const Fingerprint *job;
    const Partial *spool;
    const atomic_bool *cancel;
    int64_t levels, samples;
    int64_t strip_width, group_width;
    float *strip;
    Resampler *resampler;
    Draft npy, sgy;
    char description[4096];
    SegyGather gather;
    SegyWriter segy;
    atomic_bool has_failed;
    Error error; /* of the first thread that failed */
} Conversion;

static void note_failure(Conversion *conversion, const Error *error) {
    if (!atomic_exchange(&conversion->has_failed, true))
        conversion->error = *error;
}

static bool should_stop(const Conversion *conversion) {
    return atomic_load(&conversion->has_failed) || atomic_load(conversion->cancel);
}

/* The text header says what decides the samples and nothing of the machine, so that a shot's file
 * is the same wherever it ran. */
static void describe_job(const Fingerprint *job, char *text, size_t size) {
    snprintf(text, size, "Acoustic pressure modelled by isofd %s\n", ISOFD_VERSION);
    for (int i = 0; i < job->count; i++) {
        const FingerprintEntry *entry = &job->entries[i];
        size_t used = strlen(text);
        if (strncmp(entry->name, "output.", strlen("output.")) != 0 &&
            !fingerprint_is_default(entry))
            snprintf(text + used, size - used, "%s: %s\n", entry->name, entry->value);
    }
    /* EBCDIC's code pages disagree on square brackets. */
    for (char *bracket; (bracket = strpbrk(text, "[]"));)
        *bracket = *bracket == '[' ? '(' : ')';
}

static Status begin_segy(Conversion *conversion, const char *folder, Error *error) {
    const Shot *shot = conversion->shot;
    describe_job(conversion->job, conversion->description, sizeof conversion->description);
    conversion->gather = (SegyGather){.shot_id = shot->id,
                                      .receiver_count = shot->receiver_count,
                                      .receivers_m = shot->receivers_m,
                                      .is_dead = shot->is_dead,
                                      .dimensions = shot->domain.dimensions,
                                      .samples = conversion->samples,
                                      .interval_s = shot->task->scheme->timing.traces.interval_s,
                                      .description = conversion->description};
    memcpy(conversion->gather.source_m, shot->position_m, sizeof shot->position_m);
    Draft *sgy = &conversion->sgy;
    TRY(draft_create(sgy, path_in(folder, TRACES_NAME ".sgy").text, error));
    return segy_begin(&conversion->segy, sgy->fd, sgy->path.text, &conversion->gather, error);
}

static Status begin_npy(Conversion *conversion, const char *folder, Error *error) {
    char header[NPY_HEADER_BYTES];
    Draft *npy = &conversion->npy;
    npy_format_header(header, 2,
                      (int64_t[]){conversion->shot->receiver_count, conversion->samples});
    TRY(draft_create(npy, path_in(folder, TRACES_NAME ".npy").text, error));
    return file_write_at(npy->fd, npy->path.text, header, sizeof header, 0, error);
}

static Status begin_files(Conversion *conversion, const char *folder, Error *error) {
    const Task *task = conversion->shot->task;
    if (task->settings->trace_formats & TRACES_NPY)
        TRY(begin_npy(conversion, folder, error));
    if (task->settings->trace_formats & TRACES_SEGY)
        TRY(begin_segy(conversion, folder, error));
    return STATUS_OK;
}

static Status write_traces(Conversion *conversion, int64_t first, int64_t count,
                           const float *traces, Error *error) {
    int64_t trace_bytes = conversion->samples * (int64_t)sizeof *traces;
    if (conversion->npy.is_open)
        TRY(file_write_at(conversion->npy.fd, conversion->npy.path.text, traces,
                          count * trace_bytes, NPY_HEADER_BYTES + first * trace_bytes, error));
    if (conversion->sgy.is_open)
        TRY(segy_write_traces(&conversion->segy, first, count, traces, error));
    return STATUS_OK;
}

/* Receivers [first, first + count), which start at `columns` in a strip of that width. */
static Status write_group(Conversion *conversion, const float *columns, int64_t width,
                          int64_t first, int64_t count, float *traces, Error *error) {
    if (!traces)
        return disk_no_memory(conversion->spool->path, error);
    TRY(resampler_run(conversion->resampler, columns, width, count, 1, traces, error));
    TRY(shot_check_traces(conversion->shot, traces, count, error));
    return write_traces(conversion, first, count, traces, error);
}

/* Every thread of the team calls this and the next, which share out their loops. */
static void read_strip(Conversion *conversion, int64_t first, int64_t width) {
    int64_t receivers = conversion->shot->receiver_count;
    int64_t levels_a_read = width == receivers ? divide_up(1 << 16, width) : 1;
#pragma omp for schedule(static)
    for (int64_t level = 0; level < conversion->levels; level += levels_a_read) {
        Error error;
        int64_t floats = min_i64(levels_a_read, conversion->levels - level) * width;
        if (!should_stop(conversion) &&
            partial_read(conversion->spool, level * receivers + first, floats,
                         conversion->strip + level * width, &error) != STATUS_OK)
            note_failure(conversion, &error);
    }
}

static void convert_strip(Conversion *conversion, int64_t first, int64_t width, float *traces) {
#pragma omp for schedule(dynamic)
    for (int64_t column = 0; column < width; column += conversion->group_width) {
        Error error;
        int64_t count = min_i64(conversion->group_width, width - column);
        if (!should_stop(conversion) &&
            write_group(conversion, conversion->strip + column, width, first + column, count,
                        traces, &error) != STATUS_OK)
            note_failure(conversion, &error);
    }
}

/* The disk then works while the next strip is computed, and the sync at the end is short. */
static void start_writing_back(const Draft *draft) {
    if (draft->is_open)
        sync_file_range(draft->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static Status commit_files(Conversion *conversion, Error *error) {
    start_writing_back(&conversion->sgy);
    if (conversion->npy.is_open)
        TRY(draft_commit(&conversion->npy, SYNCED, error));
    if (conversion->sgy.is_open)
        TRY(draft_commit(&conversion->sgy, SYNCED, error));
    return STATUS_OK;
}

static void convert_strips(Conversion *conversion) {
    int64_t receivers = conversion->shot->receiver_count;
    float *traces =
        malloc((size_t)(conversion->group_width * conversion->samples) * sizeof *traces);
    for (int64_t first = 0; first < receivers; first += conversion->strip_width) {
        int64_t width = min_i64(conversion->strip_width, receivers - first);
        read_strip(conversion, first, width);
#pragma omp single nowait
        if (first > 0) {
            start_writing_back(&conversion->npy);
            start_writing_back(&conversion->sgy);
        }
        convert_strip(conversion, first, width, traces);
    }
    free(traces);
}

static void choose_widths(Conversion *conversion, int threads) {
    int64_t width = max_i64(STRIP_FLOATS / max_i64(conversion->levels, conversion->samples), 1);
    /* An odd number of cache lines, so that a column's levels do not all fall in one cache set. */
    if (width > LINE_FLOATS)
        width = (width / LINE_FLOATS | 1) * LINE_FLOATS;
    width = min_i64(width, conversion->shot->receiver_count);
    int64_t share = round_up(divide_up(width, 4 * (int64_t)threads), LEAST_GROUP);
    conversion->strip_width = width;
    conversion->group_width = min_i64(min_i64(share, MOST_GROUP), width);
}

static Status convert(Conversion *conversion, const char *folder, int threads, Error *error) {
    const Task *task = conversion->shot->task;
    choose_widths(conversion, threads);
    conversion->strip =
        malloc((size_t)(conversion->strip_width * conversion->levels) * sizeof(float));
    if (!conversion->strip)
        return disk_no_memory(folder, error);
    TRY(resampler_create(task->scheme->timing.traces, conversion->levels, &conversion->resampler,
                         error));
    TRY(begin_files(conversion, folder, error));

#pragma omp parallel num_threads(                                                                  \
    (int)min_i64(threads, divide_up(conversion->strip_width, conversion->group_width)))
    convert_strips(conversion);

    if (atomic_load(&conversion->has_failed)) {
        *error = conversion->error;
        return error_status(error);
    }
    if (atomic_load(conversion->cancel))
        return error_set(error, STATUS_OUTPUT, "the traces in %s were left unfinished", folder);
    return commit_files(conversion, error);
}

Status traces_write(const Shot *shot, const Fingerprint *job, const Partial *spool,
                    const char *folder, int threads, const atomic_bool *cancel, Error *error) {
    Conversion conversion = {.shot = shot,
                             .job = job,
                             .spool = spool,
                             .cancel = cancel,
                             .levels = shot->task->scheme->timing.steps + 1,
                             .samples = shot->task->scheme->timing.traces.samples};
    Status status = convert(&conversion, folder, threads, error);
    draft_destroy(&conversion.npy);
    draft_destroy(&conversion.sgy);
    resampler_destroy(conversion.resampler);
    free(conversion.strip);
    if (status == STATUS_OK || status == STATUS_NUMERICAL)
        return status;
    error->status = STATUS_OUTPUT;
    return STATUS_OUTPUT;
}

Status traces_write_finished(const Shot *shot, const Fingerprint *job, const float *traces,
                             const char *folder, Error *error) {
    Conversion conversion = {
        .shot = shot, .job = job, .samples = shot->task->scheme->timing.traces.samples};
    Status status = begin_files(&conversion, folder, error);
    if (status == STATUS_OK)
        status = write_traces(&conversion, 0, shot->receiver_count, traces, error);
    if (status == STATUS_OK)
        status = commit_files(&conversion, error);
    draft_destroy(&conversion.npy);
    draft_destroy(&conversion.sgy);
    return status;
}
