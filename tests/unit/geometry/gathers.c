#include "coordinator/formats/geometry/description.h"
#include "coordinator/formats/geometry/gather_samples.h"
#include "tests/support/dice.h"
#include "tests/unit/geometry/made_up.h"

#include <math.h>

enum { SAMPLES = 3, TRACE_BYTES = 240 + 4 * SAMPLES, MAX_PAIRS = 12 };

/* Pairs of a byte and a value. A byte of 0 ends them. */
typedef int32_t Fields[MAX_PAIRS][2];

static void put(unsigned char *header, int byte, int size, uint32_t value, bool is_big) {
    for (int i = 0; i < size; i++)
        header[byte - 1 + (is_big ? size - 1 - i : i)] = (unsigned char)(value >> 8 * i);
}

static void put_fields(unsigned char *header, const Fields fields, bool is_big) {
    for (int i = 0; i < MAX_PAIRS && fields[i][0]; i++) {
        int byte = fields[i][0];
        bool is_short =
            byte == 29 || byte == 69 || byte == 71 || (byte >= 89 && byte < 181) || byte > 240;
        put(header, byte, is_short ? 2 : 4, (uint32_t)fields[i][1], is_big);
    }
}

/* Sample k of trace t, from 0, is 10 t + k. `common` may also set the binary header's fields. */
static void write_gathers(const char *name, const Fields common, const Fields *traces, int count) {
    bool is_segy = !strstr(name, ".su");
    int64_t start = is_segy ? 3600 : 0, size = start + (int64_t)count * TRACE_BYTES;
    unsigned char *bytes = scratch_alloc(size + 3600, 1);
    if (is_segy)
        put_fields(bytes, (Fields){{3217, 2000}, {3221, SAMPLES}, {3225, 5}}, true);
    for (int t = 0; t < count; t++) {
        unsigned char *trace = bytes + start + (int64_t)t * TRACE_BYTES;
        put_fields(trace, (Fields){{115, SAMPLES}, {117, 2000}}, is_segy);
        for (int i = 0; i < MAX_PAIRS && common[i][0]; i++)
            put_fields(common[i][0] > 240 ? bytes : trace, (Fields){{common[i][0], common[i][1]}},
                       is_segy);
        put_fields(trace, traces[t], is_segy);
        for (int k = 0; k < SAMPLES; k++) {
            union {
                float value;
                uint32_t bits;
            } sample = {(float)(10 * t + k)};
            put(trace, 241 + 4 * k, 4, sample.bits, is_segy);
        }
    }
    scratch_write_bytes(name, bytes, size);
}

static const char SEGY[] = "geometry: {file: g.sgy}";
static const Fields DEPTHS = {{49, 5}, {41, -8}};
static const Fields MIXED[] = {{{9, 12}, {13, 2}, {73, 200}, {81, 250}},
                               {{9, 7}, {13, 1}, {73, 100}, {81, 110}},
                               {{9, 12}, {13, 1}, {73, 200}, {81, 210}}};
static const char MIXED_SURVEY[] =
    "12 at 200 0 5: 2 at 250 0 8, 1 at 210 0 8 | 7 at 100 0 5: 1 at 110 0 8";

Test(gathers, shots_come_as_first_named_with_their_traces_in_the_files_order) {
    write_gathers("g.sgy", DEPTHS, MIXED, 3);
    write_gathers("g.su", DEPTHS, MIXED, 3);
    write_gathers("unnamed", DEPTHS, MIXED, 3);
    write_gathers("first.sgy", DEPTHS, MIXED, 1);
    write_gathers("rest.su", DEPTHS, MIXED + 1, 2);
    const char *const files[] = {"g.sgy", "{file: g.su}", "unnamed", "{file: [first.sgy, rest.su]}",
                                 "[first.sgy, rest.su]"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const Solver *solver = plan_with(2, scratch_format("geometry: %s", files[i]));
        cr_assert_str_eq(spell_out(solver), MIXED_SURVEY);
        cr_assert(geometry_is_prestack(&solver->survey.geometry));
        assert_has(solver->plan_text, "source depth 5 m, from byte 49 minus");
        assert_has(solver->plan_text, "up to 2 receivers");
    }
    cr_assert_str_empty(warnings_so_far());
}

Test(gathers, any_order_of_many_traces_gives_each_shot_its_own) {
    enum { COUNT = 9000 };
    Fields *traces = scratch_alloc(COUNT, sizeof *traces);
    Dice dice = {7};
    for (int t = 0; t < COUNT; t++) {
        int record = (int)dice_integer(&dice, 1, 300);
        memcpy(traces[t], (Fields){{9, record}, {13, t + 1}, {73, record}, {81, t % 1000}},
               sizeof *traces);
    }
    write_gathers("g.sgy", DEPTHS, (const Fields *)traces, COUNT);
    const Geometry *geometry = &plan_with(2, SEGY)->survey.geometry;
    cr_assert_eq(geometry->trace_count, COUNT);
    for (int64_t id = 1; id <= geometry->shot_count; id++) {
        const GeometryTrace *trace = geometry_traces(geometry, id);
        for (int64_t i = 0; i < geometry->shots[id - 1].count; i++) {
            int t = trace[i].channel - 1;
            cr_assert(traces[t][0][1] == geometry->shots[id - 1].record &&
                      trace[i].place == t + 1 && trace[i].receiver_m[AXIS_X] == t % 1000 &&
                      (i == 0 || t >= trace[i - 1].channel));
        }
    }
}

Test(gathers, scalars_feet_and_named_bytes_are_applied) {
    const Fields trace = {{73, 1125}, {77, 30}, {81, 2000}, {85, 45},  {49, 3},
                          {45, 1},    {41, -4}, {201, 7},   {205, 900}};
    write_gathers("g.sgy", (Fields){{71, -10}, {69, 2}}, &trace, 1);
    assert_survey(3, SEGY, "1 at 112.5 3 4: 1 at 200 4.5 8");
    assert_survey(3, "geometry: {file: g.sgy, headers: {shot: 201, gx: 205, gz: 201, sz: 49}}",
                  "7 at 112.5 3 6: 1 at 90 4.5 14");
    assert_survey(3, "geometry: {file: g.sgy, datum: 10}", "1 at 112.5 3 14: 1 at 200 4.5 18");
    assert_survey(3, "geometry: {file: g.sgy, elevations: ignore, receiver_depth: 2.5}",
                  "1 at 112.5 3 6: 1 at 200 4.5 2.5");
    write_gathers("g.sgy", (Fields){{71, -10}, {3255, 2}}, &trace, 1);
    assert_survey(3, "geometry: {file: g.sgy, source_depth: 0}",
                  "1 at 34.29 0.9144 0: 1 at 60.96 1.3716 1.2192");
    assert_has(refusal_with(3, "geometry: {file: g.sgy, headers: {gx: 239}}"), "byte 239");
}

Test(gathers, a_point_outside_names_its_bytes_and_the_key_that_settles_it) {
    write_gathers("g.sgy", (Fields){{45, 20}, {41, 50}}, MIXED, 3);
    const char *message = refusal_with(2, SEGY);
    assert_has(message, "z of trace 1 is from byte 49 minus the elevation in byte 45");
    assert_has(message, "geometry.elevations: down");
    assert_has(refusal_with(2, "geometry: {file: g.sgy, source_depth: 3}"), "in byte 41");
    assert_has(spell_out(plan_with(2, "geometry: {file: g.sgy, elevations: down}")),
               "12 at 200 0 20: 2 at 250 0 50");

    write_gathers("g.sgy", DEPTHS, (Fields[]){{{73, 10}, {81, 20}}, {{73, 10}, {81, 1020}}}, 2);
    message = refusal_with(2, SEGY);
    assert_has(message, "receiver 2 of shot 1 at [1020, 8] is outside");
    assert_has(message, "x of trace 2 is from byte 81");
    plan_with(2, "geometry: {file: g.sgy, outside: dead}");
    assert_has(warnings_so_far(), "receivers leave the grid in 1 of 1 shots");
}

Test(gathers, dead_traces_join_their_record_and_auxiliary_ones_are_left_out) {
    const Fields traces[] = {{{9, 3}, {29, 4}},
                             {{9, 3}, {13, 1}, {29, 2}},
                             {{9, 3}, {13, 2}, {73, 50}, {81, 70}},
                             {{9, 3}, {13, 3}, {29, 3}, {81, -999}}};
    write_gathers("g.sgy", DEPTHS, traces, 4);
    const Solver *solver = plan_with(2, SEGY);
    cr_assert_str_eq(spell_out(solver), "3 at 50 0 5: 1 dead, 2 at 70 0 8, 3 dead");
    assert_has(solver->plan_text, "1 auxiliary trace left out");
    float values[3 * SAMPLES];
    Error error;
    cr_assert_eq(gather_samples_read(&solver->survey.geometry, 1, values, &error), STATUS_OK);
    cr_assert_arr_eq(values, ((float[]){0, 0, 0, 20, 21, 22, 0, 0, 0}), sizeof values);
}

Test(gathers, a_shots_samples_are_read_across_files_with_their_times) {
    write_gathers("a.sgy", (Fields){{109, -100}}, MIXED, 2);
    write_gathers("b.su", (Fields){{109, -100}}, MIXED + 1, 2);
    const Geometry *geometry = &plan_with(2, "geometry: [a.sgy, b.su]")->survey.geometry;
    GatherSampling sampling = gather_sampling(geometry, 1);
    cr_assert(sampling.samples == SAMPLES && sampling.interval_s == 0.002 &&
              sampling.delay_s == -0.1);
    float values[2 * SAMPLES];
    Error error;
    cr_assert_eq(gather_samples_read(geometry, 1, values, &error), STATUS_OK);
    cr_assert_arr_eq(values, ((float[]){0, 1, 2, 10, 11, 12}), sizeof values);
    write_gathers("b.su", (Fields){{109, 4}}, MIXED + 1, 2);
    cr_assert_eq(gather_samples_read(geometry, 1, values, &error), STATUS_INPUT);
    assert_has(error.fact, "from 0.004 s, but its shot");
}

Test(gathers, doubtful_headers_are_refused_or_warned_of) {
    write_gathers("g.sgy", DEPTHS, (Fields[]){{{89, 3}, {73, 10}, {81, 11}, {37, 900}}}, 1);
    assert_has(refusal_with(2, SEGY), "are angles");
    plan_with(2, "geometry: {file: g.sgy, unit: m}");
    assert_has(warnings_so_far(), "most offsets in byte 37");
    write_gathers("g.sgy", DEPTHS, (Fields[]){{{37, 10}}, {{37, 20}}}, 2);
    assert_has(refusal_with(2, SEGY), "give no positions");
    write_gathers("g.sgy", (Fields){{49, 5}, {45, -5}, {9, 4}}, (Fields[]){{{73, 10}}, {{73, 20}}},
                  2);
    cr_assert_eq(plan_with(2, SEGY)->survey.shots.count, 2);
    assert_has(warnings_so_far(), "depth twice");
    assert_has(warnings_so_far(), "has another source from trace 2 on");
    assert_has(refusal_with(2, "geometry: g.sgy\nreceivers: [1, 1]"), "both given");
    assert_has(refusal_with(2, "geometry: [g.sgy, g.sgy]"), "g.sgy is listed twice");
}

Test(gathers, a_line_in_the_world_is_laid_along_x_on_request) {
    write_gathers("g.sgy", DEPTHS, (Fields[]){{{73, 5030}, {77, 9040}, {81, 5064}, {85, 9077}}}, 1);
    assert_has(refusal_with(2, SEGY), "geometry.line_from");
    const Solver *solver =
        plan_with(2, "geometry: {file: g.sgy, line_from: [5000, 9000], line_to: [5300, 9400]}");
    cr_assert_str_eq(spell_out(solver), "1 at 50 0 5: 1 at 100 0 8");
    assert_has(solver->plan_text, "by up to 5.0 m");
}

Test(gathers, each_shots_aperture_follows_its_own_live_receivers) {
    const Fields traces[] = {
        {{73, 200}, {81, 250}}, {{73, 700}, {81, 400}}, {{73, 200}, {81, 900}, {29, 2}}};
    write_gathers("g.sgy", DEPTHS, traces, 3);
    const Solver *solver = plan_with(2, "geometry: g.sgy\nmodel: {velocity: 2000, aperture: 100}");
    const int64_t wanted[][2] = {{10, 26}, {30, 51}};
    for (int64_t id = 1; id <= 2; id++) {
        Domain window = aperture_window(&solver->scheme.aperture, &solver->survey, id);
        cr_assert_eq(window.window_first[AXIS_X], wanted[id - 1][0]);
        cr_assert_eq(window.window_shape[AXIS_X], wanted[id - 1][1]);
    }
}

static const Geometry *read_outside(const char *const *names, int count, Elevations elevations) {
    static Geometry geometry;
    static GeometrySpec spec;
    static PointsItem items[3];
    for (int i = 0; i < count; i++)
        items[i].path = scratch_outside_data(scratch_format("geometry/%s", names[i]));
    spec = (GeometrySpec){.files = {items, count}, .elevations = elevations};
    Error error;
    geometry_destroy(&geometry);
    cr_assert_eq(geometry_read(&spec, 0, &geometry, &error), STATUS_OK, "%s", error.fact);
    return &geometry;
}

Test(gathers, files_from_the_field_give_their_known_values) {
    const Geometry *read =
        read_outside((const char *[]){"segyio/viking_2shots.segy"}, 1, ELEVATIONS_UP);
    cr_assert(read->shot_count == 2 && read->most_traces == 120 && read->shots[1].record == 4);
    cr_assert_arr_eq(read->shots[1].source_m, ((double[]){3262, 0, 6}), sizeof(double[AXES]));
    cr_assert(read->traces[0].receiver_m[AXIS_Z] == 10 && gather_sampling(read, 2).samples == 600);

    read =
        read_outside((const char *[]){"judi/shot_record_250.0_0.0_20.0.segy"}, 1, ELEVATIONS_DOWN);
    cr_assert_arr_eq(read->shots[0].source_m, ((double[]){250, 0, 20}), sizeof(double[AXES]));

    read = read_outside(
        (const char *[]){"seisunix/l2xall.txt", "seisunix/l2sall.txt", "seisunix/l2rall.txt"}, 3,
        ELEVATIONS_IGNORED);
    cr_assert(read->shot_count == 140 && read->trace_count == 6720);
    cr_assert_arr_eq(read->shots[0].source_m, ((double[]){338931.7, 5540693.4, 16}),
                     sizeof(double[AXES]));
}
