#include "tests/unit/kernels/harness.h"

#include "kernels/pml_profile.h"
#include "tests/support/program.h"

#include <inttypes.h>

enum { THREADS = 3, SOURCES = 3, SOURCE_CELLS = 40, MOST_TERMS = 3 };

const int EVERY_ORDER[ORDERS] = {2, 4, 6, 8, 12, 16};

static const Backend *backend;
static Device device;

const Backend *rig_unopened_backend(void) {
#if ISOFD_CUDA
    if (test_backend_is_cuda())
        return &cuda_backend;
#endif
    cr_assert_not(test_backend_is_cuda(), "this build has no CUDA back end");
    return &cpu_backend;
}

const Backend *rig_backend(void) {
    if (!backend) {
        backend = rig_unopened_backend();
        assert_ok(backend->open(0, THREADS, &device, &error));
    }
    return backend;
}

const Device *rig_device(void) {
    rig_backend();
    return &device;
}

int rig_families(KernelKind families[KERNEL_KINDS]) {
    int count = 0;
    for (KernelKind kind = KERNEL_PORTABLE; kind < KERNEL_KINDS; kind++)
        if (rig_device()->kernels & 1U << kind)
            families[count++] = kind;
    cr_assert(count > 0 && families[0] == KERNEL_PORTABLE, "the device has no portable kernels");
    return count;
}

Partition rig_partition(Case setup) {
    bool flat = setup.shape[AXIS_Y] == 0;
    Domain domain = {
        .window_shape = {setup.shape[AXIS_X], flat ? 1 : setup.shape[AXIS_Y], setup.shape[AXIS_Z]},
        .spacing_m = {10, 12.5, 8},
        .dt_s = 1e-3,
        .fastest_m_s = 3000,
        .frequency_hz = 15,
        .dimensions = flat ? 2 : 3,
        .order = setup.order,
        .layer_width = setup.layer_width,
        .free_surface = setup.free_surface,
        .has_density = setup.density};
    return (Partition){.domain = domain,
                       .members = setup.members ? setup.members : 1,
                       .steps_per_pass = setup.two_steps ? 2 : 1,
                       .kernel = setup.kernel};
}

void rig_upload(const Rig *rig, const Array *array, const double *volume) {
    Box box = box_intersect(array->box, rig->all);
    if (box_is_empty(box))
        return;
    float *dense = scratch_alloc(box_cells(box), sizeof *dense), *next = dense;
    FOR_CELLS(box, x, y, z) {
        *next++ = (float)volume[reference_index(rig->reference, x, y, z)];
    }
    assert_ok(rig->backend->write(array, box, dense, &error));
    scratch_free(dense);
}

void rig_set_cell(const Rig *rig, const Array *array, Box cell, float value) {
    assert_ok(rig->backend->write(array, cell, &value, &error));
}

/* Every value is a float, so that the slab and the reference start from the same numbers. */
static void fill_randomly(const Rig *rig, Dice *dice, double *volume, double least, double most) {
    for (int64_t i = 0; i < rig->reference->cells; i++)
        volume[i] = (float)dice_real(dice, least, most);
}

static void clear_surface(const Rig *rig, double *volume) {
    if (rig->reference->domain.free_surface)
        for (int64_t i = 0; i < rig->reference->cells; i += rig->all.hi[AXIS_Z])
            volume[i] = 0;
}

static void load_medium(Rig *rig, Dice *dice) {
    Reference *reference = rig->reference;
    const Slab *slab = rig->slab;
    fill_randomly(rig, dice, reference->speed, 0.02, 0.09);
    clear_surface(rig, reference->speed);
    rig_upload(rig, &slab->speed, reference->speed);
    if (!reference->domain.has_density)
        return;
    double *volume = scratch_alloc(reference->cells, sizeof *volume);
    fill_randomly(rig, dice, reference->potential, -0.5, 0.5);
    for (int64_t i = 0; i < reference->cells; i++)
        volume[i] = slab->weights.centre - reference->potential[i];
    rig_upload(rig, &slab->centre, volume);
    fill_randomly(rig, dice, volume, 0.5, 1.5);
    rig_upload(rig, &slab->root_density, volume);
    rig->root_density = volume;
}

static void load_absorber(const Rig *rig, Dice *dice, const Absorber *absorber) {
    Reference *reference = rig->reference;
    int axis = absorber->zone.axis;
    Box zone = box_intersect(absorber->zone.box, rig->all);
    int64_t length = box_length(absorber->zone.box, axis);
    float *decay = scratch_alloc(2 * length, sizeof *decay), *gain = decay + length;
    profile_fill(&reference->domain, absorber->zone, decay, gain);
    for (int64_t i = zone.lo[axis]; i < zone.hi[axis]; i++) {
        reference->decay[axis][i] = decay[i - zone.lo[axis]];
        reference->gain[axis][i] = gain[i - zone.lo[axis]];
    }
    FOR_CELLS(zone, x, y, z) {
        int64_t at[AXES] = {x, y, z}, cell = reference_index(reference, x, y, z);
        if (reference->gain[axis][at[axis]] == 0)
            continue;
        reference->psi[axis][cell] = (float)dice_real(dice, -1, 1);
        reference->zeta[axis][cell] = (float)dice_real(dice, -1, 1);
    }
    rig_upload(rig, &absorber->psi, reference->psi[axis]);
    rig_upload(rig, &absorber->zeta, reference->zeta[axis]);
}

static void load_state(const Rig *rig, Dice *dice) {
    Reference *reference = rig->reference;
    rig->backend->zero(LANE_MAIN, rig->slab->state.base, rig->slab->state.bytes);
    for (int field = PREVIOUS; field <= CURRENT; field++) {
        double *volume = field == CURRENT ? reference->current : reference->previous;
        fill_randomly(rig, dice, volume, -1, 1);
        clear_surface(rig, volume);
        rig_upload(rig, &rig->slab->fields[field], volume);
    }
    for (int i = 0; i < rig->slab->absorber_count; i++)
        load_absorber(rig, dice, &rig->slab->absorbers[i]);
}

Rig *rig_create(Case setup) {
    Rig *rig = scratch_alloc(1, sizeof *rig);
    Partition partition = rig_partition(setup);
    cr_assert(domain_is_valid(&partition.domain) && partition_unmet_halo(&partition) == 0);
    rig->backend = rig_backend();
    rig->note = "";
    rig->all = domain_box(&partition.domain);
    rig->reference = reference_create(&partition.domain);
    assert_ok(slab_create(rig->backend, &partition, setup.member, &rig->slab, &error));
    Dice dice = {1};
    load_medium(rig, &dice);
    assert_ok(rig->backend->prepare(rig->slab, &error));
    load_state(rig, &dice);
    snprintf(rig->name, sizeof rig->name,
             "%" PRId64 "x%" PRId64 "x%" PRId64 ", order %d, layer %d%s%s, member %d of %d (%s)",
             setup.shape[AXIS_X], setup.shape[AXIS_Y], setup.shape[AXIS_Z], setup.order,
             setup.layer_width, setup.free_surface ? ", free surface" : "",
             setup.density ? ", density" : "", setup.member, partition.members,
             rig->slab->kernel_name);
    return rig;
}

void rig_destroy(Rig *rig) {
    slab_destroy(rig->slab);
    reference_destroy(rig->reference);
    scratch_free(rig->root_density);
}

void rig_clear(Rig *rig) {
    Reference *reference = rig->reference;
    size_t bytes = reference->cells * sizeof(double);
    memset(reference->current, 0, bytes);
    memset(reference->previous, 0, bytes);
    for (int axis = 0; axis < AXES; axis++) {
        memset(reference->psi[axis], 0, bytes);
        memset(reference->zeta[axis], 0, bytes);
    }
    rig->backend->zero(LANE_MAIN, rig->slab->state.base, rig->slab->state.bytes);
}

static void drain(Lane lane) {
    bool drained = false;
    assert_ok(rig_backend()->finish(lane, PATIENCE_S, &drained, &error));
    cr_assert(drained, "lane %d never drained", lane);
}

void *rig_fetch(const void *memory, int64_t bytes) {
    void *copy = scratch_alloc(bytes, 1);
    drain(LANE_EDGE);
    rig_backend()->copy(LANE_MAIN, copy, memory, bytes);
    drain(LANE_MAIN);
    return copy;
}

Box rig_random_box(const Rig *rig, Dice *dice, Box within) {
    Box box;
    for (int axis = 0; axis < AXES; axis++) {
        box.lo[axis] = dice_integer(dice, within.lo[axis], within.hi[axis] - 1);
        box.hi[axis] = dice_integer(dice, box.lo[axis] + 1, within.hi[axis]);
        if (dice_chance(dice, 0.3))
            box.lo[axis] = within.lo[axis];
        if (dice_chance(dice, 0.3))
            box.hi[axis] = within.hi[axis];
    }
    box.lo[AXIS_Z] -= box.lo[AXIS_Z] % BOX_ALIGNMENT;
    box.hi[AXIS_Z] = min_i64(round_up(box.hi[AXIS_Z], BOX_ALIGNMENT), rig->all.hi[AXIS_Z]);
    return box;
}

static Sources make_sources(const Rig *rig, Dice *dice, SourceMode mode) {
    SourceCell *cells = scratch_alloc(SOURCE_CELLS + 2, sizeof *cells);
    SourceTerm *terms = scratch_alloc((SOURCE_CELLS + 2L) * MOST_TERMS, sizeof *terms);
    float *wavelets = scratch_alloc((int64_t)SOURCES * WAVELET_SAMPLES, sizeof *wavelets);
    Sources sources = {mode, 0, cells, terms, wavelets, WAVELET_SAMPLES, {{0}, {0}}};
    for (int i = 0; i < SOURCES * WAVELET_SAMPLES; i++)
        wavelets[i] = (float)dice_real(dice, -1, 1);
    Box usable = rig->all;
    usable.lo[AXIS_Z] = rig->reference->domain.free_surface;
    int64_t remaining = box_cells(usable);
    int32_t term_count = 0;
    FOR_CELLS(usable, x, y, z) {
        bool is_corner = --remaining == 0 || sources.cell_count == 0;
        bool is_chosen = dice_integer(dice, 0, box_cells(usable)) < SOURCE_CELLS;
        if (!is_corner && !(is_chosen && sources.cell_count < SOURCE_CELLS))
            continue;
        int32_t count = (int32_t)dice_integer(dice, 1, MOST_TERMS);
        cells[sources.cell_count++] =
            (SourceCell){{(int32_t)x, (int32_t)y, (int32_t)z}, term_count, count};
        for (int32_t i = 0; i < count; i++)
            terms[term_count++] = (SourceTerm){(int32_t)dice_integer(dice, 0, SOURCES - 1),
                                               (float)dice_real(dice, -1, 1)};
    }
    return sources;
}

/* The first two receivers are in opposite corners. */
static Taps make_taps(const Rig *rig, Dice *dice, int number) {
    static const int WIDTHS[] = {1, 8, 8, 8, MAX_TAPS, 12, 5, 3};
    Box held = rig->slab->held;
    Taps taps = {0};
    for (int axis = 0; axis < AXES; axis++) {
        int64_t count =
            min_i64(WIDTHS[dice_integer(dice, 0, COUNT_OF(WIDTHS) - 1)], box_length(held, axis));
        int64_t least = held.lo[axis], most = held.hi[axis] - count;
        taps.count[axis] = (int32_t)count;
        taps.first[axis] =
            (int32_t)dice_integer(dice, number == 1 ? most : least, number == 0 ? least : most);
        for (int i = 0; i < count; i++)
            taps.weight[axis][i] = (float)dice_real(dice, -0.6, 0.6);
    }
    return taps;
}

void rig_add_points(Rig *rig, SourceMode mode, int receivers) {
    Dice dice = {2};
    rig->sources = make_sources(rig, &dice, mode);
    Sources held = rig->sources;
    held.cell_count = 0;
    for (int64_t i = 0; i < rig->sources.cell_count; i++) {
        const int32_t *at = rig->sources.cells[i].at;
        Box cell = box_of_cell(at[AXIS_X], at[AXIS_Y], at[AXIS_Z]);
        if (!box_contains(rig->slab->held, cell))
            continue;
        if (held.cell_count++ == 0)
            held.cells = &rig->sources.cells[i];
        held.box = box_join(held.box, cell);
    }
    rig->taps = scratch_alloc(receivers, sizeof *rig->taps);
    for (int i = 0; i < receivers; i++)
        rig->taps[i] = make_taps(rig, &dice, i);
    Receivers list = {.count = receivers, .taps = rig->taps, .rows = WAVELET_SAMPLES};
    assert_ok(slab_set_points(rig->slab, &held, (SOURCE_CELLS + 2L) * MOST_TERMS, SOURCES, &list,
                              &error));
}

double rig_source_value(const Rig *rig, int64_t cell, int64_t step) {
    const Sources *sources = &rig->sources;
    const SourceTerm *terms = sources->terms + sources->cells[cell].first_term;
    double sum = 0;
    for (int i = 0; i < sources->cells[cell].term_count; i++)
        sum +=
            (double)terms[i].weight * sources->wavelets[terms[i].source * sources->samples + step];
    return sum;
}

float *rig_traces(const Rig *rig) {
    const Receivers *receivers = &rig->slab->receivers;
    return rig_fetch(receivers->block, receivers->rows * receivers->count * (int64_t)sizeof(float));
}
