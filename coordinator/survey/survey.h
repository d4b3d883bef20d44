/* Where each shot's sources and receivers stand, and what the sources emit. A survey knows no grid:
 * positions are as users write them, with y = 0 in 2D. Shots are numbered from 1. */
#ifndef ISOFD_COORDINATOR_SURVEY_SURVEY_H
#define ISOFD_COORDINATOR_SURVEY_SURVEY_H

#include "coordinator/survey/point_list.h"
#include "coordinator/survey/wavelet.h"

enum {
    MAX_SHOTS = 1000000,
    MAX_RECEIVERS = 10000000 /* of one shot, fixed and moving together */
};

/* It owns its lists and its wavelet, which may come from a run file or from arrays. */
typedef struct {
    int dimensions;
    PointList shots;
    PointList receivers;       /* the fixed ones, whose traces come first */
    PointList streamer;        /* the moving ones: x and y from the shot, z as depth */
    const ArrayElement *array; /* borrowed; with none, one source stands at the shot's position */
    int64_t array_count;
    SourceMode source_mode;
    Wavelet wavelet;
} Survey;

/* These fill a zeroed survey from a run file. They are apart so that a bad wavelet is refused
 * before the model, which gives the dimensions, is read. */
MUST_CHECK Status survey_load_wavelet(const Settings *settings, Survey *survey, Error *error);
MUST_CHECK Status survey_load_points(const Settings *settings, int dimensions, Survey *survey,
                                     Error *error);
void survey_destroy(Survey *survey);

static inline const double *survey_shot_position(const Survey *survey, int64_t id) {
    return survey->shots.points[id - 1].position_m;
}

/* Of each shot. */
static inline int64_t survey_source_count(const Survey *survey) {
    return max_i64(survey->array_count, 1);
}

static inline int64_t survey_receiver_count(const Survey *survey) {
    return survey->receivers.count + survey->streamer.count;
}

/* The position of one of the sources, or one of the moving receivers, of the shot at `shot_m`. */
void survey_place_source(const Survey *survey, const double shot_m[AXES], int64_t source,
                         double position_m[AXES]);
void survey_place_moving_receiver(const Survey *survey, const double shot_m[AXES], int64_t receiver,
                                  double position_m[AXES]);

#endif
