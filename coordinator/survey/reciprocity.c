#include "coordinator/survey/reciprocity.h"

#include "coordinator/log/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *find_obstacle(const Settings *settings, const Survey *survey) {
    if (survey->streamer.count > 0)
        return "a streamer";
    if (survey->array.count > 0)
        return "source.array";
    if (!survey_shares_wavelets(survey))
        return "a wavelet for each shot";
    if (settings->source_type != COMPONENT_P)
        return "a force as source.type";
    if (settings->source_mode == SOURCE_SET)
        return "source.mode set";
    if (survey->geometry.spec && survey->geometry.spec->outside == OUTSIDE_DEAD)
        return survey->geometry.spec->is_observed ? "observed.outside dead"
                                                  : "geometry.outside dead";
    if (settings->slice_count > 0)
        return "output.slices";
    if (settings->volume_count > 0)
        return "output.volumes";
    return survey_most_receivers(survey) == 0 ? "no receivers" : NULL;
}

/* A live trace of the geometry, and the first one that has its receiver. */
typedef struct {
    const GeometryTrace *trace, *first;
    int64_t shot;
} NodeTrace;

static int compare_addresses(const GeometryTrace *left, const GeometryTrace *right) {
    return (left > right) - (left < right);
}

static int compare_places(const NodeTrace *left, const NodeTrace *right) {
    for (int axis = 0; axis < AXES; axis++)
        if (left->trace->receiver_m[axis] != right->trace->receiver_m[axis])
            return left->trace->receiver_m[axis] < right->trace->receiver_m[axis] ? -1 : 1;
    return 0;
}

static int by_place(const void *a, const void *b) {
    const NodeTrace *left = a, *right = b;
    int order = compare_places(left, right);
    return order ? order : compare_addresses(left->trace, right->trace);
}

static int by_node(const void *a, const void *b) {
    const NodeTrace *left = a, *right = b;
    int order = compare_addresses(left->first, right->first);
    return order ? order : compare_addresses(left->trace, right->trace);
}

/* Fills `sorted` node by node, and counts in `nodes` its traces and the nodes. */
static void sort_by_node(const Geometry *given, NodeTrace *sorted, Geometry *nodes) {
    int64_t count = 0;
    for (int64_t id = 1; id <= given->shot_count; id++)
        for (int64_t i = 0; i < given->shots[id - 1].count; i++)
            if (!geometry_traces(given, id)[i].is_dead)
                sorted[count++] = (NodeTrace){.trace = geometry_traces(given, id) + i, .shot = id};
    qsort(sorted, (size_t)count, sizeof *sorted, by_place);
    for (int64_t i = 0; i < count; i++) {
        bool is_new = i == 0 || compare_places(&sorted[i], &sorted[i - 1]) != 0;
        sorted[i].first = is_new ? sorted[i].trace : sorted[i - 1].first;
        nodes->shot_count += is_new;
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_node);
    nodes->trace_count = count;
}

static void fill_nodes(Survey *survey, const NodeTrace *sorted, Geometry *nodes, Point *points) {
    for (int64_t i = 0, node = -1; i < nodes->trace_count; i++) {
        const GeometryTrace *trace = sorted[i].trace;
        int64_t id = sorted[i].shot;
        if (trace == sorted[i].first) {
            nodes->shots[++node] = (GeometryShot){.place = trace->place, .first = i};
            points[node] = survey->shots.points[id - 1];
            memcpy(nodes->shots[node].source_m, trace->receiver_m, sizeof trace->receiver_m);
            memcpy(points[node].position_m, trace->receiver_m, sizeof trace->receiver_m);
        }
        survey->true_numbers[i] = (TraceNumbers){survey_record(survey, id),
                                                 survey_shot_point(survey, id), trace->channel};
        nodes->traces[i] = *trace;
        nodes->traces[i].channel = survey_record(survey, id);
        memcpy(nodes->traces[i].receiver_m, survey_shot_position(survey, id), sizeof(double[AXES]));
        nodes->most_traces = max_i64(nodes->most_traces, ++nodes->shots[node].count);
    }
}

static Status swap_geometry(Survey *survey, Error *error) {
    Geometry *given = &survey->geometry, nodes = {0};
    NodeTrace *sorted = malloc((size_t)given->trace_count * sizeof *sorted);
    if (!sorted)
        return error_no_memory(error, "the nodes");
    sort_by_node(given, sorted, &nodes);
    nodes.shots = calloc((size_t)nodes.shot_count + 1, sizeof *nodes.shots);
    nodes.traces = calloc((size_t)nodes.trace_count + 1, sizeof *nodes.traces);
    survey->true_numbers = calloc((size_t)nodes.trace_count + 1, sizeof *survey->true_numbers);
    Point *points = calloc((size_t)nodes.shot_count + 1, sizeof *points);
    bool has_memory = nodes.shots && nodes.traces && survey->true_numbers && points;
    if (has_memory)
        fill_nodes(survey, sorted, &nodes, points);
    if (nodes.trace_count < given->trace_count)
        log_notice("reciprocity leaves out the geometry's %" PRId64 " dead traces",
                   given->trace_count - nodes.trace_count);
    free(sorted);
    free(given->shots);
    free(given->traces);
    free(survey->shots.points);
    given->shots = nodes.shots;
    given->traces = nodes.traces;
    given->trace_count = nodes.trace_count;
    given->dead_count = 0;
    given->has_records = given->has_points = false;
    given->most_traces = nodes.most_traces;
    survey->shots.points = points;
    survey->shots.noun = "node";
    survey->shots.count = given->shot_count = nodes.shot_count;
    return has_memory ? STATUS_OK : error_no_memory(error, "the nodes");
}

Status reciprocity_swap(const Settings *settings, Survey *survey, Error *error) {
    Where where = settings_where(settings, "reciprocity");
    const char *obstacle = find_obstacle(settings, survey);
    if (obstacle) {
        error_at(error, where, "reciprocity does not work with %s", obstacle);
        return error_hint(error, "remove reciprocity, to run the shots themselves");
    }
    int64_t shots = survey->shots.count;
    if (survey_has_geometry(survey)) {
        TRY(swap_geometry(survey, error));
    } else {
        PointList nodes = survey->receivers;
        survey->receivers = survey->shots;
        survey->shots = nodes;
    }
    free(survey->courses);
    survey->courses = NULL;
    survey->is_reciprocal = true;
    survey->sources_suit_surface = survey->receivers_suit_surface;
    survey->receivers_suit_surface = false;
    int64_t nodes = survey->shots.count;
    if (nodes < 1 || nodes > MAX_SHOTS)
        return error_at(error, where,
                        "reciprocity needs 1 to %d receivers, and the job has %" PRId64, MAX_SHOTS,
                        nodes);
    int64_t runs = nodes * __builtin_popcount(settings->components);
    if (runs > shots)
        log_notice("reciprocity takes %" PRId64 " runs, one for each receiver and component, where "
                   "the shots themselves would take %" PRId64,
                   runs, shots);
    return STATUS_OK;
}
