#include "tests/unit/kernels/state.h"

/* zeta sums terms that add up to about 15. */
static const double TOLERANCE = 6e-6;

/* Layers thinner and thicker than a stencil, PML regions that have met, and a model so shallow that
 * the bottom PML region reaches over the free surface. */
static const SlabCase CASES[] = {
    {{21, 19, 23}, .layer_width = 3},
    {{18, 17, 70}, .layer_width = 6, .free_surface = true},
    {{3, 2, 5}, .layer_width = 5, .density = true},
    {{4, 5, 2}, .layer_width = 9, .free_surface = true},
    {{2, 70, 3}, .layer_width = 1},
    {{40, 0, 51}, .layer_width = 20},
    {{23, 0, 1100}, .layer_width = 7, .free_surface = true, .density = true},
    {{1, 0, 1}, .layer_width = 2},
};

static void check_absorb(SlabCase setup, Target target) {
    KernelKind families[KERNEL_KINDS];
    int family_count = harness_families(families);
    setup.kernel = families[0];
    Harness *harness = harness_create(setup);
    const Slab *slab = harness->slab;
    State wanted = state_take(harness);
    harness->backend->operators.absorb(harness->wave, STREAM_MAIN, CURRENT, target, slab->own);
    reference_absorb(harness->reference, harness->reference->previous,
                     target.field == NO_FIELD ? 0 : target.sign);
    State got = state_take(harness);
    assert_memory_near(got, TOLERANCE);
    assert_near(harness, "the target", state_field(got, PREVIOUS), harness->reference->previous,
                slab->own, TOLERANCE);

    for (int i = 0; i < slab->medium.absorber_count; i++) {
        const Absorber *absorber = &slab->medium.absorbers[i];
        Box part = box_intersect(absorber->region.box, slab->own), psi_part = part;
        if (absorber->region.axis == AXIS_X) {
            psi_part = box_intersect(harness->wave->psi[i].box, harness->all);
            if (!box_is_empty(part))
                assert_near(harness, "psi on a ghost plane",
                            state_array(got, &harness->wave->psi[i]),
                            harness->reference->psi[AXIS_X], psi_part, TOLERANCE);
        }
        paste_cells(state_array(wanted, &harness->wave->psi[i]),
                    state_array(got, &harness->wave->psi[i]), psi_part);
        paste_cells(state_array(wanted, &harness->wave->zeta[i]),
                    state_array(got, &harness->wave->zeta[i]), part);
        if (target.field != NO_FIELD)
            paste_cells(state_field(wanted, PREVIOUS), state_field(got, PREVIOUS), part);
    }
    assert_same_state(got, wanted);

    for (int i = 1; i < family_count; i++) {
        setup.kernel = families[i];
        Harness *other = harness_create(setup);
        other->note = ", against portable";
        other->backend->operators.absorb(other->wave, STREAM_EDGE, CURRENT, target, slab->own);
        assert_same_state(state_take(other), wanted);
        harness_destroy(other);
    }
    state_free(wanted);
    harness_destroy(harness);
}

static const Target TARGETS[] = {{PREVIOUS, 1}, {PREVIOUS, -1}, {NO_FIELD, 1}};

Test(absorb, the_regions_match_float64_and_every_family_gives_the_same_bits) {
    for (int i = 0; i < (int)COUNT_OF(CASES); i++)
        for (int k = 0; k < ORDERS; k++) {
            SlabCase setup = CASES[i];
            setup.order = EVERY_ORDER[k];
            check_absorb(setup, TARGETS[(i + k) % 3]);
        }
    check_absorb((SlabCase){{3, 0, 4}, 16, .layer_width = MAX_LAYER_WIDTH}, TARGETS[0]);
}

Test(absorb, a_seam_inside_a_region_keeps_psi_on_the_ghost_planes) {
    for (int k = 0; k < ORDERS; k++)
        for (int member = 0; member < 5; member++)
            check_absorb((SlabCase){{k % 2 ? 44 : 68, k % 3 ? 0 : 1, 5},
                                    EVERY_ORDER[k],
                                    .layer_width = k % 2 ? 18 : 7,
                                    .members = 5,
                                    .member = member},
                         TARGETS[(member + k) % 2]);
}

/* Grows a box until it has all of each PML region, or none of it, across that PML region. */
static Box with_whole_regions(const Slab *slab, Box box) {
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < slab->medium.absorber_count; i++) {
            PmlRegion region = slab->medium.absorbers[i].region;
            int axis = region.axis;
            if (!box_is_empty(box_intersect(box, region.box)))
                box = box_join(box, box_with(box, axis, region.box.lo[axis], region.box.hi[axis]));
            box.lo[AXIS_Z] -= box.lo[AXIS_Z] % BOX_ALIGNMENT;
            box.hi[AXIS_Z] = round_up(box.hi[AXIS_Z], BOX_ALIGNMENT);
        }
    return box_intersect(box, slab->own);
}

Test(absorb, a_box_comes_out_as_in_the_whole_and_nothing_outside_it_changes) {
    Dice dice = {4};
    for (int k = 0; k < ORDERS; k++) {
        Harness *harness =
            harness_create((SlabCase){{30, k % 2 ? 33 : 0, 75}, EVERY_ORDER[k], .layer_width = 4});
        const Slab *slab = harness->slab;
        State start = state_take(harness);
        harness->backend->operators.absorb(harness->wave, STREAM_MAIN, CURRENT, TARGETS[0],
                                           harness->all);
        State whole = state_take(harness);
        for (int i = 0; i < 10; i++) {
            Box box = with_whole_regions(slab, harness_random_box(harness, &dice, harness->all));
            if (i == 0)
                box.hi[AXIS_Y] = box.lo[AXIS_Y];
            harness->note = scratch_format(", box %s", box_text(box));
            harness->backend->device.copy(STREAM_MAIN, harness->wave->block.base, start.floats,
                                          harness->wave->block.bytes);
            State wanted = state_take(harness);
            paste_cells(state_field(wanted, PREVIOUS), state_field(whole, PREVIOUS), box);
            for (int region = 0; region < slab->medium.absorber_count; region++) {
                const Array *psi = &harness->wave->psi[region],
                            *zeta = &harness->wave->zeta[region];
                paste_cells(state_array(wanted, psi), state_array(whole, psi), box);
                paste_cells(state_array(wanted, zeta), state_array(whole, zeta), box);
            }
            harness->backend->operators.absorb(harness->wave, STREAM_MAIN, CURRENT, TARGETS[0],
                                               box);
            assert_same_state(state_take(harness), wanted);
            state_free(wanted);
        }
        harness_destroy(harness);
    }
}

static void check_between(SlabCase setup) {
    Harness *once = harness_create(setup), *twice = harness_create(setup);
    once->backend->operators.absorb_between(once->wave, PREVIOUS, CURRENT, once->all);
    twice->backend->operators.absorb(twice->wave, STREAM_MAIN, PREVIOUS, (Target){CURRENT, 1},
                                     twice->all);
    twice->backend->operators.absorb(twice->wave, STREAM_MAIN, CURRENT, (Target){PREVIOUS, -1},
                                     twice->all);
    assert_same_state(state_take(once), state_take(twice));
    harness_destroy(once);
    harness_destroy(twice);
}

Test(absorb, both_sides_of_a_level_at_one_visit_give_the_bits_of_two) {
    /* PML regions that are apart, that are merged, and that meet a free surface. */
    static const int64_t SHAPES[][AXES] = {{30, 33, 75}, {40, 0, 50}, {21, 3, 22}, {2, 19, 3}};
    for (int i = 0; i < 4 * ORDERS; i++) {
        const int64_t *shape = SHAPES[i / ORDERS];
        SlabCase setup = {{shape[AXIS_X], shape[AXIS_Y], shape[AXIS_Z]},
                          EVERY_ORDER[i % ORDERS],
                          .layer_width = 1 + i % 11,
                          .free_surface = i % 5 < 2};
        check_between(setup);
    }
}

/* A GPU cuts rows into runs, and takes a region across z along with the run that holds it. */
Test(absorb, one_visit_serves_rows_of_any_length_and_regions_too_wide_for_a_run) {
    for (int depth = 11; depth < 45; depth += 3)
        check_between((SlabCase){{10, 0, depth}, 8, .layer_width = 20, .free_surface = depth % 2});
    check_between((SlabCase){{9, 10, 33}, 8, .layer_width = 13});
    check_between((SlabCase){{9, 9, 12}, 8, .layer_width = 30, .free_surface = true});
    check_between((SlabCase){{9, 0, 20}, 8, .layer_width = 70});
}

/* On a GPU, the visits to a corner are blocks of one launch, which here fill the device many times.
 */
Test(absorb, the_visits_to_the_corners_of_a_larger_grid_keep_their_order) {
    check_between((SlabCase){{61, 50, 107}, 8, .layer_width = 20});
}
