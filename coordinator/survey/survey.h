/* Where each shot's sources and receivers stand, and what the sources emit. A survey knows no grid:
 * positions are as users write them, with y = 0 in 2D. Shots are numbered from 1. */
#ifndef ISOFD_COORDINATOR_SURVEY_SURVEY_H
#define ISOFD_COORDINATOR_SURVEY_SURVEY_H

#include "coordinator/formats/geometry/geometry.h"
#include "coordinator/survey/course.h"
#include "coordinator/survey/source_array.h"

/* The numbers that a trace has in the field. */
typedef struct {
    int32_t record, shot_point, channel;
} TraceNumbers;

/* It owns its lists and its wavelets, which may come from a run file or from arrays. A shot's
 * traces are those of `receivers` or of `geometry`, and then those of `streamer`. */
typedef struct {
    int dimensions;
    PointList shots;
    PointList receivers; /* the same in every shot */
    Geometry geometry;   /* each shot's own; or empty */
    PointList streamer;  /* the moving ones: x and y from the shot, z as depth */
    SourceArray array;
    Course *courses; /* of each shot, where the streamer and the array turn with it; else NULL */
    SourceMode source_mode;
    Wavelets wavelets; /* one, or one for each shot */
    Wavelet wavelet;   /* that which reaches highest, and so decides the sampling; borrowed */
    /* The true receivers are the shots, and the true shots their receivers. The traces of such a
     * `geometry` have their true numbers beside them. */
    bool is_reciprocal;
    TraceNumbers *true_numbers;
    /* Whether these may lie on a free surface, as what moves up and down may. */
    bool sources_suit_surface, receivers_suit_surface;
} Survey;

/* These fill a zeroed survey from a run file. They are apart so that a bad wavelet is refused
 * before the model, which gives the dimensions, is read. */
MUST_CHECK Status survey_load_wavelet(const Settings *settings, Survey *survey, Error *error);
MUST_CHECK Status survey_load_points(const Settings *settings, int dimensions, Survey *survey,
                                     Error *error);
void survey_destroy(Survey *survey);

/* Sets `wavelet` from those that some source fires. */
void survey_find_widest_wavelet(Survey *survey);

static inline const double *survey_shot_position(const Survey *survey, int64_t id) {
    return survey->shots.points[id - 1].position_m;
}

/* Of each shot. */
static inline int64_t survey_source_count(const Survey *survey) {
    return max_i64(survey->array.count, 1);
}

static inline bool survey_has_geometry(const Survey *survey) {
    return survey->geometry.shot_count > 0;
}

/* Those of shot `id` that come before the streamer's. */
static inline int64_t survey_standing_count(const Survey *survey, int64_t id) {
    return survey_has_geometry(survey) ? survey->geometry.shots[id - 1].count
                                       : survey->receivers.count;
}

static inline int64_t survey_receiver_count(const Survey *survey, int64_t id) {
    return survey_standing_count(survey, id) + survey->streamer.count;
}

/* Of any one shot. */
static inline int64_t survey_most_receivers(const Survey *survey) {
    return survey->receivers.count + survey->geometry.most_traces + survey->streamer.count;
}

/* Whether every shot has the same receivers, in the same order. */
static inline bool survey_shares_receivers(const Survey *survey) {
    return !survey_has_geometry(survey) && survey->streamer.count == 0;
}

/* Whether every shot's sources emit the same. */
static inline bool survey_shares_wavelets(const Survey *survey) {
    return survey->wavelets.count == 1;
}

static inline const Wavelet *survey_shot_wavelet(const Survey *survey, int64_t id) {
    return &survey->wavelets.items[survey_shares_wavelets(survey) ? 0 : id - 1];
}

/* What one of its sources fires. */
static inline const Wavelet *survey_source_wavelet(const Survey *survey, int64_t id,
                                                   int64_t source) {
    const Wavelet *own = survey->array.count > 0 ? survey->array.elements[source].wavelet : NULL;
    return own ? own : survey_shot_wavelet(survey, id);
}

/* The field's numbers for a shot, where there are any, and otherwise its own. */
int32_t survey_record(const Survey *survey, int64_t id);
int32_t survey_shot_point(const Survey *survey, int64_t id);

typedef struct {
    double position_m[AXES];
    int32_t channel; /* the field's number, or else its place in the shot, from 1 */
    bool is_dead;    /* so marked in the geometry; its position may then mean nothing */
} Receiver;

/* Sources and receivers count from 0. */
Receiver survey_receiver(const Survey *survey, int64_t id, int64_t receiver);
void survey_place_source(const Survey *survey, int64_t id, int64_t source, double position_m[AXES]);

TraceNumbers survey_trace_numbers(const Survey *survey, int64_t id, int64_t receiver);

/* Checksums of what shot `id` does not share with the others; 0 where there is no such thing. */
uint64_t survey_hash_receivers(const Survey *survey, int64_t id);
uint64_t survey_hash_wavelet(const Survey *survey, int64_t id);

#endif
