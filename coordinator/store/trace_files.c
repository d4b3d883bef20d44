#include "coordinator/store/trace_files.h"

#include "coordinator/store/gather_files.h"
#include "coordinator/store/layout.h"
#include "coordinator/task/trace_maker.h"

#include <stdlib.h>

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
    TraceMaker maker;
    /* Of the component in hand. */
    Component component;
    int64_t first_column;
    GatherFiles files;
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

/* Receivers [first, first + count), which start at `columns` in a strip of that width. */
static Status write_group(Conversion *conversion, const float *columns, int64_t width,
                          int64_t first, int64_t count, float *traces, Error *error) {
    if (!traces)
        return disk_no_memory(conversion->spool->path, error);
    TRY(trace_maker_run(&conversion->maker, conversion->shot, conversion->component, columns, width,
                        count, 1, traces, error));
    return gather_files_write(&conversion->files, first, count, traces, error);
}

/* Every thread of the team calls this and the next, which share out their loops. */
static void read_strip(Conversion *conversion, int64_t first, int64_t width) {
    int64_t columns = conversion->shot->trace_count;
    int64_t levels_a_read = width == columns ? divide_up(1 << 16, width) : 1;
#pragma omp for schedule(static)
    for (int64_t level = 0; level < conversion->levels; level += levels_a_read) {
        Error error;
        int64_t floats = min_i64(levels_a_read, conversion->levels - level) * width;
        if (!should_stop(conversion) &&
            partial_read(conversion->spool, level * columns + conversion->first_column + first,
                         floats, conversion->strip + level * width, &error) != STATUS_OK)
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

static void convert_strips(Conversion *conversion) {
    int64_t receivers = conversion->shot->receiver_count;
    float *traces =
        malloc((size_t)(conversion->group_width * conversion->samples) * sizeof *traces);
    for (int64_t first = 0; first < receivers; first += conversion->strip_width) {
        int64_t width = min_i64(conversion->strip_width, receivers - first);
        read_strip(conversion, first, width);
#pragma omp single nowait
        if (first > 0)
            gather_files_flush(&conversion->files);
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

static Status convert_columns(Conversion *conversion, int threads, Error *error) {
#pragma omp parallel num_threads(                                                                  \
    (int)min_i64(threads, divide_up(conversion->strip_width, conversion->group_width)))
    convert_strips(conversion);

    if (!atomic_load(&conversion->has_failed))
        return STATUS_OK;
    *error = conversion->error;
    return error_status(error);
}

/* A component of a reciprocal shot that a pass of its own has made. */
static Status copy_from_pass(Conversion *conversion, Error *error) {
    const Shot *shot = conversion->shot;
    Path pass = layout_component_pass(shot->task->settings->directory, conversion->component);
    GatherReader reader;
    Status status =
        gather_reader_open(&reader, layout_shot_folder(pass.text, shot->id).text,
                           conversion->component, TRACES_NPY, conversion->samples, error);
    float *traces =
        malloc((size_t)(conversion->group_width * conversion->samples) * sizeof *traces);
    if (!traces)
        status = disk_no_memory(pass.text, error);
    for (int64_t first = 0; status == STATUS_OK && first < shot->receiver_count;
         first += conversion->group_width) {
        int64_t count = min_i64(conversion->group_width, shot->receiver_count - first);
        status = gather_reader_read(&reader, first, count, traces, error);
        if (status == STATUS_OK)
            status = gather_files_write(&conversion->files, first, count, traces, error);
    }
    free(traces);
    gather_reader_close(&reader);
    return status;
}

static Status write_component(Conversion *conversion, const char *folder, int threads,
                              Error *error) {
    TRY(gather_files_create(&conversion->files, conversion->shot, conversion->job,
                            conversion->component, folder, error));
    TRY(conversion->first_column < conversion->shot->trace_count
            ? convert_columns(conversion, threads, error)
            : copy_from_pass(conversion, error));
    if (atomic_load(conversion->cancel))
        return error_set(error, STATUS_OUTPUT, "the traces in %s were left unfinished", folder);
    return gather_files_commit(&conversion->files, error);
}

static Status convert(Conversion *conversion, const char *folder, int threads, Error *error) {
    const Task *task = conversion->shot->task;
    choose_widths(conversion, threads);
    conversion->strip =
        malloc((size_t)(conversion->strip_width * conversion->levels) * sizeof(float));
    if (!conversion->strip)
        return disk_no_memory(folder, error);
    Status status = trace_maker_create(task, &conversion->maker, error);
    for (int component = 0; status == STATUS_OK && component < COMPONENTS; component++) {
        if (!component_is_in(task->settings->components, component))
            continue;
        conversion->component = component;
        status = write_component(conversion, folder, threads, error);
        gather_files_destroy(&conversion->files);
        conversion->first_column += conversion->shot->receiver_count;
    }
    return status;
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
    trace_maker_destroy(&conversion.maker);
    free(conversion.strip);
    if (status == STATUS_OK || status == STATUS_NUMERICAL)
        return status;
    error->status = STATUS_OUTPUT;
    return STATUS_OUTPUT;
}

Status traces_write_finished(const Shot *shot, const Fingerprint *job, const float *traces,
                             const char *folder, Error *error) {
    GatherFiles files;
    Status status = gather_files_create(&files, shot, job, COMPONENT_P, folder, error);
    if (status == STATUS_OK)
        status = gather_files_write(&files, 0, shot->receiver_count, traces, error);
    if (status == STATUS_OK)
        status = gather_files_commit(&files, error);
    gather_files_destroy(&files);
    return status;
}
