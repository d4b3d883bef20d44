#include "coordinator/formats/geometry/builder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A shot may have two slots, so this keeps the hash tables half empty. */
enum { SLOTS_A_SHOT = 4 };

void geometry_builder_destroy(GeometryBuilder *builder) {
    free(builder->shot_of_trace);
    free(builder->by_source);
    free(builder->by_number);
}

static Status refuse_size(Error *error) {
    error_set(error, STATUS_INPUT, "the geometry has more than %d traces or lines, the limit",
              MAX_GEOMETRY_TRACES);
    return error_hint(error, "share the files among several runs");
}

Status geometry_builder_reserve(GeometryBuilder *builder, int64_t more, Error *error) {
    Geometry *geometry = builder->geometry;
    int64_t total = geometry->trace_count + more;
    if (total <= builder->trace_capacity)
        return STATUS_OK;
    if (total > MAX_GEOMETRY_TRACES)
        return refuse_size(error);
    int64_t capacity = clamp_i64(builder->trace_capacity * 3 / 2, total, MAX_GEOMETRY_TRACES);
    GeometryTrace *traces = reallocarray(geometry->traces, (size_t)capacity, sizeof *traces);
    geometry->traces = traces ? traces : geometry->traces;
    int32_t *shots = reallocarray(builder->shot_of_trace, (size_t)capacity, sizeof *shots);
    builder->shot_of_trace = shots ? shots : builder->shot_of_trace;
    if (!traces || !shots)
        return error_no_memory(error, "the geometry's traces");
    builder->trace_capacity = capacity;
    return STATUS_OK;
}

Status geometry_builder_pass_file(GeometryBuilder *builder, GeometryFile *file, int64_t places,
                                  Error *error) {
    file->places_before = builder->places;
    builder->places += places;
    return builder->places <= MAX_GEOMETRY_TRACES ? STATUS_OK : refuse_size(error);
}

static bool is_at(const GeometryShot *shot, const double position_m[AXES]) {
    return shot->source_m[AXIS_X] == position_m[AXIS_X] &&
           shot->source_m[AXIS_Y] == position_m[AXIS_Y] &&
           shot->source_m[AXIS_Z] == position_m[AXIS_Z];
}

/* The slot that holds such a shot, or else the empty one where it belongs. */
static int32_t *find_slot(const GeometryBuilder *builder, const GeometryShot *shot,
                          bool by_source) {
    /* Adding 0 gives minus zero the bits of zero. */
    const double key[] = {shot->number + 0.0, shot->source_m[AXIS_X] + 0.0,
                          shot->source_m[AXIS_Y] + 0.0, shot->source_m[AXIS_Z] + 0.0};
    int32_t *slots = by_source ? builder->by_source : builder->by_number;
    for (uint64_t i = XXH3_64bits(key, by_source ? sizeof key : sizeof *key);; i++) {
        int32_t *slot = &slots[i % (uint64_t)(SLOTS_A_SHOT * builder->shot_capacity)];
        if (*slot == 0)
            return slot;
        const GeometryShot *other = &builder->geometry->shots[*slot - 1];
        if (other->number == shot->number && (!by_source || is_at(other, shot->source_m)))
            return slot;
    }
}

static Status make_room_for_shot(GeometryBuilder *builder, Error *error) {
    Geometry *geometry = builder->geometry;
    if (geometry->shots && geometry->shot_count < builder->shot_capacity)
        return STATUS_OK;
    size_t capacity = (size_t)max_i64(2 * builder->shot_capacity, 64);
    GeometryShot *shots = reallocarray(geometry->shots, capacity, sizeof *shots);
    geometry->shots = shots ? shots : geometry->shots;
    free(builder->by_source);
    free(builder->by_number);
    builder->by_source = calloc(SLOTS_A_SHOT * capacity, sizeof *builder->by_source);
    builder->by_number = calloc(SLOTS_A_SHOT * capacity, sizeof *builder->by_number);
    if (!shots || !builder->by_source || !builder->by_number)
        return error_no_memory(error, "the geometry's shots");
    builder->shot_capacity = (int64_t)capacity;
    /* Backwards, so that a number leads to the first shot that has it. */
    for (int64_t i = geometry->shot_count; i-- > 0;) {
        *find_slot(builder, &shots[i], true) = (int32_t)i + 1;
        *find_slot(builder, &shots[i], false) = (int32_t)i + 1;
    }
    return STATUS_OK;
}

static Status append_shot(GeometryBuilder *builder, const GeometryShot *shot, Error *error) {
    Geometry *geometry = builder->geometry;
    if (geometry->shot_count == MAX_SHOTS) {
        error_set(error, STATUS_INPUT, "the geometry has more than %d shots, which is the limit",
                  MAX_SHOTS);
        return error_hint(error, "see that a shot's traces agree on its number and position");
    }
    geometry->shots[geometry->shot_count++] = *shot;
    builder->last = (int32_t)geometry->shot_count;
    return STATUS_OK;
}

/* Dead traces often have a record number and no positions. */
static bool lacks_source(const GeometryShot *shot, bool is_dead) {
    return is_dead && shot->number != 0 && shot->source_m[AXIS_X] == 0 &&
           shot->source_m[AXIS_Y] == 0;
}

/* Sets builder->last. Until the builder finishes, a shot's `first` counts its live traces. */
static Status find_shot(GeometryBuilder *builder, const GeometryShot *shot, bool is_dead,
                        Error *error) {
    TRY(make_room_for_shot(builder, error));
    int32_t *by_source = find_slot(builder, shot, true);
    builder->last = *by_source;
    if (builder->last)
        return STATUS_OK;
    int32_t *by_number = find_slot(builder, shot, false);
    GeometryShot *namesake = *by_number ? &builder->geometry->shots[*by_number - 1] : NULL;
    builder->last = *by_number;
    if (namesake && lacks_source(shot, is_dead))
        return STATUS_OK;
    if (namesake && lacks_source(namesake, namesake->first == 0)) {
        int64_t count = namesake->count;
        *namesake = *shot;
        namesake->count = count;
    } else {
        TRY(append_shot(builder, shot, error));
        if (*by_number == 0) {
            *by_number = builder->last;
        } else if (builder->namesake == 0) {
            builder->namesake = builder->last;
            builder->earlier_namesake = *by_number;
        }
    }
    *by_source = builder->last;
    return STATUS_OK;
}

Status geometry_builder_add(GeometryBuilder *builder, const GeometryShot *shot, GeometryTrace trace,
                            Error *error) {
    Geometry *geometry = builder->geometry;
    TRY(geometry_builder_reserve(builder, 1, error));
    if (builder->last == 0 || geometry->shots[builder->last - 1].number != shot->number ||
        !is_at(&geometry->shots[builder->last - 1], shot->source_m))
        TRY(find_shot(builder, shot, trace.is_dead, error));
    GeometryShot *found = &geometry->shots[builder->last - 1];
    if (found->first == 0)
        found->delay_s = shot->delay_s;
    found->first += !trace.is_dead;
    found->count++;
    geometry->dead_count += trace.is_dead;
    builder->shot_of_trace[geometry->trace_count] = builder->last - 1;
    geometry->traces[geometry->trace_count++] = trace;
    return STATUS_OK;
}

/* In place, by following each cycle of the permutation. */
static void sort_traces(GeometryBuilder *builder) {
    Geometry *geometry = builder->geometry;
    int32_t *target = builder->shot_of_trace;
    for (int64_t i = 0; i < geometry->trace_count; i++) {
        GeometryShot *shot = &geometry->shots[target[i]];
        target[i] = (int32_t)(shot->first + shot->count++);
    }
    for (int64_t i = 0; i < geometry->trace_count; i++)
        while (target[i] != i) {
            int32_t to = target[i];
            GeometryTrace displaced = geometry->traces[to];
            geometry->traces[to] = geometry->traces[i];
            geometry->traces[i] = displaced;
            target[i] = target[to];
            target[to] = to;
        }
}

static void number_channels(GeometryTrace *traces, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (traces[i].channel != 0)
            return;
    for (int64_t i = 0; i < count; i++)
        traces[i].channel = (int32_t)i + 1;
}

Status geometry_builder_finish(GeometryBuilder *builder, Error *error) {
    Geometry *geometry = builder->geometry;
    for (int64_t i = 0, first = 0; i < geometry->shot_count; i++) {
        GeometryShot *shot = &geometry->shots[i];
        if (shot->count > MAX_RECEIVERS)
            return error_at(error, geometry_where(geometry, shot->place),
                            "shot %" PRId64 " has %" PRId64 " traces; the limit is %d", i + 1,
                            shot->count, MAX_RECEIVERS);
        geometry->most_traces = max_i64(geometry->most_traces, shot->count);
        geometry->has_records |= shot->record != 0;
        geometry->has_points |= shot->point != 0;
        shot->first = first;
        first += shot->count;
        shot->count = 0;
    }
    sort_traces(builder);
    for (int64_t i = 0; i < geometry->shot_count; i++)
        number_channels(geometry->traces + geometry->shots[i].first, geometry->shots[i].count);
    return STATUS_OK;
}
