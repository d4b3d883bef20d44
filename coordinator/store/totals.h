/* Sums over the tries of many shots: time, cells, and what each worker did. */
#ifndef ISOFD_COORDINATOR_STORE_TOTALS_H
#define ISOFD_COORDINATOR_STORE_TOTALS_H

#include <jansson.h>
#include <stdint.h>

typedef struct {
    json_t *loops; /* [start, seconds] of every try */
    /* By launch, an object with its `workers` by coordinator and rank, and the `started`, `backend`
     * and `kernel` of its latest try. */
    json_t *launches;
    double cells_updated;
} Totals;

Totals totals_create(void);
void totals_destroy(Totals *totals);

/* Adds the tries of a record, which may be malformed in any way, and gives their seconds. */
double totals_add_record(Totals *totals, const json_t *record);

/* Lists a worker as it last was, with the time that the records give it. Call it after them. */
void totals_add_worker(Totals *totals, const char *launch, json_t *worker);

/* The time during which any of the loops ran. */
double totals_loop_seconds(const Totals *totals);

/* The entry in `launches` of that launch or, if it has none, of the latest; NULL if there is none.
 */
json_t *totals_find_launch(const Totals *totals, const char *launch);

/* A new list of such an entry's workers, by coordinator and rank. */
json_t *totals_workers(const json_t *launch);

#endif
