#include "coordinator/formats/wavelet_file.h"

#include "coordinator/formats/input.h"
#include "coordinator/formats/npy.h"
#include "coordinator/formats/segy/trace_file.h"
#include "coordinator/formats/table/times.h"
#include "proto/file.h"

#include <float.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { TIME, AMPLITUDE, COLUMNS };
static const double SHORTEST_INTERVAL_S = 1e-12, LONGEST_INTERVAL_S = 1e6;

static const TableColumn WAVELET_COLUMNS[COLUMNS] = {
    [TIME] = {"time", "t time times twt", MEASURE_TIME, .need = COLUMN_OPTIONAL},
    [AMPLITUDE] = {"amplitude", "amplitude amplitudes amp ampl value values wavelet pressure",
                   MEASURE_ANY, .need = COLUMN_ANY_NAME},
};

static Where row_where(const char *path, const Table *table, int64_t row) {
    return (Where){path, table->lines ? table->lines[row] : 0, 0};
}

/* Takes a list of samples, or rows of a time and a sample. */
static Status read_npy(const WaveletSpec *spec, Table *table, Error *error) {
    const char *path = spec->path;
    NpyHeader header;
    double *values;
    TRY(npy_load(path, spec->array, COLUMNS * (int64_t)MAX_WAVELET_SAMPLES, &header, &values,
                 error));
    int long_axes = 0;
    for (int axis = 0; axis < header.rank; axis++)
        long_axes += header.shape[axis] > 1;
    bool has_time = long_axes == 2 && header.rank == 2 && header.shape[1] == COLUMNS;
    int64_t rows = has_time ? header.shape[0] : header.count;
    if ((long_axes > 1 && !has_time) || rows < 1 || rows > MAX_WAVELET_SAMPLES) {
        free(values);
        error_at(error, ((Where){path, 0, 0}),
                 "an array of %" PRId64 " values on %d axes is not a wavelet", header.count,
                 header.rank);
        return error_hint(
            error,
            "save 1 to %d samples with the shape (n,) or (shots, n), or times and samples "
            "with the shape (n, 2)",
            MAX_WAVELET_SAMPLES);
    }
    *table = (Table){.row_count = rows, .has = {has_time, true}};
    table->values = calloc((size_t)rows * COLUMNS, sizeof *table->values);
    for (int64_t row = 0; table->values && row < rows; row++) {
        table->values[row * COLUMNS + TIME] = has_time ? values[row * COLUMNS + TIME] : 0;
        table->values[row * COLUMNS + AMPLITUDE] =
            values[has_time ? row * COLUMNS + AMPLITUDE : row];
    }
    free(values);
    return table->values ? STATUS_OK
                         : error_set(error, STATUS_INPUT, "not enough memory to read %s", path);
}

static Status refuse_no_interval(const WaveletSpec *spec, Error *error) {
    error_at(error, spec->where, "%s does not say how far apart its samples are", spec->path);
    return error_hint(error, "add the interval in seconds, as in {file: ..., dt: 0.001}");
}

static Status take_times(const WaveletSpec *spec, const Table *table, WaveletFile *file,
                         Error *error) {
    int64_t last = table->row_count - 1;
    file->interval_s = spec->dt_s;
    *file->first_s = table->has[TIME] ? times_at(table, 0) : 0;
    if (!table->has[TIME] || last == 0) {
        if (spec->dt_s > 0 && isfinite(*file->first_s))
            return STATUS_OK;
        return refuse_no_interval(spec, error);
    }
    double interval_s = (times_at(table, last) - times_at(table, 0)) / (double)last;
    TRY(times_check_even(spec->path, table, &interval_s, error));
    if (spec->dt_s == 0)
        file->interval_s = interval_s;
    if (fabs(file->interval_s - interval_s) * (double)last >
        fmax(0.3 * interval_s, times_rounding_s(table, interval_s))) {
        error_at(error, spec->where,
                 "the wavelet's dt is %.9g s, but the times in %s are %.9g s apart", spec->dt_s,
                 spec->path, interval_s);
        return error_hint(error, "remove dt; if that column is not seconds, head it "
                                 "\"time (ms)\" or \"sample\", and the other \"amplitude\"");
    }
    if (spec->dt_s == 0 && interval_s >= 0.25)
        notes_warn(&file->notes, NULL,
                   "the samples of %s are %g s apart\n  hint: if its times are milliseconds, "
                   "head their column \"time (ms)\"",
                   spec->path, interval_s);
    return STATUS_OK;
}

static Status allocate(const char *path, int64_t count, int64_t samples, WaveletFile *file,
                       Error *error) {
    if (count < 1 || samples < 1 || samples > MAX_WAVELET_SAMPLES ||
        count > MAX_WAVELET_FILE_SAMPLES / samples)
        return error_at(error, ((Where){path, 0, 0}),
                        "there are %" PRId64 " wavelets of %" PRId64
                        " samples; 1 to %d samples each, and %d in all, are allowed",
                        count, samples, MAX_WAVELET_SAMPLES, MAX_WAVELET_FILE_SAMPLES);
    file->count = count;
    file->sample_count = samples;
    file->samples = calloc((size_t)(count * samples), sizeof *file->samples);
    file->first_s = calloc((size_t)count, sizeof *file->first_s);
    return file->samples && file->first_s ? STATUS_OK : input_no_memory(error, path);
}

static Status take_samples(const char *path, const Table *table, WaveletFile *file, Error *error) {
    TRY(allocate(path, 1, table->row_count, file, error));
    bool is_silent = true;
    for (int64_t row = 0; row < table->row_count; row++) {
        double value = table->values[row * COLUMNS + AMPLITUDE];
        if (!(fabs(value) <= FLT_MAX))
            return error_at(error, row_where(path, table, row),
                            "sample %" PRId64
                            " of the wavelet is %g, which is not a finite float32",
                            row + 1, value);
        file->samples[row] = (float)value;
        is_silent = is_silent && file->samples[row] == 0;
    }
    double first = table->values[AMPLITUDE];
    if (table->lines && !table->has[TIME] && first > 8 && first == (double)table->row_count - 1) {
        error_at(error, row_where(path, table, 0),
                 "%.0f could be a sample, or the count of those under it", first);
        return error_hint(error, "put # before a count; if it is a sample, add a 0 at the end");
    }
    if (is_silent)
        return error_at(error, ((Where){path, 0, 0}), "every sample of the wavelet is zero");
    return STATUS_OK;
}

static Status read_one(const WaveletSpec *spec, WaveletFile *file, Error *error) {
    Table table = {0};
    TableRequest request = {WAVELET_COLUMNS, COLUMNS, "sample", MAX_WAVELET_SAMPLES, NULL, NULL};
    Status status = npy_is_meant(spec->path, spec->array)
                        ? read_npy(spec, &table, error)
                        : table_read(spec->path, &request, &table, &file->notes, error);
    if (status != STATUS_OK)
        table_locate_error(error, spec->path, spec->where);
    if (status == STATUS_OK)
        status = take_samples(spec->path, &table, file, error);
    if (status == STATUS_OK)
        status = take_times(spec, &table, file, error);
    table_destroy(&table);
    return status;
}

static Status check_row(const char *path, const WaveletFile *file, int64_t row, Error *error) {
    const float *samples = file->samples + row * file->sample_count;
    bool is_silent = true;
    for (int64_t k = 0; k < file->sample_count; k++) {
        if (!isfinite(samples[k]))
            return error_set(error, STATUS_INPUT,
                             "sample %" PRId64 " of wavelet %" PRId64 " in %s is not finite", k + 1,
                             row + 1, path);
        is_silent = is_silent && samples[k] == 0;
    }
    return is_silent ? error_set(error, STATUS_INPUT,
                                 "every sample of wavelet %" PRId64 " in %s is zero", row + 1, path)
                     : STATUS_OK;
}

/* Reads a row of samples in any encoding. */
static Status read_row(const char *path, int fd, Encoding encoding, int64_t offset, int64_t row,
                       WaveletFile *file, Error *error) {
    int64_t size = file->sample_count * sample_bytes(encoding.type);
    float *samples = file->samples + row * file->sample_count;
    char *bytes = malloc((size_t)size);
    Status status =
        bytes ? file_read_at(fd, path, bytes, size, offset, error) : input_no_memory(error, path);
    if (status == STATUS_OK)
        samples_decode(encoding, bytes, file->sample_count, 1, samples);
    free(bytes);
    return status == STATUS_OK ? check_row(path, file, row, error) : status;
}

static bool rises(const float *values, int64_t count) {
    for (int64_t k = 1; k < count; k++)
        if (values[k] <= values[k - 1])
            return false;
    return true;
}

static Status read_array(const WaveletSpec *spec, WaveletFile *file, Error *error) {
    NpyHeader header;
    double *values;
    TRY(npy_load(spec->path, spec->array, MAX_WAVELET_FILE_SAMPLES, &header, &values, error));
    Status status = allocate(spec->path, header.shape[0], header.shape[1], file, error);
    for (int64_t i = 0; status == STATUS_OK && i < header.count; i++)
        file->samples[i] = (float)values[i];
    free(values);
    TRY(status);
    file->interval_s = spec->dt_s;
    for (int64_t row = 0; row < file->count; row++)
        TRY(check_row(spec->path, file, row, error));
    if (spec->array || file->count != COLUMNS || !rises(file->samples, file->sample_count))
        return STATUS_OK;
    error_set(error, STATUS_INPUT, "the first of the two rows of %s seems to hold times",
              spec->path);
    return error_hint(error, "save times and samples as columns, with the shape (n, 2)");
}

static Status read_traces(const WaveletSpec *spec, TraceFile *traces, WaveletFile *file,
                          Error *error) {
    TRY(fnmatch("*.su", spec->path, FNM_CASEFOLD) == 0
            ? trace_file_read_su(traces, ENDIAN_AUTO, error)
            : trace_file_read_segy(traces, &file->notes, error));
    TRY(allocate(spec->path, traces->count, traces->samples, file, error));
    /* Headers hold whole microseconds, so dt may give the interval more exactly. */
    file->interval_s = spec->dt_s > 0 ? spec->dt_s : traces->interval_us / 1e6;
    if (traces->interval_us > 0 && fabs(file->interval_s * 1e6 - traces->interval_us) >= 1) {
        error_set(error, STATUS_INPUT,
                  "the wavelet's dt is %.9g s, but the headers of %s give %.9g s", spec->dt_s,
                  spec->path, traces->interval_us / 1e6);
        return error_hint(error, "remove dt, or correct the headers");
    }
    for (int64_t row = 0; row < file->count; row++) {
        unsigned char header[SEGY_TRACE_HEADER_BYTES];
        int64_t offset = trace_file_offset(traces, row);
        TRY(file_read_at(traces->fd, spec->path, header, sizeof header, offset, error));
        file->first_s[row] = trace_file_delay_ms(traces, header) / 1000;
        TRY(read_row(spec->path, traces->fd, traces->encoding, offset + traces->header_bytes, row,
                     file, error));
    }
    return STATUS_OK;
}

static Status read_rows(const WaveletSpec *spec, WaveletFile *file, Error *error) {
    TraceFile traces = {.path = spec->path};
    bool is_array = npy_is_meant(spec->path, spec->array);
    Status status = is_array ? read_array(spec, file, error)
                             : input_open(spec->path, NULL, &traces.fd, &traces.size, error);
    if (status == STATUS_OK && !is_array) {
        status = read_traces(spec, &traces, file, error);
        close(traces.fd);
    }
    if (status != STATUS_OK)
        error_locate(error, spec->where);
    return status;
}

/* Whether it is an array with a row for each shot. A file's two columns are times and samples. */
static bool has_array_rows(const WaveletSpec *spec) {
    int fd;
    int64_t size;
    NpyHeader header;
    Error told_later;
    if (input_open(spec->path, spec->array, &fd, &size, &told_later) != STATUS_OK)
        return false;
    Status status = npy_read_header(fd, spec->path, spec->array, &header, &told_later);
    close(fd);
    return status == STATUS_OK && header.rank == 2 && header.shape[0] > 1 &&
           header.shape[1] > (spec->array ? 1 : COLUMNS);
}

Status wavelet_file_read(const WaveletSpec *spec, WaveletFile *file, Error *error) {
    *file = (WaveletFile){0};
    bool has_rows = npy_is_meant(spec->path, spec->array)
                        ? has_array_rows(spec)
                        : fnmatch("*.@(sgy|segy|su)", spec->path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    TRY(has_rows ? read_rows(spec, file, error) : read_one(spec, file, error));
    if (file->interval_s == 0)
        return refuse_no_interval(spec, error);
    if (!(file->interval_s >= SHORTEST_INTERVAL_S && file->interval_s <= LONGEST_INTERVAL_S))
        return error_at(error, spec->where,
                        "the samples of %s are %g s apart; %g to %g s is allowed", spec->path,
                        file->interval_s, SHORTEST_INTERVAL_S, LONGEST_INTERVAL_S);
    return STATUS_OK;
}

void wavelet_file_destroy(WaveletFile *file) {
    free(file->samples);
    free(file->first_s);
    notes_destroy(&file->notes);
}
