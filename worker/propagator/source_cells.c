#include "worker/propagator/source_cells.h"

#include "proto/ring.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TRACE_ROWS = 256 };

Box source_cells_box(const Taps *taps, int64_t count) {
    Box all = {{0}, {0}};
    for (int64_t i = 0; i < count; i++) {
        if (taps_are_dead(&taps[i]))
            continue;
        Box box = all;
        for (int axis = 0; axis < AXES; axis++)
            box =
                box_with(box, axis, taps[i].first[axis], taps[i].first[axis] + taps[i].count[axis]);
        all = box_join(all, box);
    }
    return all;
}

/* The sources that reach one plane along x. Its terms and cells start at these places. */
typedef struct {
    Box box;
    int64_t first_source, source_count, first_term, term_count, first_cell, cell_count;
} SourcePlane;

typedef struct {
    const Job *job;
    const ModelWindow *model;
    Box box;
    SourcePlane *planes;
    int32_t *sources; /* by plane, and in their order within one */
    SourceCell *cells;
    SourceTerm *terms;
} SourceSorting;

static Box reach_of(const SourceSorting *work, int64_t source, Box within) {
    return box_intersect(source_cells_box(&work->job->sources[source], 1), within);
}

/* Returns where a plane after the last would start. */
static SourcePlane count_planes(const SourceSorting *work) {
    for (int64_t source = 0; source < work->job->head.source_count; source++) {
        Box box = reach_of(work, source, work->box);
        for (int64_t x = box.lo[AXIS_X]; !box_is_empty(box) && x < box.hi[AXIS_X]; x++) {
            SourcePlane *plane = &work->planes[x - work->box.lo[AXIS_X]];
            Box part = box_with(box, AXIS_X, x, x + 1);
            plane->box = box_join(plane->box, part);
            plane->source_count++;
            plane->term_count += box_cells(part);
        }
    }
    SourcePlane next = {0};
    for (int64_t i = 0; i < box_length(work->box, AXIS_X); i++) {
        SourcePlane *plane = &work->planes[i];
        plane->first_source = next.first_source;
        plane->first_term = next.first_term;
        plane->first_cell = next.first_cell;
        next.first_source += plane->source_count;
        next.first_term += plane->term_count;
        next.first_cell += min_i64(plane->term_count, box_cells(plane->box));
        plane->source_count = 0;
    }
    return next;
}

static void list_sources(const SourceSorting *work) {
    for (int32_t source = 0; source < work->job->head.source_count; source++) {
        Box box = reach_of(work, source, work->box);
        for (int64_t x = box.lo[AXIS_X]; !box_is_empty(box) && x < box.hi[AXIS_X]; x++) {
            SourcePlane *plane = &work->planes[x - work->box.lo[AXIS_X]];
            work->sources[plane->first_source + plane->source_count++] = source;
        }
    }
}

typedef struct {
    int32_t next; /* first its count of terms, and then the place of its next one */
    double scale;
} CellTally;

/* Counts the terms of each of a plane's cells, or with `places` writes them. */
static void visit_terms(const SourceSorting *work, const SourcePlane *plane, CellTally *tallies,
                        bool places) {
    const int64_t *corner = plane->box.lo;
    for (int64_t i = 0; i < plane->source_count; i++) {
        int32_t source = work->sources[plane->first_source + i];
        const Taps *taps = &work->job->sources[source];
        Box box = reach_of(work, source, plane->box);
        for (int64_t y = box.lo[AXIS_Y]; y < box.hi[AXIS_Y]; y++)
            for (int64_t z = box.lo[AXIS_Z]; z < box.hi[AXIS_Z]; z++) {
                CellTally *tally = &tallies[(y - corner[AXIS_Y]) * box_length(plane->box, AXIS_Z) +
                                            z - corner[AXIS_Z]];
                int32_t place = tally->next++;
                if (places)
                    work->terms[place] = (SourceTerm){
                        source, (float)(tally->scale *
                                        taps->weight[AXIS_X][corner[AXIS_X] - taps->first[AXIS_X]] *
                                        taps->weight[AXIS_Y][y - taps->first[AXIS_Y]] *
                                        taps->weight[AXIS_Z][z - taps->first[AXIS_Z]])};
            }
    }
}

/* A counting sort, which keeps the sources that share a cell in their order. */
static bool spread_plane(const SourceSorting *work, SourcePlane *plane) {
    int64_t area = box_cells(plane->box), depth = box_length(plane->box, AXIS_Z);
    CellTally *tallies = calloc((size_t)area + 1, sizeof *tallies);
    if (!tallies)
        return false;
    visit_terms(work, plane, tallies, false);
    const int64_t *corner = plane->box.lo;
    int32_t next = (int32_t)plane->first_term;
    for (int64_t i = 0; i < area; i++) {
        if (tallies[i].next == 0)
            continue;
        SourceCell *cell = &work->cells[plane->first_cell + plane->cell_count++];
        *cell = (SourceCell){{(int32_t)corner[AXIS_X], (int32_t)(corner[AXIS_Y] + i / depth),
                              (int32_t)(corner[AXIS_Z] + i % depth)},
                             next,
                             tallies[i].next};
        tallies[i] =
            (CellTally){next, model_window_source_scale(work->model, &work->job->head, cell->at)};
        next += cell->term_count;
    }
    visit_terms(work, plane, tallies, true);
    free(tallies);
    return true;
}

static bool spread(SourceSorting *work, int threads, Sources *sources) {
    enum { FEW_TERMS = 1 << 17 };
    SourcePlane end = count_planes(work);
    work->sources = malloc((size_t)(end.first_source + 1) * sizeof *work->sources);
    sources->cells = work->cells = malloc((size_t)(end.first_cell + 1) * sizeof *work->cells);
    sources->terms = work->terms = malloc((size_t)(end.first_term + 1) * sizeof *work->terms);
    bool fits = work->sources && work->cells && work->terms && end.first_term <= INT32_MAX;
    if (!fits)
        return false;
    list_sources(work);
    int64_t planes = box_length(work->box, AXIS_X);
#pragma omp parallel for schedule(dynamic, 4) num_threads(threads) if (end.first_term > FEW_TERMS) reduction(&& : fits)
    for (int64_t i = 0; i < planes; i++)
        fits = spread_plane(work, &work->planes[i]) && fits;
    for (const SourcePlane *plane = work->planes; plane < work->planes + planes; plane++) {
        memmove(work->cells + sources->cell_count, work->cells + plane->first_cell,
                (size_t)plane->cell_count * sizeof *work->cells);
        sources->cell_count += plane->cell_count;
    }
    return fits;
}

Status source_cells_make(const Job *job, const ModelWindow *model, Box held, int threads,
                         Sources *sources, Error *error) {
    const JobHead *head = &job->head;
    Box box = box_intersect(source_cells_box(job->sources, head->source_count), held);
    *sources = (Sources){.mode = head->source_mode,
                         .wavelets = job->wavelets,
                         .samples = head->steps + 1,
                         .box = box,
                         .columns = job->wavelet_columns};
    SourceSorting work = {job, model, box,
                          .planes =
                              calloc((size_t)box_length(box, AXIS_X) + 1, sizeof(SourcePlane))};
    bool fits = work.planes && spread(&work, threads, sources);
    free(work.planes);
    free(work.sources);
    return fits ? STATUS_OK : error_set(error, STATUS_WORKER, "no host memory for the sources");
}

void source_cells_free(Sources *sources) {
    free((void *)sources->cells);
    free((void *)sources->terms);
}

Status source_cells_load(const Job *job, const ModelWindow *model, int threads, float *samples,
                         Wavefield *wave, Error *error) {
    const JobHead *head = &job->head;
    Box held = wave->slab->held;
    if (!box_contains(held, source_cells_box(job->receivers, head->receiver_count)))
        return error_set(error, STATUS_WORKER, "a receiver reaches past this worker's halo");
    /* As many rows as fill one record, and at least those of one pass. */
    int64_t rows = clamp_i64(RECORD_FLOATS / max_i64(head->receiver_count, 1), 2, MAX_TRACE_ROWS);
    Receivers receivers = {head->receiver_count, job->receivers, NULL, samples ? 0 : rows};
    Sources sources;
    Status status = source_cells_make(job, model, held, threads, &sources, error);
    if (status == STATUS_OK) {
        const SourceCell *last = sources.cell_count ? &sources.cells[sources.cell_count - 1] : NULL;
        status =
            wavefield_set_points(wave, &sources, last ? last->first_term + last->term_count : 0,
                                 head->source_count, &receivers, error);
    }
    source_cells_free(&sources);
    if (samples) {
        wave->points.receivers.block = samples;
        wave->points.receivers.rows = head->steps + 1;
    }
    return status;
}
