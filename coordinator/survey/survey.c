#include "coordinator/survey/survey.h"

#include <inttypes.h>

enum { MAX_SOURCE_POSITIONS = 20000000 };

Status survey_load_wavelet(const Settings *settings, Survey *survey, Error *error) {
    survey->array = settings->array;
    survey->array_count = settings->array_count;
    survey->source_mode = settings->source_mode;
    return wavelet_create(&settings->wavelet, &survey->wavelet, error);
}

static Status check_array(const Settings *settings, const Survey *survey, Error *error) {
    int dimensions = survey->dimensions;
    for (int64_t i = 0; i < settings->array_count; i++) {
        const ArrayElement *element = &settings->array[i];
        if (element->offset_m.count == 0 || element->offset_m.count == dimensions)
            continue;
        error_write(error, STATUS_INPUT, element->where,
                    "this offset has %d coordinates, but the grid is %dD", element->offset_m.count,
                    dimensions);
        return error_hint(error, "write it as %s", dimensions == 2 ? "[x, z]" : "[x, y, z]");
    }
    if (survey_source_count(survey) * survey->shots.count <= MAX_SOURCE_POSITIONS)
        return STATUS_OK;
    error_write(error, STATUS_INPUT, settings_where(settings, "source.array"),
                "%" PRId64 " shots of %" PRId64 " sources each pass the limit of %d sources a job",
                survey->shots.count, survey_source_count(survey), MAX_SOURCE_POSITIONS);
    return error_hint(error, "split the shots among several run files");
}

Status survey_load_points(const Settings *settings, int dimensions, Survey *survey, Error *error) {
    survey->dimensions = dimensions;
    TRY(points_create(&settings->shots, dimensions, "shot", MAX_SHOTS, &survey->shots, error));
    TRY(points_create(&settings->receivers, dimensions, "receiver", MAX_RECEIVERS,
                      &survey->receivers, error));
    TRY(points_create(&settings->streamer, dimensions, "moving receiver",
                      MAX_RECEIVERS - survey->receivers.count, &survey->streamer, error));
    if (survey->shots.count == 0)
        return error_at(error, settings_where(settings, "shots"), "the list of shots is empty");
    return check_array(settings, survey, error);
}

void survey_destroy(Survey *survey) {
    points_destroy(&survey->streamer);
    points_destroy(&survey->receivers);
    points_destroy(&survey->shots);
    wavelet_destroy(&survey->wavelet);
}

void survey_place_source(const Survey *survey, const double shot_m[AXES], int64_t source,
                         double position_m[AXES]) {
    for (int axis = 0; axis < AXES; axis++) {
        position_m[axis] = shot_m[axis];
        if (survey->array_count > 0 && (axis != AXIS_Y || survey->dimensions == 3))
            position_m[axis] += survey->array[source].offset_m.value[axis];
    }
}

void survey_place_moving_receiver(const Survey *survey, const double shot_m[AXES], int64_t receiver,
                                  double position_m[AXES]) {
    const double *offset_m = survey->streamer.points[receiver].position_m;
    position_m[AXIS_X] = shot_m[AXIS_X] + offset_m[AXIS_X];
    position_m[AXIS_Y] = shot_m[AXIS_Y] + offset_m[AXIS_Y];
    position_m[AXIS_Z] = offset_m[AXIS_Z];
}
