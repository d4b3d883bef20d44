#include "coordinator/survey/source_array.h"

#include "coordinator/formats/npy.h"
#include "coordinator/log/wording.h"
#include "coordinator/survey/point_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { MAX_ELEMENTS = 1000000 };
enum { DELAY = AXES, AMPLITUDE, COLUMNS };

static const TableColumn FIRING_COLUMNS[COLUMNS - AXES] = {
    {"delay", "delay delays", MEASURE_TIME, .need = COLUMN_IF_NAMED},
    {"amplitude", "amplitude amplitudes amp weight scale", MEASURE_ANY, .need = COLUMN_IF_NAMED},
};

static Status check_offset(const ArrayElement *item, int dimensions, Error *error) {
    if (item->offset_m.count == 0 || item->offset_m.count == dimensions)
        return STATUS_OK;
    error_at(error, item->where, "this offset has %d coordinates, but the grid is %dD",
             item->offset_m.count, dimensions);
    return error_hint(error, "write it as %s", dimensions == 2 ? "[x, z]" : "[x, y, z]");
}

static Status take_firing(const ArrayElement *item, const Table *table, SourceElement *elements,
                          Error *error) {
    for (int64_t row = 0; row < table->row_count; row++) {
        const double *cells = &table->values[row * COLUMNS];
        if (cells[DELAY] < 0)
            return error_at(error, ((Where){item->points.path, table->lines[row], 0}),
                            "the delay is %g s, but it must be 0 or more", cells[DELAY]);
        elements[row].delay_s += cells[DELAY];
        elements[row].amplitude *= table->has[AMPLITUDE] ? cells[AMPLITUDE] : 1;
    }
    return STATUS_OK;
}

/* A table's delays add to the item's, and its amplitudes multiply. */
static Status read_firing(const ArrayElement *item, int dimensions, SourceElement *elements,
                          Error *error) {
    const PointsItem *points = &item->points;
    if (points->kind != POINTS_FILE || npy_is_meant(points->path, points->array))
        return STATUS_OK;
    Table table;
    TRY(points_read_more(points, dimensions, FIRING_COLUMNS, COLUMNS - AXES, &table, error));
    Status status = take_firing(item, &table, elements, error);
    table_destroy(&table);
    return status;
}

static Status add_elements(const ArrayElement *item, const PointList *points,
                           const Wavelets *wavelets, SourceArray *array, Error *error) {
    if (wavelets->count > 1 && wavelets->count != points->count) {
        error_at(error, item->wavelet.where, "%s holds %" PRId64 " wavelets for %s",
                 item->wavelet.path, wavelets->count, wording_count(points->count, "source").text);
        return error_hint(error,
                          "give one wavelet for all of this item's sources, or one for each");
    }
    SourceElement *elements =
        reallocarray(array->elements, (size_t)(array->count + points->count), sizeof *elements);
    if (!elements)
        return error_no_memory(error, "the source array");
    array->elements = elements;
    for (int64_t i = 0; i < points->count; i++) {
        SourceElement *element = &elements[array->count++];
        *element = (SourceElement){.delay_s = item->delay_s, .amplitude = item->amplitude};
        memcpy(element->offset_m, points->points[i].position_m, sizeof element->offset_m);
        if (wavelets->count > 0)
            element->wavelet = &wavelets->items[i % wavelets->count];
    }
    return STATUS_OK;
}

static Status add_item(const ArrayElement *item, int dimensions, Wavelets *wavelets,
                       SourceArray *array, Error *error) {
    TRY(check_offset(item, dimensions, error));
    if (item->has_wavelet)
        TRY(wavelets_create(&item->wavelet, wavelets, error));
    PointsItem offsets = item->points;
    PointsSpec spec = {&offsets, 1};
    PointList points;
    int64_t first = array->count;
    TRY(points_create(&spec, dimensions, "source", MAX_ELEMENTS - first, &points, error));
    Status status = add_elements(item, &points, wavelets, array, error);
    points_destroy(&points);
    TRY(status);
    return read_firing(item, dimensions, array->elements + first, error);
}

Status source_array_create(const Settings *settings, int dimensions, SourceArray *array,
                           Error *error) {
    *array = (SourceArray){.wavelets = calloc((size_t)settings->array_count + 1, sizeof(Wavelets))};
    if (!array->wavelets)
        return error_no_memory(error, "the source array");
    array->item_count = settings->array_count;
    for (int64_t i = 0; i < settings->array_count; i++)
        TRY(add_item(&settings->array[i], dimensions, &array->wavelets[i], array, error));
    return STATUS_OK;
}

void source_array_destroy(SourceArray *array) {
    for (int64_t i = 0; i < array->item_count; i++)
        wavelets_destroy(&array->wavelets[i]);
    free(array->wavelets);
    free(array->elements);
    *array = (SourceArray){0};
}

uint64_t source_array_hash_wavelets(const SourceArray *array) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < array->count; i++) {
        if (!array->elements[i].wavelet)
            continue;
        const uint64_t values[] = {(uint64_t)i, wavelets_hash(array->elements[i].wavelet)};
        hash = XXH3_64bits_withSeed(values, sizeof values, hash);
    }
    return hash;
}
