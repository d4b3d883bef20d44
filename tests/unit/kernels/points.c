/* Sources, receivers, and whole steps made of every part. */
#include "tests/unit/kernels/state.h"

#include <math.h>

enum { RECEIVERS = 300, STEPS = 7 };

static int64_t source_index(const Rig *rig, int64_t cell) {
    const int32_t *at = rig->sources.cells[cell].at;
    return reference_index(rig->reference, at[AXIS_X], at[AXIS_Y], at[AXIS_Z]);
}

static void inject_reference(const Rig *rig, double *volume, int64_t step, double sign, Box box) {
    for (int64_t i = 0; i < rig->sources.cell_count; i++) {
        int64_t x = rig->sources.cells[i].at[AXIS_X];
        if (x < box.lo[AXIS_X] || x >= box.hi[AXIS_X])
            continue;
        double *cell = &volume[source_index(rig, i)], value = rig_source_value(rig, i, step);
        *cell = rig->sources.mode == SOURCE_SET ? value : *cell + sign * value;
    }
}

Test(points, sources_are_added_subtracted_or_set_on_the_given_planes_alone) {
    for (int i = 0; i < 12; i++) {
        Rig *rig =
            rig_create((Case){{30, i % 2 ? 9 : 0, 21}, 4, .members = 1 + i / 6, .member = i / 6});
        rig_add_points(rig, i % 3 == 2 ? SOURCE_SET : SOURCE_ADD, 0);
        Box held = rig->slab->held;
        Box box = i % 4 < 2 ? held : box_cut(held, AXIS_X, 17, 24);
        Target target = {CURRENT, i % 3 == 1 ? -1.0F : 1.0F};
        State wanted = state_take(rig);
        rig->backend->inject(rig->slab, LANE_MAIN, i, target, box.lo[AXIS_X], box.hi[AXIS_X]);
        rig->backend->inject(rig->slab, LANE_MAIN, i, target, 20, 20);
        inject_reference(rig, rig->reference->current, i, target.sign, box);
        State got = state_take(rig);
        assert_near(rig, "the target", state_field(got, CURRENT), rig->reference->current, held,
                    5e-7);
        paste_cells(state_field(wanted, CURRENT), state_field(got, CURRENT), box);
        assert_same_state(got, wanted);
        rig_destroy(rig);
    }
}

static void assert_row_near(const Rig *rig, const float *row, double field_tolerance) {
    for (int i = 0; i < RECEIVERS; i++) {
        const Taps *taps = &rig->taps[i];
        Box box = {{0}, {taps->count[AXIS_X], taps->count[AXIS_Y], taps->count[AXIS_Z]}};
        double sum = 0, weights = 0;
        FOR_CELLS(box, x, y, z) {
            int64_t cell = reference_index(rig->reference, taps->first[AXIS_X] + x,
                                           taps->first[AXIS_Y] + y, taps->first[AXIS_Z] + z);
            double weight = (double)taps->weight[AXIS_X][x] * taps->weight[AXIS_Y][y] *
                            taps->weight[AXIS_Z][z] *
                            (rig->root_density ? rig->root_density[cell] : 1);
            sum += weight * rig->reference->current[cell];
            weights += fabs(weight);
        }
        if (!(fabs(row[i] - sum) <= field_tolerance * weights))
            cr_assert_fail("%s: receiver %d, with taps %s, is %.9g, but %.9g in float64", rig->name,
                           i, box_text(box), row[i], sum);
    }
}

Test(points, receivers_of_any_width_match_float64_and_fill_one_row) {
    for (int i = 0; i < 8; i++) {
        Rig *rig = rig_create((Case){
            {40, i % 2 ? 19 : 0, 35}, 8, .density = i & 2, .members = 1 + i / 4, .member = i / 4});
        rig_add_points(rig, SOURCE_ADD, RECEIVERS);
        State before = state_take(rig);
        rig->backend->sample(rig->slab, LANE_MAIN, CURRENT, i);
        float *traces = rig_traces(rig);
        assert_row_near(rig, traces + (int64_t)i * RECEIVERS, 5e-7);
        for (int k = 0; k < WAVELET_SAMPLES * RECEIVERS; k++)
            if (k / RECEIVERS != i && !same_bits(traces[k], 0))
                cr_assert_fail("%s: row %d was written", rig->name, k / RECEIVERS);
        assert_same_state(state_take(rig), before);
        rig_destroy(rig);
    }
}

/* Level n of a run that starts from level `first` is in this field. */
static int field_of(int64_t first, int64_t level) {
    return (level - first) % 2 ? PREVIOUS : CURRENT;
}

static void correct(const Rig *rig, int64_t step, int current, Target target) {
    if (step % 2 == 0)
        rig->backend->absorb(rig->slab, LANE_MAIN, current, target, rig->all);
    if (rig->sources.mode == SOURCE_ADD)
        rig->backend->inject(rig->slab, LANE_MAIN, step, target, 0, rig->all.hi[AXIS_X]);
    if (step % 2 == 1)
        rig->backend->absorb(rig->slab, LANE_MAIN, current, target, rig->all);
}

/* Whole steps as kernels/backend.h describes them. Level n is sampled into row n. */
static void take_steps(const Rig *rig, int64_t first) {
    for (int64_t step = first; step < first + STEPS; step++) {
        int current = field_of(first, step), next = field_of(first, step + 1);
        if (step % 2 == 0)
            correct(rig, step, current, (Target){next, -1});
        rig->backend->advance(rig->slab, LANE_MAIN, (Pass){step, 1, next, current, 0, 0}, rig->all);
        if (step % 2 == 1)
            correct(rig, step, current, (Target){next, 1});
        if (rig->sources.mode == SOURCE_SET)
            rig->backend->inject(rig->slab, LANE_MAIN, step + 1, (Target){next, 1}, 0,
                                 rig->all.hi[AXIS_X]);
        rig->backend->sample(rig->slab, LANE_MAIN, next, step + 1);
    }
}

static Case whole_case(int i) {
    bool flat = i < 2 * ORDERS;
    return (Case){{flat ? 30 + 25 * i : 9, flat ? 0 : 7, flat ? 131 - 9 * i : 18},
                  EVERY_ORDER[i % ORDERS],
                  .layer_width = i % 5 == 4 ? 0 : 2 + i % 7,
                  .free_surface = i % 4 < 2,
                  .density = i % 5 < 2};
}

Test(points, whole_steps_match_float64) {
    for (int i = 0; i < 3 * ORDERS; i++) {
        Rig *rig = rig_create(whole_case(i));
        Reference *reference = rig->reference;
        SourceMode mode = i % 3 == 2 ? SOURCE_SET : SOURCE_ADD;
        int64_t first = i % 4, last = first + STEPS;
        rig_add_points(rig, mode, RECEIVERS);
        take_steps(rig, first);
        for (int64_t step = first; step < last; step++) {
            reference_step(reference);
            inject_reference(rig, reference->current, step + (mode == SOURCE_SET), 1, rig->all);
        }
        /* The values grow to about 10, and so does what each rounding has become. */
        double tolerance = 4e-5;
        State got = state_take(rig);
        assert_near(rig, "the last level", state_field(got, field_of(first, last)),
                    reference->current, rig->all, tolerance);
        assert_memory_near(got, tolerance);
        assert_row_near(rig, rig_traces(rig) + last * RECEIVERS, tolerance);
        rig_destroy(rig);
    }
}

Test(points, a_field_at_rest_keeps_every_bit_clear) {
    for (int i = 0; i < 3 * ORDERS; i += 2) {
        Rig *rig = rig_create(whole_case(i));
        rig_clear(rig);
        State rest = state_take(rig);
        take_steps(rig, 0);
        assert_same_state(state_take(rig), rest);
        rig_destroy(rig);
    }
}

Test(points, a_resident_run_gives_the_bits_of_single_steps) {
    int checked = 0;
    for (int i = 0; i < 3 * ORDERS; i++) {
        Rig *rig = rig_create(whole_case(i)), *single = rig_create(whole_case(i));
        SourceMode mode = i % 3 == 2 ? SOURCE_SET : SOURCE_ADD;
        int64_t first = i % 4;
        rig_add_points(rig, mode, RECEIVERS);
        rig_add_points(single, mode, RECEIVERS);
        if (rig->slab->runs_resident) {
            rig->backend->run_resident(rig->slab, (Pass){first, STEPS, PREVIOUS, CURRENT, 0, 0},
                                       first + 1);
            take_steps(single, first);
            assert_same_state(state_take(rig), state_take(single));
            float *got = rig_traces(rig), *wanted = rig_traces(single);
            for (int k = 0; k < WAVELET_SAMPLES * RECEIVERS; k++)
                if (!same_bits(got[k], wanted[k]))
                    cr_assert_fail("%s: receiver %d in row %d is %.9g, not %.9g", rig->name,
                                   k % RECEIVERS, k / RECEIVERS, got[k], wanted[k]);
            checked++;
        }
        rig_destroy(single);
        rig_destroy(rig);
    }
    if (checked == 0)
        cr_skip_test("this back end has no resident runs");
}
