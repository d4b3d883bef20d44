#include "tests/unit/kernels/harness.h"

#include "proto/pml_profile.h"
#include "tests/support/program.h"

#include <inttypes.h>

enum { THREADS = 3, SOURCES = 3, SOURCE_CELLS = 40, MOST_TERMS = 3 };

const int EVERY_ORDER[ORDERS] = {2, 4, 6, 8, 12, 16};

static const Backend *backend;
static Device device;

const Backend *harness_unopened_backend(void) {
#if ISOFD_CUDA
    if (test_backend_is_cuda())
        return &cuda_backend;
#endif
    cr_assert_not(test_backend_is_cuda(), "this build has no CUDA back end");
    return &cpu_backend;
}

const Backend *harness_backend(void) {
    if (!backend) {
        /* Lone slabs get four fields too, so that `advance` can take two steps on a whole grid. */
        static Backend copy;
        static BackendTraits traits;
        copy = *harness_unopened_backend();
        traits = *copy.traits;
        traits.layout.steps_in_place = false;
        copy.traits = &traits;
        backend = &copy;
        assert_ok(backend->device.open(0, THREADS, &device, &error));
    }
    return backend;
}

const Device *harness_device(void) {
    harness_backend();
    return &device;
}

int harness_families(KernelKind families[KERNEL_KINDS]) {
    int count = 0;
    for (KernelKind kind = KERNEL_PORTABLE; kind < KERNEL_KINDS; kind++)
        if (harness_device()->kernels & 1U << kind)
            families[count++] = kind;
    cr_assert(count > 0 && families[0] == KERNEL_PORTABLE, "the device has no portable kernels");
    return count;
}

Partition harness_partition(SlabCase setup) {
    bool flat = setup.shape[AXIS_Y] == 0;
    Domain domain = {
        .window_shape = {setup.shape[AXIS_X], flat ? 1 : setup.shape[AXIS_Y], setup.shape[AXIS_Z]},
        .spacing_m = {10, 12.5, 8},
        .dt_s = 1e-3,
        .fastest_m_s = 3000,
        .frequency_hz = 15,
        .q_frequency_hz = setup.q ? 15 : 0,
        .q_top_hz = setup.q ? 40 : 0,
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

void harness_upload(const Harness *harness, const Array *array, const double *volume) {
    Box box = box_intersect(array->box, harness->all);
    if (box_is_empty(box))
        return;
    float *dense = scratch_alloc(box_cells(box), sizeof *dense), *next = dense;
    FOR_CELLS(box, x, y, z) {
        *next++ = (float)volume[reference_index(harness->reference, x, y, z)];
    }
    assert_ok(harness->backend->device.write(array, box, dense, &error));
    scratch_free(dense);
}

void harness_set_cell(const Harness *harness, const Array *array, Box cell, float value) {
    assert_ok(harness->backend->device.write(array, cell, &value, &error));
}

/* Every value is a float, so that the slab and the reference start from the same numbers. */
static void fill_randomly(const Harness *harness, Dice *dice, double *volume, double least,
                          double most) {
    for (int64_t i = 0; i < harness->reference->cells; i++)
        volume[i] = (float)dice_real(dice, least, most);
}

static void clear_surface(const Harness *harness, double *volume) {
    if (harness->reference->domain.free_surface)
        for (int64_t i = 0; i < harness->reference->cells; i += harness->all.hi[AXIS_Z])
            volume[i] = 0;
}

int64_t harness_nearest_in_window(const Domain *domain, int64_t index) {
    Box all = domain_box(domain), window = domain_window(domain);
    int64_t nearest = 0, stride = 1;
    for (int axis = AXIS_Z; axis >= AXIS_X; stride *= all.hi[axis--])
        nearest +=
            stride * clamp_i64(index / stride % all.hi[axis], window.lo[axis], window.hi[axis] - 1);
    return nearest;
}

static void load_medium(Harness *harness, Dice *dice) {
    Reference *reference = harness->reference;
    const Slab *slab = harness->slab;
    fill_randomly(harness, dice, reference->speed, 0.02, 0.09);
    for (int64_t i = 0; i < reference->cells; i++)
        reference->speed[i] = reference->speed[harness_nearest_in_window(&reference->domain, i)];
    clear_surface(harness, reference->speed);
    harness_upload(harness, &slab->medium.speed, reference->speed);
    if (!reference->domain.has_density)
        return;
    double *volume = scratch_alloc(reference->cells, sizeof *volume);
    fill_randomly(harness, dice, reference->potential, -0.5, 0.5);
    for (int64_t i = 0; i < reference->cells; i++)
        volume[i] = slab->weights.centre - reference->potential[i];
    harness_upload(harness, &slab->medium.centre, volume);
    fill_randomly(harness, dice, volume, 0.5, 1.5);
    harness_upload(harness, &slab->medium.root_density, volume);
    harness->root_density = volume;
}

static void load_absorber(const Harness *harness, Dice *dice, int number) {
    const Absorber *absorber = &harness->slab->medium.absorbers[number];
    Reference *reference = harness->reference;
    int axis = absorber->region.axis;
    Box region = box_intersect(absorber->region.box, harness->all);
    int64_t length = box_length(absorber->region.box, axis);
    float *decay = scratch_alloc(2 * length, sizeof *decay), *gain = decay + length;
    pml_profile_fill(&reference->domain, absorber->region, decay, gain);
    for (int64_t i = region.lo[axis]; i < region.hi[axis]; i++) {
        reference->decay[axis][i] = decay[i - region.lo[axis]];
        reference->gain[axis][i] = gain[i - region.lo[axis]];
    }
    FOR_CELLS(region, x, y, z) {
        int64_t at[AXES] = {x, y, z}, cell = reference_index(reference, x, y, z);
        if (reference->gain[axis][at[axis]] == 0)
            continue;
        reference->psi[axis][cell] = (float)dice_real(dice, -1, 1);
        reference->zeta[axis][cell] = (float)dice_real(dice, -1, 1);
    }
    harness_upload(harness, &harness->wave->psi[number], reference->psi[axis]);
    harness_upload(harness, &harness->wave->zeta[number], reference->zeta[axis]);
}

static void load_state(const Harness *harness, Dice *dice) {
    Reference *reference = harness->reference;
    harness->backend->device.zero(STREAM_MAIN, harness->wave->block.base,
                                  harness->wave->block.bytes);
    for (int field = PREVIOUS; field <= CURRENT; field++) {
        double *volume = field == CURRENT ? reference->current : reference->previous;
        fill_randomly(harness, dice, volume, -1, 1);
        clear_surface(harness, volume);
        harness_upload(harness, &harness->wave->fields[field], volume);
    }
    for (int i = 0; i < harness->slab->medium.absorber_count; i++)
        load_absorber(harness, dice, i);
}

/* The reference knows nothing of these. */
static void load_attenuation(const Harness *harness, Dice *dice) {
    double *volume = scratch_alloc(harness->reference->cells, sizeof *volume);
    fill_randomly(harness, dice, volume, 0, 0.1);
    harness_upload(harness, &harness->slab->medium.inverse_q, volume);
    for (int i = 0; i < RELAXATION_FIELDS; i++) {
        fill_randomly(harness, dice, volume, -1, 1);
        clear_surface(harness, volume);
        harness_upload(harness, &harness->wave->relaxation[i], volume);
    }
    scratch_free(volume);
}

Harness *harness_create(SlabCase setup) {
    Harness *harness = scratch_alloc(1, sizeof *harness);
    Partition partition = harness_partition(setup);
    cr_assert(domain_is_valid(&partition.domain) && partition_unmet_halo(&partition) == 0);
    harness->backend = harness_backend();
    harness->note = "";
    harness->all = domain_box(&partition.domain);
    harness->reference = reference_create(&partition.domain);
    assert_ok(slab_create(harness->backend, &partition, setup.member, &harness->slab, &error));
    assert_ok(wavefield_create(harness->slab, &harness->wave, &error));
    Dice dice = {1};
    load_medium(harness, &dice);
    assert_ok(harness->backend->operators.prepare(harness->slab, harness->wave, &error));
    load_state(harness, &dice);
    if (setup.q)
        load_attenuation(harness, &dice);
    snprintf(harness->name, sizeof harness->name,
             "%" PRId64 "x%" PRId64 "x%" PRId64 ", order %d, layer %d%s%s, member %d of %d (%s)",
             setup.shape[AXIS_X], setup.shape[AXIS_Y], setup.shape[AXIS_Z], setup.order,
             setup.layer_width, setup.free_surface ? ", free surface" : "",
             setup.density ? ", density" : "", setup.member, partition.members,
             harness->slab->kernel_name);
    return harness;
}

void harness_destroy(Harness *harness) {
    wavefield_destroy(harness->wave);
    slab_destroy(harness->slab);
    reference_destroy(harness->reference);
    scratch_free(harness->root_density);
}

void harness_clear(Harness *harness) {
    Reference *reference = harness->reference;
    size_t bytes = reference->cells * sizeof(double);
    memset(reference->current, 0, bytes);
    memset(reference->previous, 0, bytes);
    for (int axis = 0; axis < AXES; axis++) {
        memset(reference->psi[axis], 0, bytes);
        memset(reference->zeta[axis], 0, bytes);
    }
    harness->backend->device.zero(STREAM_MAIN, harness->wave->block.base,
                                  harness->wave->block.bytes);
}

static void drain(Stream stream) {
    bool drained = false;
    assert_ok(harness_backend()->device.finish(stream, PATIENCE_S, &drained, &error));
    cr_assert(drained, "stream %d never drained", stream);
}

void *harness_fetch(const void *memory, int64_t bytes) {
    void *copy = scratch_alloc(bytes, 1);
    drain(STREAM_EDGE);
    harness_backend()->device.copy(STREAM_MAIN, copy, memory, bytes);
    drain(STREAM_MAIN);
    return copy;
}

Box harness_random_box(const Harness *harness, Dice *dice, Box within) {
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
    box.hi[AXIS_Z] = min_i64(round_up(box.hi[AXIS_Z], BOX_ALIGNMENT), harness->all.hi[AXIS_Z]);
    return box;
}

static Sources make_sources(const Harness *harness, Dice *dice, SourceMode mode) {
    SourceCell *cells = scratch_alloc(SOURCE_CELLS + 2, sizeof *cells);
    SourceTerm *terms = scratch_alloc((SOURCE_CELLS + 2L) * MOST_TERMS, sizeof *terms);
    float *wavelets = scratch_alloc((int64_t)SOURCES * WAVELET_SAMPLES, sizeof *wavelets);
    Sources sources = {mode, 0, cells, terms, wavelets, .samples = WAVELET_SAMPLES};
    for (int i = 0; i < SOURCES * WAVELET_SAMPLES; i++)
        wavelets[i] = (float)dice_real(dice, -1, 1);
    Box usable = harness->all;
    usable.lo[AXIS_Z] = harness->reference->domain.free_surface;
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
static Taps make_taps(const Harness *harness, Dice *dice, int number) {
    static const int WIDTHS[] = {1, 8, 8, 8, MAX_TAPS, 12, 5, 3};
    Box held = harness->slab->held;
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

void harness_add_points(Harness *harness, SourceMode mode, int receivers) {
    Dice dice = {2};
    harness->sources = make_sources(harness, &dice, mode);
    Sources held = harness->sources;
    held.cell_count = 0;
    for (int64_t i = 0; i < harness->sources.cell_count; i++) {
        const int32_t *at = harness->sources.cells[i].at;
        Box cell = box_of_cell(at[AXIS_X], at[AXIS_Y], at[AXIS_Z]);
        if (!box_contains(harness->slab->held, cell))
            continue;
        if (held.cell_count++ == 0)
            held.cells = &harness->sources.cells[i];
        held.box = box_join(held.box, cell);
    }
    harness->taps = scratch_alloc(receivers, sizeof *harness->taps);
    for (int i = 0; i < receivers; i++)
        harness->taps[i] = make_taps(harness, &dice, i);
    Receivers list = {.count = receivers, .taps = harness->taps, .rows = WAVELET_SAMPLES};
    assert_ok(wavefield_set_points(harness->wave, &held, (SOURCE_CELLS + 2L) * MOST_TERMS, SOURCES,
                                   &list, &error));
}

double harness_source_value(const Harness *harness, int64_t cell, int64_t step) {
    const Sources *sources = &harness->sources;
    const SourceTerm *terms = sources->terms + sources->cells[cell].first_term;
    double sum = 0;
    for (int i = 0; i < sources->cells[cell].term_count; i++)
        sum +=
            (double)terms[i].weight * sources->wavelets[terms[i].source * sources->samples + step];
    return sum;
}

float *harness_traces(const Harness *harness) {
    const Receivers *receivers = &harness->wave->points.receivers;
    return harness_fetch(receivers->block,
                         receivers->rows * receivers->count * (int64_t)sizeof(float));
}
