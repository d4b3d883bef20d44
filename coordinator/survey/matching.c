#include "coordinator/survey/matching.h"

#include "coordinator/log/wording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const double MOST_TOLERANCE_M = 1;
/* Points are sorted along this direction, which no regular layout lies across. */
static const double SORTING[AXES] = {1, 0.6180339887, 0.4142135624};

typedef struct {
    double key, position_m[AXES];
    int64_t index;
} SortedPoint;

typedef struct {
    SortedPoint *points;
    int64_t count;
} PointIndex;

typedef struct {
    const Geometry *recorded;
    const Survey *survey;
    const Grid *grid;
    Matching *matching;
    double tolerance_m, furthest_m;
    PointIndex shots, receivers;
    uint32_t *shot_claims; /* nonzero for a shot that has traces */
    int64_t matched, unmatched;
    Error first_unmatched;
} Matcher;

static SortedPoint sorted_point(const double position_m[AXES], int64_t index) {
    SortedPoint point = {.index = index};
    for (int axis = 0; axis < AXES; axis++) {
        point.position_m[axis] = position_m[axis];
        point.key += SORTING[axis] * position_m[axis];
    }
    return point;
}

static int compare_points(const void *first, const void *second) {
    const SortedPoint *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->index > b->index) - (a->index < b->index);
}

static void index_receivers(Matcher *matcher, int64_t id) {
    PointIndex *index = &matcher->receivers;
    if (index->count > 0 && survey_shares_receivers(matcher->survey))
        return;
    index->count = survey_receiver_count(matcher->survey, id);
    for (int64_t i = 0; i < index->count; i++) {
        Receiver receiver = survey_receiver(matcher->survey, id, i);
        index->points[i] = sorted_point(receiver.position_m, i);
    }
    qsort(index->points, (size_t)index->count, sizeof *index->points, compare_points);
}

/* Along the axis where it is greatest. */
static double distance_m(const double a_m[AXES], const double b_m[AXES]) {
    return fmax(fmax(fabs(a_m[0] - b_m[0]), fabs(a_m[1] - b_m[1])), fabs(a_m[2] - b_m[2]));
}

/* The nearest point within `reach_m` that `claims`, unless it is NULL, has as 0. Or else NULL. */
static const SortedPoint *find_nearest(const PointIndex *index, const double position_m[AXES],
                                       double reach_m, const uint32_t *claims) {
    double key = sorted_point(position_m, 0).key;
    double key_reach = reach_m * (SORTING[0] + SORTING[1] + SORTING[2]), best_m = INFINITY;
    int64_t low = 0, high = index->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (index->points[middle].key < key - key_reach)
            low = middle + 1;
        else
            high = middle;
    }
    const SortedPoint *best = NULL;
    for (int64_t i = low; i < index->count && index->points[i].key <= key + key_reach; i++) {
        const SortedPoint *point = &index->points[i];
        double away_m = distance_m(point->position_m, position_m);
        if (away_m <= reach_m && away_m < best_m && !(claims && claims[point->index])) {
            best = point;
            best_m = away_m;
        }
    }
    return best;
}

/* `index` has the run's shots, or the receivers of its shot `id`. */
static void describe_unmatched(Matcher *matcher, const PointIndex *index, int64_t id, int64_t place,
                               const double position_m[AXES]) {
    Error *error = &matcher->first_unmatched;
    const GeometryFile *file = geometry_file_at(matcher->recorded, place);
    const char *end = id ? "receiver" : "source";
    char owner[48] = "shot of the run";
    if (id)
        snprintf(owner, sizeof owner, "receiver of shot %" PRId64, id);
    error_at(error, matcher->recorded->spec->where,
             "trace %" PRId64 " of %s has its %s at %s, and so matches no %s",
             place - file->places_before, file->path, end,
             grid_exact_text(matcher->grid, position_m).text, owner);
    const SortedPoint *nearest = find_nearest(index, position_m, INFINITY, NULL);
    char depth[96] = "";
    if (nearest) {
        const double *near_m = nearest->position_m;
        bool is_taken = distance_m(near_m, position_m) <= matcher->tolerance_m;
        error_detail(error,
                     is_taken ? "the nearest, at %s, has an earlier trace"
                              : "the nearest is at %s, and they may differ by %g m",
                     grid_exact_text(matcher->grid, near_m).text, matcher->tolerance_m);
        if (!is_taken && distance_m(near_m, (double[]){position_m[AXIS_X], position_m[AXIS_Y],
                                                       near_m[AXIS_Z]}) <= matcher->tolerance_m)
            snprintf(depth, sizeof depth,
                     "if the file's depths are wrong, set observed.%s_depth: %.9g\n  or ", end,
                     near_m[AXIS_Z]);
    }
    error_hint(error,
               "%scorrect the run's positions, or remove them all to take the file's\n"
               "  to use only the traces that match, set observed.outside: dead",
               depth);
}

static void match_shot(Matcher *matcher, int64_t recorded_id) {
    const GeometryShot *shot = &matcher->recorded->shots[recorded_id - 1];
    const GeometryTrace *traces = geometry_traces(matcher->recorded, recorded_id);
    /* A second record at one position may hold another cable of the same shot. */
    const SortedPoint *source =
        find_nearest(&matcher->shots, shot->source_m, matcher->tolerance_m, matcher->shot_claims);
    const SortedPoint *any =
        find_nearest(&matcher->shots, shot->source_m, matcher->tolerance_m, NULL);
    source = source ? source : any;
    uint32_t *places = NULL;
    if (source) {
        matcher->shot_claims[source->index] = 1;
        places = matcher->matching->places + matcher->matching->firsts[source->index];
        index_receivers(matcher, source->index + 1);
    }
    for (const GeometryTrace *trace = traces; trace < traces + shot->count; trace++) {
        if (trace->is_dead)
            continue;
        const SortedPoint *receiver = source ? find_nearest(&matcher->receivers, trace->receiver_m,
                                                            matcher->tolerance_m, places)
                                             : NULL;
        if (receiver) {
            places[receiver->index] = trace->place;
            matcher->matched++;
            matcher->furthest_m =
                fmax(matcher->furthest_m, fmax(distance_m(receiver->position_m, trace->receiver_m),
                                               distance_m(source->position_m, shot->source_m)));
        } else if (matcher->unmatched++ == 0) {
            describe_unmatched(matcher, source ? &matcher->receivers : &matcher->shots,
                               source ? source->index + 1 : 0, trace->place,
                               source ? trace->receiver_m : shot->source_m);
        }
    }
}

static Status judge(const Matcher *matcher, ModelNotes *notes, Error *error) {
    const Geometry *recorded = matcher->recorded;
    if (matcher->unmatched > 0 &&
        (recorded->spec->outside != OUTSIDE_DEAD || matcher->matched == 0)) {
        *error = matcher->first_unmatched;
        size_t used = strlen(error->detail);
        snprintf(error->detail + used, sizeof error->detail - used,
                 "%s%" PRId64 " of the %" PRId64 " live traces match none", used ? "\n  " : "",
                 matcher->unmatched, matcher->unmatched + matcher->matched);
        if (matcher->matched == 0)
            error->hint[strrchr(error->hint, '\n') - error->hint] = '\0';
        return STATUS_INPUT;
    }
    int64_t shots = matcher->survey->shots.count, bare_shots = 0, first_bare = 0;
    for (int64_t id = shots; id >= 1; id--)
        if (!matcher->shot_claims[id - 1]) {
            bare_shots++;
            first_bare = id;
        }
    notes_tell(notes, NULL, "%s matched to receivers by position, within %.3g m",
               wording_count(matcher->matched, "trace").text,
               round(matcher->furthest_m * 1e6) / 1e6);
    if (matcher->unmatched > 0)
        notes_tell(notes, NULL, "%s left out, for want of a receiver",
                   wording_count(matcher->unmatched, "trace").text);
    if (matcher->matched < matcher->matching->firsts[shots])
        notes_tell(
            notes, NULL, "%s dead, for want of a live trace",
            wording_count(matcher->matching->firsts[shots] - matcher->matched, "receiver").text);
    if (bare_shots > 0)
        notes_warn(
            notes, NULL,
            "%s has no trace for %s of the run, first for shot %" PRId64 " at %s\n"
            "  hint: such shots add nothing; --shots leaves them out",
            recorded->spec->files.items[0].path, wording_count(bare_shots, "shot").text, first_bare,
            grid_exact_text(matcher->grid, survey_shot_position(matcher->survey, first_bare)).text);
    return STATUS_OK;
}

static Status match_all(Matcher *matcher, ModelNotes *notes, Error *error) {
    Matching *matching = matcher->matching;
    PointIndex *shots = &matcher->shots;
    if (!matching->firsts || !shots->points || !matcher->receivers.points || !matcher->shot_claims)
        return error_no_memory(error, "matching the observed traces");
    for (int64_t i = 0; i < shots->count; i++) {
        matching->firsts[i + 1] =
            matching->firsts[i] + survey_receiver_count(matcher->survey, i + 1);
        shots->points[i] = sorted_point(survey_shot_position(matcher->survey, i + 1), i);
    }
    matching->places = calloc((size_t)matching->firsts[shots->count] + 1, sizeof(uint32_t));
    if (!matching->places)
        return error_no_memory(error, "matching the observed traces");
    qsort(shots->points, (size_t)shots->count, sizeof *shots->points, compare_points);
    for (int64_t id = 1; id <= matcher->recorded->shot_count; id++)
        match_shot(matcher, id);
    return judge(matcher, notes, error);
}

Status matching_create(const Geometry *recorded, const Survey *survey, const Grid *grid,
                       Matching *matching, ModelNotes *notes, Error *error) {
    size_t shots = (size_t)survey->shots.count;
    *matching = (Matching){.firsts = calloc(shots + 1, sizeof *matching->firsts)};
    Matcher matcher = {
        .recorded = recorded,
        .survey = survey,
        .grid = grid,
        .matching = matching,
        .tolerance_m = MOST_TOLERANCE_M,
        .shots = {calloc(shots, sizeof(SortedPoint)), survey->shots.count},
        .receivers = {calloc((size_t)survey_most_receivers(survey) + 1, sizeof(SortedPoint)), 0},
        .shot_claims = calloc(shots, sizeof *matcher.shot_claims)};
    for (int axis = 0; axis < AXES; axis++)
        matcher.tolerance_m = fmin(matcher.tolerance_m, grid->spacing_m[axis] / 4);
    Status status = match_all(&matcher, notes, error);
    free(matcher.shots.points);
    free(matcher.receivers.points);
    free(matcher.shot_claims);
    return status;
}

void matching_destroy(Matching *matching) {
    free(matching->firsts);
    free(matching->places);
    *matching = (Matching){0};
}
