#include "tests/unit/geometry/made_up.h"

#include <stdlib.h>

static Settings *settings;
static Solver planned;

static void forget(void) {
    solver_destroy(&planned);
    settings_destroy(settings);
    settings = NULL;
}

static Status make_plan(int dimensions, const char *keys, Error *error) {
    static bool has_started;
    if (!has_started) {
        cr_assert_not_null(freopen(scratch_path("warnings.txt"), "w", stderr));
        atexit(forget);
    }
    has_started = true;
    forget();
    scratch_write("run.yaml", "grid: {shape: %s, spacing: 10}\ntime: {duration: 0.3}\n%s\n%s%s",
                  dimensions == 2 ? "[101, 21]" : "[101, 101, 21]", keys,
                  strstr(keys, "model:") ? "" : "model: {velocity: 2000}\n",
                  strstr(keys, "source:") ? "" : "source: {wavelet: {frequency: 10}}\n");
    TRY(settings_load(scratch_path("run.yaml"), NULL, 0, &settings, error));
    return solver_create(settings, NULL, NULL, &planned, error);
}

const Solver *plan_with(int dimensions, const char *keys) {
    Error error;
    if (make_plan(dimensions, keys, &error) != STATUS_OK)
        cr_assert_fail("%s", whole_message(&error));
    return &planned;
}

const char *refusal_with(int dimensions, const char *keys) {
    Error error;
    cr_assert_eq(make_plan(dimensions, keys, &error), STATUS_INPUT, "%s", keys);
    return whole_message(&error);
}

const char *warnings_so_far(void) {
    fflush(stderr);
    return scratch_read("warnings.txt", NULL);
}

static const char *spell_position(const double position_m[AXES]) {
    return scratch_format("at %.7g %.7g %.7g", position_m[0], position_m[1], position_m[2]);
}

const char *spell_out(const Solver *solver) {
    const Survey *survey = &solver->survey;
    const char *text = "";
    for (int64_t id = 1; id <= survey->shots.count; id++) {
        text = scratch_format("%s%s%d %s:", text, id > 1 ? " | " : "", survey_record(survey, id),
                              spell_position(survey_shot_position(survey, id)));
        for (int64_t i = 0; i < survey_receiver_count(survey, id); i++) {
            Receiver receiver = survey_receiver(survey, id, i);
            text = scratch_format("%s%s %d %s", text, i > 0 ? "," : "", receiver.channel,
                                  receiver.is_dead ? "dead" : spell_position(receiver.position_m));
        }
    }
    return text;
}
