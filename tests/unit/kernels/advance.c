#include "tests/support/devices.h"
#include "tests/unit/kernels/state.h"

#include <float.h>
#include <math.h>

/* Some twenty roundings of terms that add up to about 3. */
static const double STEP_TOLERANCE = 2e-6;
static const Pass ONE_STEP = {.steps = 1, .previous = PREVIOUS, .current = CURRENT};
static const Pass TWO_STEPS = {3, 2, PREVIOUS, CURRENT, MIDDLE, LAST};

/* From less than a stencil to several tiles along each axis. */
static const int64_t SHAPES_3D[][AXES] = {{1, 1, 1},    {2, 3, 5},     {9, 7, 16},  {11, 33, 65},
                                          {5, 70, 135}, {135, 13, 21}, {3, 5, 1100}};
static const int64_t SHAPES_2D[][AXES] = {{1, 0, 1},     {5, 0, 3},    {37, 0, 64},
                                          {150, 0, 301}, {700, 0, 19}, {9, 0, 1100}};

static SlabCase case_of(const int64_t shape[AXES], int order, int variant) {
    return (SlabCase){{shape[AXIS_X], shape[AXIS_Y], shape[AXIS_Z]},
                      order,
                      .free_surface = variant & 1,
                      .density = variant & 2};
}

/* The portable kernels against float64, and every other family against them. */
static void check_one_step(SlabCase setup) {
    KernelKind families[KERNEL_KINDS];
    int family_count = harness_families(families);
    setup.kernel = families[0];
    Harness *harness = harness_create(setup);
    Box own = harness->slab->own;
    State wanted = state_take(harness);
    harness->backend->operators.advance(harness->wave, STREAM_MAIN, ONE_STEP, own);
    reference_advance(harness->reference);
    State got = state_take(harness);
    assert_near(harness, "the next level", state_field(got, PREVIOUS), harness->reference->current,
                own, STEP_TOLERANCE);
    paste_cells(state_field(wanted, PREVIOUS), state_field(got, PREVIOUS), own);
    assert_same_state(got, wanted);

    for (int i = 1; i < family_count; i++) {
        setup.kernel = families[i];
        Harness *other = harness_create(setup);
        other->note = ", against portable";
        other->backend->operators.advance(other->wave, STREAM_MAIN, ONE_STEP, own);
        assert_same_state(state_take(other), wanted);
        harness_destroy(other);
    }
    state_free(wanted);
    harness_destroy(harness);
}

/* Each order meets each shape, and each mix of free surface and density. */
static void check_shapes(const int64_t (*shapes)[AXES], int count) {
    for (int i = 0; i < count; i++)
        for (int k = 0; k < ORDERS; k++)
            check_one_step(case_of(shapes[i], EVERY_ORDER[k], i + k));
}

Test(advance, a_3d_step_matches_float64_and_every_family_gives_the_same_bits) {
    check_shapes(SHAPES_3D, COUNT_OF(SHAPES_3D));
}

Test(advance, a_2d_step_matches_float64_and_every_family_gives_the_same_bits) {
    check_shapes(SHAPES_2D, COUNT_OF(SHAPES_2D));
}

Test(advance, a_slab_reads_its_ghost_planes_and_leaves_them_alone) {
    for (int k = 0; k < ORDERS; k++)
        for (int member = 0; member < 3; member++) {
            SlabCase setup =
                case_of((int64_t[]){29, (k + member) % 3 ? 9 : 0, 37}, EVERY_ORDER[k], k);
            setup.members = 3;
            setup.member = member;
            check_one_step(setup);
        }
}

/* The outer weights of the high orders are too small to show beside random neighbours. */
Test(advance, a_single_cell_spreads_by_exactly_the_taylor_weights) {
    for (int i = 0; i < 2 * ORDERS; i++) {
        Harness *harness =
            harness_create((SlabCase){{19, i % 2 ? 19 : 0, 35}, .order = EVERY_ORDER[i / 2]});
        Reference *reference = harness->reference;
        harness_clear(harness);
        reference->current[reference_index(reference, 9, harness->all.hi[AXIS_Y] / 2, 15)] = 1;
        harness_upload(harness, &harness->wave->fields[CURRENT], reference->current);
        harness->backend->operators.advance(harness->wave, STREAM_MAIN, ONE_STEP, harness->all);
        reference_advance(reference);
        Array got = state_field(state_take(harness), PREVIOUS);
        FOR_CELLS(harness->all, x, y, z) {
            double wanted = reference->current[reference_index(reference, x, y, z)];
            assert_near(harness, "the next level", got, reference->current, box_of_cell(x, y, z),
                        4 * FLT_EPSILON * fabs(wanted));
        }
        harness_destroy(harness);
    }
}

/* Runs `pass` on random boxes, each time from the harness's first state. A box must come out as it
 * does in `whole`, whose two arrays are the pass's results in order, and nothing else may change.
 */
static void check_boxes(Harness *harness, Pass pass, const Array *whole, int count) {
    const Slab *slab = harness->slab;
    State start = state_take(harness);
    Dice dice = {3};
    for (int i = 0; i < count; i++) {
        Box box = i == 0 ? slab->own : harness_random_box(harness, &dice, slab->own);
        if (i == 1)
            box.hi[AXIS_X] = box.lo[AXIS_X];
        harness->note = scratch_format(", candidate %d, box %s", slab->candidate, box_text(box));
        State wanted = state_take(harness);
        for (int step = 0; step < pass.steps; step++)
            paste_cells(state_field(wanted, pass.steps == 1 ? PREVIOUS : MIDDLE + step),
                        whole[step], box);
        harness->backend->operators.advance(harness->wave, i % 2 ? STREAM_EDGE : STREAM_MAIN, pass,
                                            box);
        assert_same_state(state_take(harness), wanted);
        state_free(wanted);
        harness->backend->device.copy(STREAM_MAIN, harness->wave->block.base, start.floats,
                                      harness->wave->block.bytes);
    }
    state_free(start);
}

static void check_candidates(Harness *harness, Pass pass, const Array *whole, int count) {
    for (int i = 0; i < harness->slab->candidate_count; i++) {
        harness->slab->candidate = i;
        check_boxes(harness, pass, whole, count);
    }
}

Test(advance, a_box_comes_out_as_in_the_whole_and_nothing_outside_it_changes) {
    KernelKind families[KERNEL_KINDS];
    int family_count = harness_families(families);
    for (int i = 0; i < 2 * ORDERS; i++) {
        SlabCase setup = case_of(i % 2 ? (int64_t[]){7, 41, 83} : (int64_t[]){90, 0, 301},
                                 EVERY_ORDER[i / 2], i / 2);
        Harness *lone = harness_create(setup);
        lone->backend->operators.advance(lone->wave, STREAM_MAIN, ONE_STEP, lone->all);
        Array whole = state_field(state_take(lone), PREVIOUS);
        for (int k = 0; k < family_count; k++) {
            setup.kernel = families[k];
            Harness *harness = harness_create(setup);
            check_candidates(harness, ONE_STEP, &whole, 8);
            harness_destroy(harness);
        }
        harness_destroy(lone);
    }
}

/* Returns how many families could take two steps a pass. */
static int check_two_steps(SlabCase setup, SourceMode mode, int boxes) {
    SlabCase single = setup;
    single.members = single.member = 0;
    Harness *lone = harness_create(single);
    harness_add_points(lone, mode, 0);
    lone->backend->operators.advance(lone->wave, STREAM_MAIN, ONE_STEP, lone->all);
    if (mode == SOURCE_SET)
        lone->backend->operators.inject(lone->wave, STREAM_MAIN, TWO_STEPS.step + 1,
                                        (Target){PREVIOUS, 1}, lone->all);
    Pass second = {.steps = 1, .previous = CURRENT, .current = PREVIOUS};
    lone->backend->operators.advance(lone->wave, STREAM_MAIN, second, lone->all);
    State singles = state_take(lone);
    Array whole[] = {state_field(singles, PREVIOUS), state_field(singles, CURRENT)};

    KernelKind families[KERNEL_KINDS];
    int family_count = harness_families(families), checked = 0;
    for (int i = 0; i < family_count; i++) {
        setup.kernel = families[i];
        setup.two_steps = true;
        Partition partition = harness_partition(setup);
        if (partition_two_step_obstacle(&partition, harness_device()))
            continue;
        Harness *harness = harness_create(setup);
        harness_add_points(harness, mode, 0);
        check_candidates(harness, TWO_STEPS, whole, boxes);
        /* A slab made for two steps takes a single one when an odd number is left. */
        if (mode == SOURCE_ADD)
            check_boxes(harness, ONE_STEP, whole, 1);
        harness_destroy(harness);
        checked++;
    }
    state_free(singles);
    harness_destroy(lone);
    return checked;
}

Test(advance, two_steps_a_pass_give_the_bits_of_two_single_steps) {
    need_two_steps();
    int checked = 0;
    for (int i = 0; i < (int)COUNT_OF(SHAPES_3D); i++)
        for (int k = 0; EVERY_ORDER[k] <= 8; k++)
            checked += check_two_steps(case_of(SHAPES_3D[i], EVERY_ORDER[k], i + k),
                                       (i + k / 2) % 2 ? SOURCE_SET : SOURCE_ADD, 1);
    cr_assert_gt(checked, 0);
}

Test(advance, two_steps_a_pass_keep_to_their_box_in_any_slab) {
    need_two_steps();
    int checked = 0;
    for (int i = 0; i < 8; i++) {
        SlabCase setup = case_of((int64_t[]){27, i == 7 ? 150 : 37, i == 7 ? 35 : 83},
                                 EVERY_ORDER[i % 4], i / 4 + i % 2 * 2);
        setup.members = 3;
        setup.member = i % 3;
        checked += check_two_steps(setup, i % 3 ? SOURCE_SET : SOURCE_ADD, 7);
    }
    cr_assert_gt(checked, 0);
}

Test(advance, two_steps_a_pass_pass_through_layers_of_any_width) {
    need_two_steps();
    int checked = 0;
    for (int i = 0; i < 12; i++) {
        SlabCase setup =
            case_of((int64_t[]){3 + i % 2, 9 + i % 3, 30 + i}, EVERY_ORDER[i % 4], i / 3);
        setup.layer_width = 1 + i;
        checked += check_two_steps(setup, SOURCE_ADD, 2);
    }
    /* Some tiles lie wholly in a layer, where a kernel may take the speed from the model's edge. */
    checked += check_two_steps((SlabCase){{2, 27, 3}, 8, .layer_width = 31}, SOURCE_ADD, 4);
    cr_assert_gt(checked, 0);
}

Test(advance, denormals_are_flushed_alike_in_every_thread_and_family_but_not_for_the_caller) {
    KernelKind families[KERNEL_KINDS];
    Array other = {0};
    for (int i = harness_families(families) - 1; i >= 0; i--) {
        Harness *harness = harness_create((SlabCase){{48, 40, 64}, 8, .kernel = families[i]});
        Reference *reference = harness->reference;
        for (int64_t cell = 0; cell < reference->cells; cell++) {
            reference->current[cell] *= 4 * FLT_MIN;
            reference->previous[cell] *= 4 * FLT_MIN;
        }
        harness_upload(harness, &harness->wave->fields[CURRENT], reference->current);
        harness_upload(harness, &harness->wave->fields[PREVIOUS], reference->previous);
        harness->backend->operators.advance(harness->wave, STREAM_MAIN, ONE_STEP, harness->all);
        Array got = state_field(state_take(harness), PREVIOUS);
        if (other.data)
            assert_same_cells(harness, "against another family, the next level", got, other,
                              harness->all);
        other = got;
        int64_t denormals = 0, normals = 0;
        FOR_CELLS(harness->all, x, y, z) {
            denormals += fpclassify(*array_cell(&got, x, y, z)) == FP_SUBNORMAL;
            normals += fpclassify(*array_cell(&got, x, y, z)) == FP_NORMAL;
        }
        cr_assert_eq(denormals, 0, "%s leaves denormals", harness->name);
        cr_assert_gt(normals, reference->cells / 2, "%s", harness->name);
        harness_destroy(harness);
    }
    volatile float least = FLT_MIN;
    cr_assert_gt(least / 2, 0);
}

/* speed * laplacian + (2 u - previous) falls just short of half way between two floats here, so a
 * sum that is rounded to double first goes the wrong way. */
Test(advance, every_family_rounds_a_fused_sum_once) {
    KernelKind families[KERNEL_KINDS];
    for (int i = harness_families(families) - 1; i >= 0; i--) {
        Harness *harness =
            harness_create((SlabCase){{1, 1, 1}, 8, .density = true, .kernel = families[i]});
        const Slab *slab = harness->slab;
        harness_set_cell(harness, &harness->wave->fields[CURRENT], harness->all, 1);
        harness_set_cell(harness, &harness->wave->fields[PREVIOUS], harness->all, 1 - FLT_EPSILON);
        harness_set_cell(harness, &slab->medium.centre, harness->all, 1 + FLT_EPSILON);
        harness_set_cell(harness, &slab->medium.speed, harness->all,
                         (1 - FLT_EPSILON) * FLT_EPSILON / 2);
        harness->backend->operators.advance(harness->wave, STREAM_MAIN, ONE_STEP, harness->all);
        float next = state_field(state_take(harness), PREVIOUS).data[0];
        cr_assert_eq(next, 1 + FLT_EPSILON, "%s gives %a", harness->name, next);
        harness_destroy(harness);
    }
}
