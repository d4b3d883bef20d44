#include "coordinator/store/totals.h"

#include "coordinator/store/stored.h"

#include <math.h>
#include <stdlib.h>

Totals totals_create(void) {
    return (Totals){.loops = json_array(), .launches = json_object()};
}

void totals_destroy(Totals *totals) {
    json_decref(totals->loops);
    json_decref(totals->launches);
}

static json_t *launch_entry(Totals *totals, const char *launch) {
    if (!json_object_get(totals->launches, launch))
        json_object_set_new(totals->launches, launch, json_pack("{s{}}", "workers"));
    return json_object_get(totals->launches, launch);
}

/* A worker's entry has the `worker` as it is reported, and when the try that described it began. */
static json_t *worker_entry(json_t *launch, const json_t *worker) {
    json_t *workers = json_object_get(launch, "workers");
    char key[48];
    snprintf(key, sizeof key, "%lld/%lld", (long long)stored_get_integer(worker, "coordinator"),
             (long long)stored_get_integer(worker, "rank"));
    if (!json_object_get(workers, key))
        json_object_set_new(workers, key,
                            json_pack("{s{} s{sf sf sf sf}}", "worker", "seconds", "compute", 0.0,
                                      "halo", 0.0, "barrier", 0.0, "output", 0.0));
    return json_object_get(workers, key);
}

/* Whether a try is the latest that `entry` has seen; it then remembers it. */
static bool note_if_latest(json_t *entry, double started) {
    if (started < stored_get_number(entry, "started"))
        return false;
    json_object_set_new(entry, "started", json_real(started));
    return true;
}

static void add_work(json_t *launch, json_t *worker, double started) {
    json_t *entry = worker_entry(launch, worker), *total;
    const char *kind;
    if (note_if_latest(entry, started))
        json_object_set_new(entry, "worker", json_copy(worker));
    json_object_foreach (json_object_get(entry, "seconds"), kind, total) {
        double seconds = stored_get_number(json_object_get(worker, "seconds"), kind);
        json_real_set(total, json_real_value(total) + seconds);
    }
}

double totals_add_record(Totals *totals, const json_t *record) {
    double total_s = 0;
    size_t index, member;
    json_t *attempt, *worker;
    json_array_foreach (json_object_get(record, "tries"), index, attempt) {
        json_t *launch = launch_entry(totals, stored_get_text(record, "launch"));
        double started = stored_get_number(attempt, "loop_started");
        double seconds = fmax(stored_get_number(attempt, "loop_seconds"), 0);
        json_array_append_new(totals->loops, json_pack("[ff]", started, seconds));
        totals->cells_updated += stored_get_number(attempt, "cells_updated");
        total_s += seconds;
        if (note_if_latest(launch, started)) {
            json_object_set(launch, "backend", json_object_get(record, "backend"));
            json_object_set(launch, "kernel", json_object_get(attempt, "kernel"));
        }
        json_array_foreach (json_object_get(attempt, "workers"), member, worker) {
            if (json_is_object(worker))
                add_work(launch, worker, started);
        }
    }
    return total_s;
}

void totals_add_worker(Totals *totals, const char *launch, json_t *worker) {
    json_t *entry = worker_entry(launch_entry(totals, launch), worker);
    json_object_update(json_object_get(entry, "worker"), worker);
}

/* The items of `list` in order, in memory that the caller frees; NULL if there is none. */
static json_t **sorted_items(const json_t *list, int (*compare)(const void *, const void *)) {
    size_t count = json_array_size(list);
    json_t **items = calloc(count + 1, sizeof(json_t *));
    if (!items)
        return NULL;
    for (size_t i = 0; i < count; i++)
        items[i] = json_array_get(list, i);
    qsort(items, count, sizeof(json_t *), compare);
    return items;
}

static double number_at(const json_t *pair, size_t index) {
    return json_real_value(json_array_get(pair, index));
}

static int compare_loops(const void *a, const void *b) {
    double left = number_at(*(json_t *const *)a, 0), right = number_at(*(json_t *const *)b, 0);
    return (left > right) - (left < right);
}

double totals_loop_seconds(const Totals *totals) {
    json_t **loops = sorted_items(totals->loops, compare_loops);
    if (!loops)
        return NAN;
    double total_s = 0, covered_until = -INFINITY;
    for (json_t **loop = loops; *loop; loop++) {
        double started = number_at(*loop, 0), seconds = number_at(*loop, 1);
        total_s += seconds - fmin(fmax(covered_until - started, 0), seconds);
        covered_until = fmax(covered_until, started + seconds);
    }
    free(loops);
    return total_s;
}

json_t *totals_find_launch(const Totals *totals, const char *launch) {
    json_t *found = json_object_get(totals->launches, launch), *entry;
    const char *name;
    if (found)
        return found;
    json_object_foreach (totals->launches, name, entry) {
        if (!found || stored_get_number(entry, "started") > stored_get_number(found, "started"))
            found = entry;
    }
    return found;
}

static int compare_workers(const void *a, const void *b) {
    static const char *const keys[] = {"coordinator", "rank"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        int64_t left = stored_get_integer(*(json_t *const *)a, keys[i]);
        int64_t right = stored_get_integer(*(json_t *const *)b, keys[i]);
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

json_t *totals_workers(const json_t *launch) {
    json_t *unsorted = json_array(), *workers = json_array(), *entry;
    const char *key;
    json_object_foreach (json_object_get(launch, "workers"), key, entry) {
        json_t *worker = json_object_get(entry, "worker");
        json_object_set(worker, "seconds", json_object_get(entry, "seconds"));
        json_array_append(unsorted, worker);
    }
    json_t **items = sorted_items(unsorted, compare_workers);
    for (json_t **item = items; item && *item; item++)
        json_array_append(workers, *item);
    free(items);
    json_decref(unsorted);
    return workers;
}
