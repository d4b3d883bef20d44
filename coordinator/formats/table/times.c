#include "coordinator/formats/table/times.h"

#include <math.h>

double times_at(const Table *table, int64_t row) {
    return table->values[row * 2];
}

double times_rounding_s(const Table *table, double interval_s) {
    double quantum_s = pow(10, floor(log10(0.501 * interval_s)));
    for (int64_t row = 0; row < table->row_count; row++)
        if (!(fabs(remainder(times_at(table, row), quantum_s)) < 1e-3 * quantum_s))
            return 0;
    return quantum_s;
}

/* By least squares, which averages the rounding out. */
static double fit_interval_s(const Table *table) {
    double moment = 0, weight = 0;
    for (int64_t row = 0; row < table->row_count; row++) {
        double arm = (double)row - (double)(table->row_count - 1) / 2;
        moment += arm * times_at(table, row);
        weight += arm * arm;
    }
    return moment / weight;
}

/* Times are often printed with few digits, so each may be a little off the even spacing. Where
 * they are far off, the first and the last no longer give the interval. */
Status times_check_even(const char *path, const Table *table, double *interval_s, Error *error) {
    int64_t worst = 1;
    double drift_s = 0, slip_s = 0;
    for (int64_t row = 1; row < table->row_count; row++) {
        double off_s = fabs(times_at(table, row) - times_at(table, 0) - (double)row * *interval_s);
        double step_s = fabs(times_at(table, row) - times_at(table, row - 1) - *interval_s);
        drift_s = off_s <= drift_s || isnan(drift_s) ? drift_s : off_s;
        worst = step_s > slip_s ? row : worst;
        slip_s = fmax(slip_s, step_s);
    }
    if (*interval_s > 0 && drift_s <= 0.15 * *interval_s)
        return STATUS_OK;
    if (*interval_s > 0 && fmax(drift_s, slip_s) <= 1.001 * times_rounding_s(table, *interval_s)) {
        *interval_s = fit_interval_s(table);
        return STATUS_OK;
    }
    error_at(error, ((Where){path, table->lines ? table->lines[worst] : 0, 0}),
             "the wavelet's times do not rise evenly: %.9g s follows %.9g s",
             times_at(table, worst), times_at(table, worst - 1));
    return error_hint(error, "give each sample a row, with the time first and at equal steps");
}
