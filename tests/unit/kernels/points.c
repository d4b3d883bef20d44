/* Sources, receivers, and whole steps made of every part. */
#include "tests/unit/kernels/state.h"

#include <math.h>

enum { RECEIVERS = 300, STEPS = 7 };

static int64_t source_index(const Harness *harness, int64_t cell) {
    const int32_t *at = harness->sources.cells[cell].at;
    return reference_index(harness->reference, at[AXIS_X], at[AXIS_Y], at[AXIS_Z]);
}

static void inject_reference(const Harness *harness, double *volume, int64_t step, double sign,
                             Box box) {
    for (int64_t i = 0; i < harness->sources.cell_count; i++) {
        int64_t x = harness->sources.cells[i].at[AXIS_X];
        if (x < box.lo[AXIS_X] || x >= box.hi[AXIS_X])
            continue;
        double *cell = &volume[source_index(harness, i)],
               value = harness_source_value(harness, i, step);
        *cell = harness->sources.mode == SOURCE_SET ? value : *cell + sign * value;
    }
}

Test(points, sources_are_added_subtracted_or_set_on_the_given_planes_alone) {
    for (int i = 0; i < 12; i++) {
        Harness *harness = harness_create(
            (SlabCase){{30, i % 2 ? 9 : 0, 21}, 4, .members = 1 + i / 6, .member = i / 6});
        harness_add_points(harness, i % 3 == 2 ? SOURCE_SET : SOURCE_ADD, 0);
        Box held = harness->slab->held;
        Box box = i % 4 < 2 ? held : box_cut(held, AXIS_X, 17, 24);
        Target target = {CURRENT, i % 3 == 1 ? -1.0F : 1.0F};
        State wanted = state_take(harness);
        harness->backend->operators.inject(harness->wave, STREAM_MAIN, i, target, box);
        harness->backend->operators.inject(harness->wave, STREAM_MAIN, i, target,
                                           box_with(box, AXIS_Y, 1, 1));
        inject_reference(harness, harness->reference->current, i, target.sign, box);
        State got = state_take(harness);
        assert_near(harness, "the target", state_field(got, CURRENT), harness->reference->current,
                    held, 5e-7);
        paste_cells(state_field(wanted, CURRENT), state_field(got, CURRENT), box);
        assert_same_state(got, wanted);
        harness_destroy(harness);
    }
}

static void assert_row_near(const Harness *harness, const float *row, double field_tolerance) {
    for (int i = 0; i < RECEIVERS; i++) {
        const Taps *taps = &harness->taps[i];
        Box box = {{0}, {taps->count[AXIS_X], taps->count[AXIS_Y], taps->count[AXIS_Z]}};
        double sum = 0, weights = 0;
        FOR_CELLS(box, x, y, z) {
            int64_t cell = reference_index(harness->reference, taps->first[AXIS_X] + x,
                                           taps->first[AXIS_Y] + y, taps->first[AXIS_Z] + z);
            double weight = (double)taps->weight[AXIS_X][x] * taps->weight[AXIS_Y][y] *
                            taps->weight[AXIS_Z][z] *
                            (harness->root_density ? harness->root_density[cell] : 1);
            sum += weight * harness->reference->current[cell];
            weights += fabs(weight);
        }
        if (!(fabs(row[i] - sum) <= field_tolerance * weights))
            cr_assert_fail("%s: receiver %d, with taps %s, is %.9g, but %.9g in float64",
                           harness->name, i, box_text(box), row[i], sum);
    }
}

Test(points, receivers_of_any_width_match_float64_and_fill_one_row) {
    for (int i = 0; i < 8; i++) {
        Harness *harness = harness_create((SlabCase){
            {40, i % 2 ? 19 : 0, 35}, 8, .density = i & 2, .members = 1 + i / 4, .member = i / 4});
        harness_add_points(harness, SOURCE_ADD, RECEIVERS);
        State before = state_take(harness);
        harness->backend->operators.sample(harness->wave, STREAM_MAIN, CURRENT, i);
        float *traces = harness_traces(harness);
        assert_row_near(harness, traces + (int64_t)i * RECEIVERS, 5e-7);
        for (int k = 0; k < WAVELET_SAMPLES * RECEIVERS; k++)
            if (k / RECEIVERS != i && !same_bits(traces[k], 0))
                cr_assert_fail("%s: row %d was written", harness->name, k / RECEIVERS);
        assert_same_state(state_take(harness), before);
        harness_destroy(harness);
    }
}

static Harness *harness_with_points(int i, int receivers) {
    Harness *harness = harness_create((SlabCase){{40, i % 2 ? 19 : 0, 35}, 8, .density = i & 2});
    harness_add_points(harness, SOURCE_ADD, receivers);
    return harness;
}

Test(points, injecting_and_sampling_at_once_gives_the_bits_of_each_alone) {
    for (int i = 0; i < 8; i++) {
        int receivers = i == 3 ? 0 : RECEIVERS;
        Harness *apart = harness_with_points(i, receivers),
                *joined = harness_with_points(i, receivers);
        const OperatorTable *operators = &apart->backend->operators;
        Box box = i < 4 ? apart->all : box_cut(apart->all, AXIS_X, 17, i < 6 ? 24 : 17);
        Target target = {PREVIOUS, i % 3 ? 1.0F : -1.0F};
        operators->inject(apart->wave, STREAM_MAIN, i, target, box);
        operators->sample(apart->wave, STREAM_MAIN, CURRENT, 0);
        operators->inject_and_sample(joined->wave, i, target, box, CURRENT, 0);
        assert_same_state(state_take(joined), state_take(apart));
        const float *got = harness_traces(joined), *wanted = harness_traces(apart);
        for (int k = 0; k < receivers; k++)
            cr_assert(same_bits(got[k], wanted[k]), "%s: receiver %d", apart->name, k);
        harness_destroy(apart);
        harness_destroy(joined);
    }
}

/* Level n of a run that starts from level `first` is in this field. */
static int field_of(int64_t first, int64_t level) {
    return (level - first) % 2 ? PREVIOUS : CURRENT;
}

static void correct(const Harness *harness, int64_t step, int current, Target target) {
    bool has_q = domain_has_q(&harness->slab->partition.domain);
    if (has_q && step % 2 == 0)
        harness->backend->operators.attenuate(harness->wave, STREAM_MAIN, current, target,
                                              harness->all);
    if (step % 2 == 0)
        harness->backend->operators.absorb(harness->wave, STREAM_MAIN, current, target,
                                           harness->all);
    if (harness->sources.mode == SOURCE_ADD)
        harness->backend->operators.inject(harness->wave, STREAM_MAIN, step, target, harness->all);
    if (step % 2 == 1)
        harness->backend->operators.absorb(harness->wave, STREAM_MAIN, current, target,
                                           harness->all);
    if (has_q && step % 2 == 1)
        harness->backend->operators.attenuate(harness->wave, STREAM_MAIN, current, target,
                                              harness->all);
}

/* Whole steps as kernels/backend.h describes them. Level n is sampled into row n. */
static void take_steps(const Harness *harness, int64_t first) {
    for (int64_t step = first; step < first + STEPS; step++) {
        int current = field_of(first, step), next = field_of(first, step + 1);
        if (step % 2 == 0)
            correct(harness, step, current, (Target){next, -1});
        harness->backend->operators.advance(harness->wave, STREAM_MAIN,
                                            (Pass){step, 1, next, current, 0, 0}, harness->all);
        if (step % 2 == 1)
            correct(harness, step, current, (Target){next, 1});
        if (harness->sources.mode == SOURCE_SET)
            harness->backend->operators.inject(harness->wave, STREAM_MAIN, step + 1,
                                               (Target){next, 1}, harness->all);
        harness->backend->operators.sample(harness->wave, STREAM_MAIN, next, step + 1);
    }
}

static SlabCase whole_case(int i) {
    bool flat = i < 2 * ORDERS;
    return (SlabCase){{flat ? 30 + 25 * i : 9, flat ? 0 : 7, flat ? 131 - 9 * i : 18},
                      EVERY_ORDER[i % ORDERS],
                      .layer_width = i % 5 == 4 ? 0 : 2 + i % 7,
                      .free_surface = i % 4 < 2,
                      .density = i % 5 < 2};
}

Test(points, whole_steps_match_float64) {
    for (int i = 0; i < 3 * ORDERS; i++) {
        Harness *harness = harness_create(whole_case(i));
        Reference *reference = harness->reference;
        SourceMode mode = i % 3 == 2 ? SOURCE_SET : SOURCE_ADD;
        int64_t first = i % 4, last = first + STEPS;
        harness_add_points(harness, mode, RECEIVERS);
        take_steps(harness, first);
        for (int64_t step = first; step < last; step++) {
            reference_step(reference);
            inject_reference(harness, reference->current, step + (mode == SOURCE_SET), 1,
                             harness->all);
        }
        /* The values grow to about 10, and so does what each rounding has become. */
        double tolerance = 4e-5;
        State got = state_take(harness);
        assert_near(harness, "the last level", state_field(got, field_of(first, last)),
                    reference->current, harness->all, tolerance);
        assert_memory_near(got, tolerance);
        assert_row_near(harness, harness_traces(harness) + last * RECEIVERS, tolerance);
        harness_destroy(harness);
    }
}

Test(points, two_wavefields_of_one_slab_leave_each_other_alone) {
    Harness *harness = harness_create(whole_case(2 * ORDERS));
    harness_add_points(harness, SOURCE_ADD, RECEIVERS);
    State start = state_take(harness);
    Harness second = *harness;
    assert_ok(wavefield_create(harness->slab, &second.wave, &error));
    harness->backend->device.copy(STREAM_MAIN, second.wave->block.base, start.floats,
                                  second.wave->block.bytes);
    harness_add_points(&second, SOURCE_ADD, RECEIVERS);
    take_steps(&second, 0);
    assert_same_state(state_take(harness), start);
    take_steps(harness, 0);
    assert_same_state(state_take(&second), state_take(harness));
    wavefield_destroy(second.wave);
    harness_destroy(harness);
}

Test(points, a_field_at_rest_keeps_every_bit_clear) {
    for (int i = 0; i < 3 * ORDERS; i += 2) {
        Harness *harness = harness_create(whole_case(i));
        harness_clear(harness);
        State rest = state_take(harness);
        take_steps(harness, 0);
        assert_same_state(state_take(harness), rest);
        harness_destroy(harness);
    }
}

Test(points, a_resident_run_gives_the_bits_of_single_steps) {
    if (!harness_backend()->operators.run_resident)
        cr_skip_test("this back end has no resident runs");
    for (int i = 0; i < 6 * ORDERS; i++) {
        SlabCase setup = whole_case(i % (3 * ORDERS));
        setup.q = i >= 3 * ORDERS;
        Harness *harness = harness_create(setup), *single = harness_create(setup);
        SourceMode mode = i % 3 == 2 ? SOURCE_SET : SOURCE_ADD;
        int64_t first = i % 4;
        harness_add_points(harness, mode, RECEIVERS);
        harness_add_points(single, mode, RECEIVERS);
        cr_assert(harness->slab->runs_resident, "%s", harness->name);
        harness->backend->operators.run_resident(
            harness->wave, (Pass){first, STEPS, PREVIOUS, CURRENT, 0, 0}, first + 1);
        take_steps(single, first);
        assert_same_state(state_take(harness), state_take(single));
        float *got = harness_traces(harness), *wanted = harness_traces(single);
        for (int k = 0; k < WAVELET_SAMPLES * RECEIVERS; k++)
            if (!same_bits(got[k], wanted[k]))
                cr_assert_fail("%s: receiver %d in row %d is %.9g, not %.9g", harness->name,
                               k % RECEIVERS, k / RECEIVERS, got[k], wanted[k]);
        harness_destroy(single);
        harness_destroy(harness);
    }
}
