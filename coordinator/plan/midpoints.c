#include "coordinator/plan/midpoints.h"

#include <math.h>

static void locate_midpoint(const Grid *grid, const double a_m[AXES], const double b_m[AXES],
                            double at_m[2]) {
    double middle_m[AXES], node[AXES];
    for (int axis = 0; axis < AXES; axis++)
        middle_m[axis] = (a_m[axis] + b_m[axis]) / 2;
    grid_locate(grid, middle_m, node);
    for (int axis = 0; axis < 2; axis++)
        at_m[axis] = grid->origin_m[axis] + node[axis] * grid->spacing_m[axis];
}

static double distance_across_m(const double a_m[AXES], const double b_m[AXES]) {
    return hypot(a_m[AXIS_X] - b_m[AXIS_X], a_m[AXIS_Y] - b_m[AXIS_Y]);
}

/* A dead trace that has a position counts, so that a merged file that is read back, with the
 * receivers that left the grid, gets the same bins. */
static bool has_position(Receiver receiver) {
    return !receiver.is_dead || receiver.position_m[AXIS_X] != 0 ||
           receiver.position_m[AXIS_Y] != 0;
}

/* Half the spacing of the first receivers that stand apart; without any, of the shots or nodes. */
static double default_spacing_m(const Grid *grid, const Survey *survey) {
    double apart_m = 0;
    for (int64_t i = 1; apart_m == 0 && i < survey_receiver_count(survey, 1); i++) {
        Receiver one = survey_receiver(survey, 1, i - 1), next = survey_receiver(survey, 1, i);
        if (has_position(one) && has_position(next))
            apart_m = distance_across_m(one.position_m, next.position_m);
    }
    for (int64_t id = 2; apart_m == 0 && id <= survey->shots.count; id++)
        apart_m = distance_across_m(survey_shot_position(survey, id - 1),
                                    survey_shot_position(survey, id));
    return (apart_m > 0 ? apart_m : grid->spacing_m[AXIS_X]) / 2;
}

/* A midpoint on the edge between two bins falls in the later one, however it was rounded. */
static double bin_of(const MidpointBins *bins, int axis, double at_m) {
    return floor((at_m - bins->first_m[axis]) / bins->spacing_m + 0.5 + 1e-6);
}

Status midpoints_plan(const Settings *settings, const Grid *grid, const Survey *survey,
                      MidpointBins *bins, Error *error) {
    *bins = (MidpointBins){0};
    if (!settings->merge_name &&
        !(settings->cdp_spacing_m > 0 && settings->trace_formats & TRACES_SEGY))
        return STATUS_OK;
    double least_m[2] = {INFINITY, INFINITY}, most_m[2] = {-INFINITY, -INFINITY}, at_m[2];
    for (int64_t id = 1; id <= survey->shots.count; id++)
        for (int64_t i = 0; i < survey_receiver_count(survey, id); i++) {
            Receiver receiver = survey_receiver(survey, id, i);
            locate_midpoint(grid, survey_shot_position(survey, id), receiver.position_m, at_m);
            for (int axis = 0; axis < 2 && has_position(receiver); axis++) {
                least_m[axis] = fmin(least_m[axis], at_m[axis]);
                most_m[axis] = fmax(most_m[axis], at_m[axis]);
            }
        }
    if (least_m[0] > most_m[0])
        return STATUS_OK;
    *bins =
        (MidpointBins){.spacing_m = settings->cdp_spacing_m > 0 ? settings->cdp_spacing_m
                                                                : default_spacing_m(grid, survey),
                       .first_m = {least_m[0], least_m[1]}};
    double along_x = bin_of(bins, 0, most_m[0]) + 1, along_y = bin_of(bins, 1, most_m[1]) + 1;
    if (along_x * along_y > INT32_MAX) {
        error_at(error, settings_where(settings, "output.traces.cdp_spacing"),
                 "bins of %g m make %.3g CDPs, more than SEG-Y can number", bins->spacing_m,
                 along_x * along_y);
        return error_hint(error, "set output.traces.cdp_spacing to more, in metres");
    }
    bins->count[0] = (int64_t)along_x;
    bins->count[1] = (int64_t)along_y;
    return STATUS_OK;
}

MidpointBin midpoints_bin(const MidpointBins *bins, const Grid *grid, const double a_m[AXES],
                          const double b_m[AXES]) {
    MidpointBin bin = {0};
    if (bins->spacing_m == 0)
        return bin;
    double at_m[2];
    locate_midpoint(grid, a_m, b_m, at_m);
    for (int axis = 0; axis < 2; axis++) {
        double index = bin_of(bins, axis, at_m[axis]);
        if (!(index >= 0 && index < (double)bins->count[axis]))
            return (MidpointBin){0};
        bin.along[axis] = (int32_t)index + 1;
    }
    bin.cdp = (int32_t)((bin.along[1] - 1) * bins->count[0] + bin.along[0]);
    return bin;
}
