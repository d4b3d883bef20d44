#include "coordinator/survey/survey.h"

#include "coordinator/log/wording.h"
#include "coordinator/survey/spreads.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum { MAX_SOURCE_POSITIONS = 20000000 };

Status survey_load_wavelet(const Settings *settings, Survey *survey, Error *error) {
    survey->array = settings->array;
    survey->array_count = settings->array_count;
    survey->source_mode = settings->source_mode;
    TRY(wavelets_create(&settings->wavelet, &survey->wavelets, error));
    for (int64_t i = 0; i < survey->wavelets.count; i++)
        if (i == 0 || survey->wavelets.items[i].highest_hz > survey->wavelet.highest_hz)
            survey->wavelet = survey->wavelets.items[i];
    return STATUS_OK;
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

static Status check_wavelet_count(const WaveletSpec *spec, const Survey *survey, Error *error) {
    if (survey_shares_wavelets(survey) || survey->wavelets.count == survey->shots.count)
        return STATUS_OK;
    error_at(error, spec->where, "%s holds %" PRId64 " wavelets, but the job has %s", spec->path,
             survey->wavelets.count, wording_count(survey->shots.count, "shot").text);
    return error_hint(error, "give one wavelet for all shots, or one for each, in their order");
}

static Status load_lists(const Settings *settings, Survey *survey, Error *error) {
    int dimensions = survey->dimensions;
    TRY(points_create(&settings->shots, dimensions, "shot", MAX_SHOTS, &survey->shots, error));
    if (survey->shots.count == 0)
        return error_at(error, settings_where(settings, "shots"), "the list of shots is empty");
    TRY(spreads_read(&settings->receivers, &survey->shots, dimensions, &survey->geometry, error));
    if (survey_has_geometry(survey))
        return STATUS_OK;
    return points_create(&settings->receivers, dimensions, "receiver", MAX_RECEIVERS,
                         &survey->receivers, error);
}

Status survey_load_points(const Settings *settings, int dimensions, Survey *survey, Error *error) {
    survey->dimensions = dimensions;
    TRY(load_lists(settings, survey, error));
    TRY(points_create(&settings->streamer, dimensions, "moving receiver",
                      MAX_RECEIVERS - survey_most_receivers(survey), &survey->streamer, error));
    TRY(check_wavelet_count(&settings->wavelet, survey, error));
    return check_array(settings, survey, error);
}

void survey_destroy(Survey *survey) {
    points_destroy(&survey->streamer);
    geometry_destroy(&survey->geometry);
    points_destroy(&survey->receivers);
    points_destroy(&survey->shots);
    wavelets_destroy(&survey->wavelets);
}

int32_t survey_record(const Survey *survey, int64_t id) {
    int32_t record = survey_has_geometry(survey) ? survey->geometry.shots[id - 1].record : 0;
    return record ? record : (int32_t)id;
}

int32_t survey_shot_point(const Survey *survey, int64_t id) {
    int32_t point = survey_has_geometry(survey) ? survey->geometry.shots[id - 1].point : 0;
    return point ? point : survey_record(survey, id);
}

void survey_place_source(const Survey *survey, int64_t id, int64_t source,
                         double position_m[AXES]) {
    const double *shot_m = survey_shot_position(survey, id);
    for (int axis = 0; axis < AXES; axis++) {
        position_m[axis] = shot_m[axis];
        if (survey->array_count > 0 && (axis != AXIS_Y || survey->dimensions == 3))
            position_m[axis] += survey->array[source].offset_m.value[axis];
    }
}

Receiver survey_receiver(const Survey *survey, int64_t id, int64_t receiver) {
    Receiver placed = {.channel = (int32_t)receiver + 1};
    int64_t standing = survey_standing_count(survey, id);
    if (receiver >= standing) {
        const double *shot_m = survey_shot_position(survey, id);
        memcpy(placed.position_m, survey->streamer.points[receiver - standing].position_m,
               sizeof placed.position_m);
        placed.position_m[AXIS_X] += shot_m[AXIS_X];
        placed.position_m[AXIS_Y] += shot_m[AXIS_Y];
    } else if (survey_has_geometry(survey)) {
        const GeometryTrace *trace = geometry_traces(&survey->geometry, id) + receiver;
        memcpy(placed.position_m, trace->receiver_m, sizeof placed.position_m);
        placed.channel = trace->channel;
        placed.is_dead = trace->is_dead;
    } else {
        memcpy(placed.position_m, survey->receivers.points[receiver].position_m,
               sizeof placed.position_m);
    }
    return placed;
}

uint64_t survey_hash_receivers(const Survey *survey, int64_t id) {
    if (!survey_has_geometry(survey))
        return 0;
    const int32_t numbers[] = {survey_record(survey, id), survey_shot_point(survey, id)};
    uint64_t hash = XXH3_64bits(numbers, sizeof numbers);
    for (int64_t i = 0; i < survey_receiver_count(survey, id); i++) {
        Receiver receiver = survey_receiver(survey, id, i);
        const double *at_m = receiver.position_m;
        const double values[] = {at_m[0], at_m[1], at_m[2], receiver.channel, receiver.is_dead};
        hash = XXH3_64bits_withSeed(values, sizeof values, hash);
    }
    return hash;
}

uint64_t survey_hash_wavelet(const Survey *survey, int64_t id) {
    if (survey_shares_wavelets(survey))
        return 0;
    const Wavelet *wavelet = survey_shot_wavelet(survey, id);
    const double values[] = {wavelet->interval_s, wavelet->delay_s + wavelet->given_first_s,
                             wavelet->amplitude};
    return XXH3_64bits_withSeed(values, sizeof values, wavelet->hash);
}
