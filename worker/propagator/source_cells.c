#include "worker/propagator/source_cells.h"

#include "proto/ring.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TRACE_ROWS = 256 };

typedef struct {
    int32_t at[AXES];
    SourceTerm term;
} Contribution;

Box source_cells_box(const Taps *taps, int64_t count) {
    Box all = {{0}, {0}};
    for (int64_t i = 0; i < count; i++) {
        Box box = all;
        for (int axis = 0; axis < AXES; axis++)
            box =
                box_with(box, axis, taps[i].first[axis], taps[i].first[axis] + taps[i].count[axis]);
        all = box_join(all, box);
    }
    return all;
}

/* By cell, then by source: the order in which sources that share a cell are added. */
static int compare_contributions(const void *left, const void *right) {
    const Contribution *a = left, *b = right;
    for (int axis = 0; axis < AXES; axis++)
        if (a->at[axis] != b->at[axis])
            return a->at[axis] - b->at[axis];
    return a->term.source - b->term.source;
}

static Contribution *spread_source(const Job *job, const ModelWindow *model, int32_t source,
                                   Box held, Contribution *next) {
    const Taps *taps = &job->sources[source];
    Box box = box_intersect(source_cells_box(taps, 1), held);
    for (int64_t x = box.lo[AXIS_X]; x < box.hi[AXIS_X]; x++)
        for (int64_t y = box.lo[AXIS_Y]; y < box.hi[AXIS_Y]; y++)
            for (int64_t z = box.lo[AXIS_Z]; z < box.hi[AXIS_Z]; z++, next++) {
                *next = (Contribution){{(int32_t)x, (int32_t)y, (int32_t)z}, {source, 0}};
                double weight = model_window_source_scale(model, job->head.source_mode, next->at);
                for (int axis = 0; axis < AXES; axis++)
                    weight *= taps->weight[axis][next->at[axis] - taps->first[axis]];
                next->term.weight = (float)weight;
            }
    return next;
}

/* Returns the number of distinct cells. */
static int64_t group_by_cell(Contribution *all, int64_t count, SourceCell *cells,
                             SourceTerm *terms) {
    qsort(all, (size_t)count, sizeof *all, compare_contributions);
    int64_t cell_count = 0;
    for (int64_t i = 0; i < count; i++) {
        const int32_t *at = all[i].at;
        if (i == 0 || memcmp(at, all[i - 1].at, sizeof all[i].at) != 0)
            cells[cell_count++] = (SourceCell){{at[AXIS_X], at[AXIS_Y], at[AXIS_Z]}, (int32_t)i, 0};
        cells[cell_count - 1].term_count++;
        terms[i] = all[i].term;
    }
    return cell_count;
}

static int64_t count_terms(const Job *job, Box held) {
    int64_t count = 0;
    for (int64_t i = 0; i < job->head.source_count; i++)
        count += box_cells(box_intersect(source_cells_box(&job->sources[i], 1), held));
    return count;
}

Status source_cells_make(const Job *job, const ModelWindow *model, Box held, Sources *sources,
                         Error *error) {
    const JobHead *head = &job->head;
    int64_t count = count_terms(job, held);
    Contribution *all = calloc((size_t)count + 1, sizeof *all), *next = all;
    SourceCell *cells = calloc((size_t)count + 1, sizeof *cells);
    SourceTerm *terms = calloc((size_t)count + 1, sizeof *terms);
    *sources =
        (Sources){.mode = head->source_mode,
                  .cells = cells,
                  .terms = terms,
                  .wavelets = job->wavelets,
                  .samples = head->steps + 1,
                  .box = box_intersect(source_cells_box(job->sources, head->source_count), held)};
    bool fits = all && cells && terms && count <= INT32_MAX;
    for (int32_t source = 0; fits && source < head->source_count; source++)
        next = spread_source(job, model, source, held, next);
    if (fits)
        sources->cell_count = group_by_cell(all, count, cells, terms);
    free(all);
    return fits ? STATUS_OK : error_set(error, STATUS_WORKER, "no host memory for the sources");
}

void source_cells_free(Sources *sources) {
    free((void *)sources->cells);
    free((void *)sources->terms);
}

Status source_cells_load(const Job *job, const ModelWindow *model, Wavefield *wave, Error *error) {
    const JobHead *head = &job->head;
    Box held = wave->slab->held;
    if (!box_contains(held, source_cells_box(job->receivers, head->receiver_count)))
        return error_set(error, STATUS_WORKER, "a receiver reaches past this worker's halo");
    /* As many rows as fill one record, and at least those of one pass. */
    int64_t rows = clamp_i64(RECORD_FLOATS / max_i64(head->receiver_count, 1), 2, MAX_TRACE_ROWS);
    Receivers receivers = {head->receiver_count, job->receivers, NULL, rows};
    Sources sources;
    Status status = source_cells_make(job, model, held, &sources, error);
    if (status == STATUS_OK)
        status = wavefield_set_points(wave, &sources, count_terms(job, held), head->source_count,
                                      &receivers, error);
    source_cells_free(&sources);
    return status;
}
