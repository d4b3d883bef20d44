#include "kernels/cpu/cpu.h"
#include "tests/support/dice.h"
#include "tests/support/program.h"
#include "tests/unit/kernels/state.h"

#include <string.h>
#include <unistd.h>

enum { STEP = 4 };

/* The operators one after another on the whole box, in the order of kernels/backend.h. */
static void take_single_steps(const Harness *harness, Box box) {
    const OperatorTable *operators = &harness->backend->operators;
    const Wavefield *wave = harness->wave;
    bool has_q = domain_has_q(&harness->slab->partition.domain);
    bool sets = wave->points.sources.mode == SOURCE_SET;
    Target before = {PREVIOUS, -1}, after = {CURRENT, 1};
    if (has_q)
        operators->attenuate(wave, STREAM_MAIN, CURRENT, before, box);
    operators->absorb(wave, STREAM_MAIN, CURRENT, before, box);
    if (!sets)
        operators->inject(wave, STREAM_MAIN, STEP, before, wave->slab->held);
    operators->advance(wave, STREAM_MAIN, (Pass){STEP, 1, PREVIOUS, CURRENT, 0, 0}, box);
    if (sets)
        operators->inject(wave, STREAM_MAIN, STEP + 1, before, wave->slab->held);

    operators->advance(wave, STREAM_MAIN, (Pass){STEP + 1, 1, CURRENT, PREVIOUS, 0, 0}, box);
    if (!sets)
        operators->inject(wave, STREAM_MAIN, STEP + 1, after, wave->slab->held);
    operators->absorb(wave, STREAM_MAIN, PREVIOUS, after, box);
    if (has_q)
        operators->attenuate(wave, STREAM_MAIN, PREVIOUS, after, box);
    if (sets)
        operators->inject(wave, STREAM_MAIN, STEP + 2, after, wave->slab->held);
}

static void check_in_place(const Harness *harness, int64_t tile_rows, Box box) {
    const Block *block = &harness->wave->block;
    State start = state_take(harness);
    take_single_steps(harness, box);
    State wanted = state_take(harness);
    harness->backend->device.copy(STREAM_MAIN, block->base, start.floats, block->bytes);
    CpuTiles *tiling = harness->slab->prepared;
    tiling->tile_rows = tile_rows;
    tiling->has_short_runs = true;
    harness->backend->operators.take_two_steps(
        harness->wave, (Pass){STEP, 2, PREVIOUS, CURRENT, PREVIOUS, CURRENT}, box);
    tiling->has_short_runs = false;
    assert_same_state(state_take(harness), wanted);
    state_free(wanted);
    state_free(start);
}

static void need_cpu(void) {
    if (test_backend_is_cuda())
        cr_skip_test("only the CPU steps in place");
}

/* Grids with room for several threads and tiles, and ones whose PML regions have met. */
Test(wavefront, two_steps_in_place_give_the_bits_of_single_steps) {
    need_cpu();
    static const SlabCase CASES[] = {
        {{83, 45, 17}, .layer_width = 0},
        {{61, 47, 9}, .layer_width = 5, .q = true},
        {{58, 35, 21}, .layer_width = 2, .free_surface = true, .density = true},
        {{3, 70, 2}, .layer_width = 9, .free_surface = true},
        {{70, 2, 5}, .layer_width = 6},
        {{9, 5, 245}, .layer_width = 2, .free_surface = true}};
    KernelKind families[KERNEL_KINDS];
    int family_count = harness_families(families);
    for (int i = 0; i < (int)COUNT_OF(CASES); i++)
        for (int k = 0; k < ORDERS; k++) {
            SlabCase setup = CASES[i];
            setup.order = EVERY_ORDER[k];
            setup.kernel = families[(i + k) % family_count];
            Harness *harness = harness_create(setup);
            harness_add_points(harness, (i + k / 2) % 2 ? SOURCE_SET : SOURCE_ADD, 0);
            check_in_place(harness, 1 + (i * 7 + k * 5) % 20, harness->all);
            harness_destroy(harness);
        }
}

Test(wavefront, a_box_may_have_the_regions_of_one_side_or_of_none) {
    need_cpu();
    Harness *harness = harness_create((SlabCase){{80, 60, 40}, 8, .layer_width = 4});
    static const Box BOXES[] = {{{0, 0, 0}, {71, 53, 32}},
                                {{9, 11, 16}, {88, 68, 48}},
                                {{8, 8, 16}, {80, 60, 32}},
                                {{30, 30, 16}, {31, 31, 32}},
                                {{30, 30, 16}, {30, 40, 32}}};
    for (size_t i = 0; i < COUNT_OF(BOXES); i++) {
        harness->note = scratch_format(", box %s", box_text(BOXES[i]));
        check_in_place(harness, 9, BOXES[i]);
    }
    harness_destroy(harness);
}

Test(wavefront, random_grids_are_cut_safely_for_many_threads) {
    need_cpu();
    Dice dice = {7};
    Device device;
    for (int i = 0; i < 12; i++) {
        assert_ok(
            harness_backend()->device.open(0, (int)dice_integer(&dice, 2, 12), &device, &error));
        SlabCase setup = {{dice_integer(&dice, 40, 220), dice_integer(&dice, 10, 50), 8},
                          EVERY_ORDER[i % ORDERS],
                          .layer_width = i % 3 * 3};
        Harness *harness = harness_create(setup);
        harness_add_points(harness, SOURCE_ADD, 0);
        check_in_place(harness, dice_integer(&dice, 8, 40), harness->all);
        harness_destroy(harness);
    }
}

/* One thread's share of the trial ends among the last planes of this grid. A walk that ended inside
 * a PML region would never finish. */
Test(wavefront, the_trial_of_tiles_takes_pml_regions_whole) {
    need_cpu();
    Partition partition =
        harness_partition((SlabCase){{168, 164, 164}, 8, .layer_width = 20, .two_steps = true});
    Device device;
    Slab *slab;
    Wavefield *wave;
    assert_ok(cpu_backend.device.open(0, 1, &device, &error));
    assert_ok(slab_create(&cpu_backend, &partition, 0, &slab, &error));
    assert_ok(wavefield_create(slab, &wave, &error));
    cr_assert(wavefield_steps_in_place(wave));
    alarm(PATIENCE_S);
    assert_ok(cpu_backend.operators.prepare(slab, wave, &error));
    cr_assert_not_null(strstr(slab->kernel_name, "two steps a pass, tiles of"));
    wavefield_destroy(wave);
    slab_destroy(slab);
}
