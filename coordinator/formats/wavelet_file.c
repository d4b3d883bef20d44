#include "coordinator/formats/wavelet_file.h"

#include "coordinator/formats/npy.h"
#include "coordinator/formats/table/table.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { TIME, AMPLITUDE, COLUMNS };
static const double SHORTEST_INTERVAL_S = 1e-12, LONGEST_INTERVAL_S = 1e6;

static const TableColumn WAVELET_COLUMNS[COLUMNS] = {
    [TIME] = {"time", "t time times twt", MEASURE_TIME, COLUMN_OPTIONAL},
    [AMPLITUDE] = {"amplitude", "amplitude amplitudes amp ampl value values wavelet pressure",
                   MEASURE_ANY, COLUMN_ANY_NAME},
};

static Where row_where(const char *path, const Table *table, int64_t row) {
    return (Where){path, table->lines ? table->lines[row] : 0, 0};
}

/* Takes a list of samples, rows of a time and a sample, or a longer row for each shot. */
static Status read_npy(const WaveletSpec *spec, Table *table, WaveletFile *file, Error *error) {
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
    if (long_axes == 2 && header.rank == 2 && !has_time)
        file->count = header.shape[0];
    if ((long_axes > 1 && header.rank > 2) || rows < 1 || rows > MAX_WAVELET_SAMPLES) {
        free(values);
        error_at(error, ((Where){path, 0, 0}),
                 "an array of %" PRId64 " values on %d axes is not a wavelet", header.count,
                 header.rank);
        return error_hint(error,
                          "save 1 to %d samples with the shape (n,) or (shots, n), or times and "
                          "samples with the shape (n, 2)",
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

static double time_of(const Table *table, int64_t row) {
    return table->values[row * COLUMNS + TIME];
}

/* The power of ten to which the times were printed, where that is under half their interval. */
static double rounding_of(const Table *table, double interval_s) {
    double quantum_s = pow(10, floor(log10(0.501 * interval_s)));
    for (int64_t row = 0; row < table->row_count; row++)
        if (!(fabs(remainder(time_of(table, row), quantum_s)) < 1e-3 * quantum_s))
            return 0;
    return quantum_s;
}

/* By least squares, which averages the rounding out. */
static double fit_interval_s(const Table *table) {
    double moment = 0, weight = 0;
    for (int64_t row = 0; row < table->row_count; row++) {
        double arm = (double)row - (double)(table->row_count - 1) / 2;
        moment += arm * time_of(table, row);
        weight += arm * arm;
    }
    return moment / weight;
}

/* Times are often printed with few digits, so each may be a little off the even spacing. Where
 * they are far off, the first and the last no longer give the interval. */
static Status check_even(const char *path, const Table *table, double *interval_s, Error *error) {
    int64_t worst = 1;
    double drift_s = 0, slip_s = 0;
    for (int64_t row = 1; row < table->row_count; row++) {
        double off_s = fabs(time_of(table, row) - time_of(table, 0) - (double)row * *interval_s);
        double step_s = fabs(time_of(table, row) - time_of(table, row - 1) - *interval_s);
        drift_s = off_s <= drift_s || isnan(drift_s) ? drift_s : off_s;
        worst = step_s > slip_s ? row : worst;
        slip_s = fmax(slip_s, step_s);
    }
    if (*interval_s > 0 && drift_s <= 0.15 * *interval_s)
        return STATUS_OK;
    if (*interval_s > 0 && fmax(drift_s, slip_s) <= 1.001 * rounding_of(table, *interval_s)) {
        *interval_s = fit_interval_s(table);
        return STATUS_OK;
    }
    error_at(error, row_where(path, table, worst),
             "the wavelet's times do not rise evenly: %.9g s follows %.9g s", time_of(table, worst),
             time_of(table, worst - 1));
    return error_hint(error, "give each sample a row, with the time first and at equal steps");
}

static Status take_times(const WaveletSpec *spec, const Table *table, WaveletFile *file,
                         Error *error) {
    int64_t last = table->row_count - 1;
    file->interval_s = spec->dt_s;
    file->first_s = table->has[TIME] ? time_of(table, 0) : 0;
    if (!table->has[TIME] || last == 0) {
        if (spec->dt_s > 0 && isfinite(file->first_s))
            return STATUS_OK;
        error_at(error, spec->where, "%s does not say how far apart its samples are", spec->path);
        return error_hint(error, "add the interval in seconds, as in {file: ..., dt: 0.001}");
    }
    double interval_s = (time_of(table, last) - time_of(table, 0)) / (double)last;
    TRY(check_even(spec->path, table, &interval_s, error));
    if (spec->dt_s == 0)
        file->interval_s = interval_s;
    if (fabs(file->interval_s - interval_s) * (double)last >
        fmax(0.3 * interval_s, rounding_of(table, interval_s))) {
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

static Status take_samples(const char *path, const Table *table, WaveletFile *file, Error *error) {
    file->samples = malloc((size_t)table->row_count * sizeof *file->samples);
    if (!file->samples)
        return error_set(error, STATUS_INPUT, "not enough memory to read %s", path);
    file->sample_count = table->row_count / file->count;
    for (int64_t wavelet = 0, row = 0; wavelet < file->count; wavelet++) {
        char name[40] = "the wavelet";
        if (file->count > 1)
            snprintf(name, sizeof name, "wavelet %" PRId64, wavelet + 1);
        bool is_silent = true;
        for (int64_t k = 0; k < file->sample_count; k++, row++) {
            double value = table->values[row * COLUMNS + AMPLITUDE];
            if (!(fabs(value) <= FLT_MAX))
                return error_at(error, row_where(path, table, row),
                                "sample %" PRId64 " of %s is %g, which is not a finite float32",
                                k + 1, name, value);
            file->samples[row] = (float)value;
            is_silent = is_silent && file->samples[row] == 0;
        }
        if (is_silent)
            return error_at(error, ((Where){path, 0, 0}), "every sample of %s is zero", name);
    }
    double first = table->values[AMPLITUDE];
    if (table->lines && !table->has[TIME] && first > 8 && first == (double)table->row_count - 1) {
        error_at(error, row_where(path, table, 0),
                 "%.0f could be a sample, or the count of those under it", first);
        return error_hint(error, "put # before a count; if it is a sample, add a 0 at the end");
    }
    return STATUS_OK;
}

Status wavelet_file_read(const WaveletSpec *spec, WaveletFile *file, Error *error) {
    Table table = {0};
    *file = (WaveletFile){.count = 1};
    TableRequest request = {WAVELET_COLUMNS, COLUMNS, "sample", MAX_WAVELET_SAMPLES, NULL, NULL};
    Status status = npy_is_meant(spec->path, spec->array)
                        ? read_npy(spec, &table, file, error)
                        : table_read(spec->path, &request, &table, &file->notes, error);
    if (status != STATUS_OK)
        table_locate_error(error, spec->path, spec->where);
    if (status == STATUS_OK)
        status = take_samples(spec->path, &table, file, error);
    if (status == STATUS_OK)
        status = take_times(spec, &table, file, error);
    table_destroy(&table);
    if (status == STATUS_OK &&
        !(file->interval_s >= SHORTEST_INTERVAL_S && file->interval_s <= LONGEST_INTERVAL_S))
        return error_at(error, spec->where,
                        "the samples of %s are %g s apart; %g to %g s is allowed", spec->path,
                        file->interval_s, SHORTEST_INTERVAL_S, LONGEST_INTERVAL_S);
    return status;
}

void wavelet_file_destroy(WaveletFile *file) {
    free(file->samples);
    notes_destroy(&file->notes);
}
