/* The times of evenly spaced samples, in the first of a table's two columns. */
#ifndef ISOFD_COORDINATOR_FORMATS_TABLE_TIMES_H
#define ISOFD_COORDINATOR_FORMATS_TABLE_TIMES_H

#include "coordinator/formats/table/table.h"

double times_at(const Table *table, int64_t row);

/* The power of ten to which they were printed, where that is under half their interval; else 0. */
double times_rounding_s(const Table *table, double interval_s);

/* Refuses times that stray from `*interval_s`, which it may refine. */
MUST_CHECK Status times_check_even(const char *path, const Table *table, double *interval_s,
                                   Error *error);

#endif
