#include "coordinator/survey/survey.h"

#include "coordinator/log/log.h"
#include "coordinator/log/wording.h"
#include "coordinator/survey/spreads.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { MAX_SOURCE_POSITIONS = 20000000 };

static void consider_wavelet(Survey *survey, const Wavelet *wavelet) {
    if (survey->wavelet.highest_hz == 0 || wavelet->highest_hz > survey->wavelet.highest_hz)
        survey->wavelet = *wavelet;
}

void survey_find_widest_wavelet(Survey *survey) {
    bool fires_shots_own = survey->array.count == 0;
    survey->wavelet = (Wavelet){0};
    for (int64_t i = 0; i < survey->array.count; i++)
        fires_shots_own |= !survey->array.elements[i].wavelet;
    for (int64_t i = 0; fires_shots_own && i < survey->wavelets.count; i++)
        consider_wavelet(survey, &survey->wavelets.items[i]);
    for (int64_t i = 0; i < survey->array.count; i++)
        if (survey->array.elements[i].wavelet)
            consider_wavelet(survey, survey->array.elements[i].wavelet);
}

Status survey_load_wavelet(const Settings *settings, Survey *survey, Error *error) {
    survey->source_mode = settings->source_mode;
    TRY(wavelets_create(&settings->wavelet, &survey->wavelets, error));
    survey_find_widest_wavelet(survey);
    return STATUS_OK;
}

static Status load_array(const Settings *settings, Survey *survey, Error *error) {
    TRY(source_array_create(settings, survey->dimensions, &survey->array, error));
    survey_find_widest_wavelet(survey);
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

static Status load_geometry(const GeometrySpec *spec, Survey *survey, Error *error) {
    const Geometry *geometry = &survey->geometry;
    TRY(geometry_read(spec, survey->dimensions, &survey->geometry, error));
    notes_log_warnings(&geometry->notes);
    Point *points = calloc((size_t)geometry->shot_count, sizeof *points);
    if (!points)
        return error_no_memory(error, "the shots");
    survey->shots = (PointList){points, geometry->shot_count, &spec->files, "shot"};
    for (int64_t i = 0; i < geometry->shot_count; i++) {
        const GeometryShot *shot = &geometry->shots[i];
        memcpy(points[i].position_m, shot->source_m, sizeof shot->source_m);
        points[i].item = (int32_t)min_i64(geometry_file_at(geometry, shot->place) - geometry->files,
                                          spec->files.count - 1);
        points[i].place = geometry_where(geometry, shot->place).line;
    }
    return STATUS_OK;
}

static Status load_lists(const Settings *settings, Survey *survey, Error *error) {
    int dimensions = survey->dimensions;
    TRY(points_create(&settings->shots, dimensions, "shot", MAX_SHOTS, &survey->shots, error));
    if (survey->shots.count == 0)
        return error_at(error, settings_where(settings, "shots"), "the list of shots is empty");
    TRY(spreads_read(&settings->receivers, &survey->shots, dimensions, &survey->geometry, error));
    if (survey_has_geometry(survey))
        return STATUS_OK;
    TRY(points_create(&settings->receivers, dimensions, "receiver", MAX_RECEIVERS,
                      &survey->receivers, error));
    TRY(spreads_from_column(&survey->receivers, &survey->shots, dimensions, &survey->geometry,
                            error));
    if (survey_has_geometry(survey))
        points_destroy(&survey->receivers);
    return STATUS_OK;
}

Status survey_load_points(const Settings *settings, int dimensions, Survey *survey, Error *error) {
    survey->dimensions = dimensions;
    const GeometrySpec *spec =
        settings_observed_gives_points(settings) ? &settings->observed : &settings->geometry;
    TRY(spec->files.count > 0 ? load_geometry(spec, survey, error)
                              : load_lists(settings, survey, error));
    TRY(points_create(&settings->streamer, dimensions, "moving receiver",
                      MAX_RECEIVERS - survey_most_receivers(survey), &survey->streamer, error));
    TRY(spreads_from_column(&survey->streamer, &survey->shots, dimensions, NULL, error));
    if (settings->heading == HEADING_FOLLOWED)
        TRY(courses_create(&survey->shots, &survey->courses, error));
    TRY(check_wavelet_count(&settings->wavelet, survey, error));
    survey->sources_suit_surface = settings->source_type == COMPONENT_VZ;
    survey->receivers_suit_surface = settings->components & 1U << COMPONENT_VZ;
    return load_array(settings, survey, error);
}

void survey_destroy(Survey *survey) {
    free(survey->courses);
    source_array_destroy(&survey->array);
    free(survey->true_numbers);
    points_destroy(&survey->streamer);
    geometry_destroy(&survey->geometry);
    points_destroy(&survey->receivers);
    points_destroy(&survey->shots);
    wavelets_destroy(&survey->wavelets);
}

int32_t survey_record(const Survey *survey, int64_t id) {
    return survey->geometry.has_records ? survey->geometry.shots[id - 1].record : (int32_t)id;
}

int32_t survey_shot_point(const Survey *survey, int64_t id) {
    return survey->geometry.has_points ? survey->geometry.shots[id - 1].point
                                       : survey_record(survey, id);
}

/* Turns an offset with the shot's course, if it has one, and adds the shot's x and y. */
static void tow(const Survey *survey, int64_t id, const double offset_m[AXES],
                double position_m[AXES]) {
    const double *shot_m = survey_shot_position(survey, id);
    if (survey->courses)
        course_turn(survey->courses[id - 1], offset_m, position_m);
    else
        memcpy(position_m, offset_m, sizeof(double[AXES]));
    position_m[AXIS_X] += shot_m[AXIS_X];
    position_m[AXIS_Y] += shot_m[AXIS_Y];
}

void survey_place_source(const Survey *survey, int64_t id, int64_t source,
                         double position_m[AXES]) {
    const double *shot_m = survey_shot_position(survey, id);
    if (survey->array.count == 0) {
        memcpy(position_m, shot_m, sizeof(double[AXES]));
        return;
    }
    tow(survey, id, survey->array.elements[source].offset_m, position_m);
    position_m[AXIS_Z] += shot_m[AXIS_Z];
}

Receiver survey_receiver(const Survey *survey, int64_t id, int64_t receiver) {
    Receiver placed = {.channel = (int32_t)receiver + 1};
    int64_t standing = survey_standing_count(survey, id);
    if (receiver >= standing) {
        tow(survey, id, survey->streamer.points[receiver - standing].position_m, placed.position_m);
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

TraceNumbers survey_trace_numbers(const Survey *survey, int64_t id, int64_t receiver) {
    if (survey->true_numbers)
        return survey->true_numbers[survey->geometry.shots[id - 1].first + receiver];
    int32_t channel = survey_receiver(survey, id, receiver).channel;
    if (survey->is_reciprocal)
        return (TraceNumbers){channel, channel, (int32_t)id};
    return (TraceNumbers){survey_record(survey, id), survey_shot_point(survey, id), channel};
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
    return survey_shares_wavelets(survey) ? 0 : wavelets_hash(survey_shot_wavelet(survey, id));
}
