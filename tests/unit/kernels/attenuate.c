#include "tests/unit/kernels/state.h"

static void correct_in_turn(const Harness *harness) {
    const OperatorTable *operators = &harness->backend->operators;
    Target forward = {CURRENT, 1}, backward = {PREVIOUS, -1};
    operators->absorb(harness->wave, STREAM_MAIN, PREVIOUS, forward, harness->all);
    operators->attenuate(harness->wave, STREAM_MAIN, PREVIOUS, forward, harness->all);
    operators->attenuate(harness->wave, STREAM_MAIN, CURRENT, backward, harness->all);
    operators->absorb(harness->wave, STREAM_MAIN, CURRENT, backward, harness->all);
}

static void copy_array(const Harness *harness, const Array *to, const Array *from) {
    harness->backend->device.copy(STREAM_MAIN, to->data, from->data,
                                  box_length(to->box, AXIS_X) * to->plane * (int64_t)sizeof(float));
}

Test(attenuate, both_sides_of_a_level_at_one_visit_give_the_bits_of_two) {
    /* PML regions that are apart, that are merged, and that meet a free surface. */
    static const int64_t SHAPES[][AXES] = {{19, 18, 37}, {40, 0, 50}, {21, 3, 22}, {2, 19, 3}};
    for (int i = 0; i < 4 * ORDERS; i++) {
        const int64_t *shape = SHAPES[i / ORDERS];
        SlabCase setup = {{shape[AXIS_X], shape[AXIS_Y], shape[AXIS_Z]},
                          EVERY_ORDER[i % ORDERS],
                          .layer_width = i % 7,
                          .free_surface = i % 5 < 2,
                          .q = true};
        Harness *once = harness_create(setup), *twice = harness_create(setup);
        once->backend->operators.attenuate_between(once->wave, NO_FIELD, PREVIOUS, CURRENT,
                                                   once->all);
        correct_in_turn(twice);
        assert_same_state(state_take(once), state_take(twice));
        harness_destroy(once);
        harness_destroy(twice);
    }
}

Test(attenuate, a_field_may_stand_in_for_the_level_before) {
    KernelKind families[KERNEL_KINDS];
    SlabCase setup = {{19, 18, 37}, 8, .layer_width = 3, .two_steps = true, .q = true};
    if (!(harness_device()->kernels & ~harness_device()->traits.one_step_kernels))
        cr_skip_test("this device takes one step a pass");
    setup.kernel = families[harness_families(families) - 1];
    Harness *once = harness_create(setup), *twice = harness_create(setup);
    const Array *before = &once->wave->relaxation[LEVEL_BEFORE], *fields = once->wave->fields;
    copy_array(once, &fields[MIDDLE], before);
    copy_array(once, before, &fields[LAST]);
    once->backend->operators.attenuate_between(once->wave, MIDDLE, PREVIOUS, CURRENT, once->all);
    State got = state_take(once);
    assert_same_cells(once, "the unused array", state_array(got, before), state_field(got, LAST),
                      once->all);

    copy_array(once, before, &fields[CURRENT]);
    copy_array(once, &fields[MIDDLE], &fields[LAST]);
    correct_in_turn(twice);
    assert_same_state(state_take(once), state_take(twice));
    harness_destroy(once);
    harness_destroy(twice);
}
