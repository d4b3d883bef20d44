#include "kernels/backend.h"
#include "proto/pml_profile.h"

#include <math.h>
#include <stdlib.h>

enum { PIECE_ALIGNMENT = 256 };

/* Hands out consecutive pieces of a block. With no block yet, it only adds up their sizes. */
typedef struct {
    char *base;
    int64_t used;
} Allocator;

static void *carve(Allocator *allocator, int64_t count, size_t size) {
    void *piece = allocator->base ? allocator->base + allocator->used : NULL;
    allocator->used += round_up(count * (int64_t)size, PIECE_ALIGNMENT);
    return piece;
}

static Array array_in(Block block, const ArrayPlace *place) {
    return (Array){(float *)block.base + place->first, place->box, place->row, place->plane};
}

static ArrayList list_arrays(const Slab *slab, int member, ArrayGroup group) {
    return partition_arrays(&slab->partition, member, slab->backend->traits->layout, group);
}

/* A sum of weights above zero would let a constant field grow, so the centre is rounded down. */
static float round_down(double value) {
    float rounded = (float)value;
    return rounded > value ? nextafterf(rounded, -INFINITY) : rounded;
}

Weights slab_weights(const Domain *domain) {
    Weights weights = {.radius = domain_radius(domain)};
    double total = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (!domain_has_axis(domain, axis))
            continue;
        double ratio = domain->spacing_m[AXIS_X] / domain->spacing_m[axis], sum = 0;
        for (int d = 1; d <= weights.radius; d++) {
            weights.first[axis][d] = (float)(taylor_first(domain->order, d) * ratio);
            weights.second[axis][d] =
                (float)(domain_second_weight(domain, axis, d) * ratio * ratio);
            sum += 2.0 * weights.second[axis][d];
        }
        weights.second[axis][0] = round_down(-sum);
        total += sum;
    }
    weights.centre = round_down(-total);
    return weights;
}

static void upload(const Slab *slab, const void *to, const void *from, int64_t count, size_t size) {
    if (count > 0)
        slab->backend->device.copy(STREAM_MAIN, (void *)to, from, count * (int64_t)size);
}

static Status finish_uploads(const Slab *slab, Error *error) {
    return backend_drain(slab->backend, 600, "a copy to the device never ended", error);
}

static int64_t region_length(PmlRegion region) {
    return box_length(region.box, region.axis);
}

static Status upload_profile(const Slab *slab, const Absorber *absorber, Error *error) {
    int64_t length = region_length(absorber->region);
    float *values = calloc(2 * (size_t)length + 1, sizeof *values);
    if (!values)
        return error_set(error, STATUS_WORKER, "no memory for an absorbing profile");
    pml_profile_fill(&slab->partition.domain, absorber->region, values, values + length);
    upload(slab, absorber->decay, values, length, sizeof *values);
    upload(slab, absorber->gain, values + length, length, sizeof *values);
    Status status = finish_uploads(slab, error);
    free(values);
    return status;
}

/* The profiles follow the arrays. Returns the bytes of the whole block. */
static int64_t carve_profiles(Slab *slab, const ArrayList *arrays) {
    Medium *medium = &slab->medium;
    Allocator allocator = {medium->block.base, arrays->floats * (int64_t)sizeof(float)};
    PmlRegion regions[MAX_PML_REGIONS];
    medium->absorber_count = domain_pml_regions(&slab->partition.domain, regions);
    for (int i = 0; i < medium->absorber_count; i++) {
        const float *decay = carve(&allocator, region_length(regions[i]), sizeof(float));
        const float *gain = carve(&allocator, region_length(regions[i]), sizeof(float));
        medium->absorbers[i] = (Absorber){regions[i], decay, gain};
    }
    return allocator.used;
}

const Array *slab_medium_array(const Slab *slab, ArrayKind kind) {
    const Array *by_kind[ARRAY_KINDS] = {[ARRAY_SPEED] = &slab->medium.speed,
                                         [ARRAY_CENTRE] = &slab->medium.centre,
                                         [ARRAY_ROOT_DENSITY] = &slab->medium.root_density,
                                         [ARRAY_INVERSE_Q] = &slab->medium.inverse_q};
    return by_kind[kind];
}

static Status allocate_medium(Slab *slab, Error *error) {
    Medium *medium = &slab->medium;
    ArrayList arrays = list_arrays(slab, slab->member, GROUP_MEDIUM);
    TRY(slab->backend->device.allocate(carve_profiles(slab, &arrays), false, &medium->block,
                                       error));
    carve_profiles(slab, &arrays);
    for (int i = 0; i < arrays.count; i++)
        *(Array *)slab_medium_array(slab, arrays.items[i].kind) =
            array_in(medium->block, &arrays.items[i]);
    for (int i = 0; i < medium->absorber_count; i++)
        TRY(upload_profile(slab, &medium->absorbers[i], error));
    return STATUS_OK;
}

Status slab_create(const Backend *backend, const Partition *partition, int member, Slab **slab,
                   Error *error) {
    if (!(*slab = malloc(sizeof **slab)))
        return error_set(error, STATUS_WORKER, "no memory for a slab");
    **slab = (Slab){.backend = backend,
                    .partition = *partition,
                    .member = member,
                    .weights = slab_weights(&partition->domain),
                    .relaxation = attenuation_relaxation(&partition->domain),
                    .own = partition_slab(partition, member),
                    .held = partition_held(partition, member),
                    .candidate_count = 1};
    return allocate_medium(*slab, error);
}

void slab_destroy(Slab *slab) {
    if (!slab)
        return;
    slab->backend->operators.unprepare(slab);
    slab->backend->device.release(&slab->medium.block);
    free(slab);
}

const Array *wavefield_array(const Wavefield *wave, ArrayKind kind, int index) {
    const Array *by_kind[ARRAY_KINDS] = {[ARRAY_FIELD] = wave->fields,
                                         [ARRAY_PSI] = wave->psi,
                                         [ARRAY_ZETA] = wave->zeta,
                                         [ARRAY_RELAXATION] = wave->relaxation};
    return by_kind[kind] + index;
}

Wavefield wavefield_in_block(const Slab *slab, int member, Block block) {
    Wavefield wave = {.slab = slab,
                      .field_count =
                          partition_fields(&slab->partition, slab->backend->traits->layout),
                      .block = block};
    ArrayList arrays = list_arrays(slab, member, GROUP_WAVEFIELD);
    for (const ArrayPlace *place = arrays.items; place < arrays.items + arrays.count; place++)
        *(Array *)wavefield_array(&wave, place->kind, place->index) = array_in(block, place);
    return wave;
}

Status wavefield_create(const Slab *slab, Wavefield **wave, Error *error) {
    if (!(*wave = malloc(sizeof **wave)))
        return error_set(error, STATUS_WORKER, "no memory for a wavefield");
    **wave = (Wavefield){.slab = slab};
    int64_t bytes =
        list_arrays(slab, slab->member, GROUP_WAVEFIELD).floats * (int64_t)sizeof(float);
    TRY(slab->backend->device.allocate(bytes, slab->partition.members > 1, &(*wave)->block, error));
    **wave = wavefield_in_block(slab, slab->member, (*wave)->block);
    return STATUS_OK;
}

void wavefield_destroy(Wavefield *wave) {
    if (!wave)
        return;
    wave->slab->backend->device.release(&wave->points.block);
    wave->slab->backend->device.release(&wave->block);
    free(wave);
}

/* Returns the bytes of the block. */
static int64_t carve_points(Points *points, int64_t term_count, int64_t wavelet_count) {
    Allocator allocator = {points->block.base, 0};
    Sources *sources = &points->sources;
    Receivers *receivers = &points->receivers;
    sources->cells = carve(&allocator, sources->cell_count, sizeof(SourceCell));
    sources->terms = carve(&allocator, term_count, sizeof(SourceTerm));
    if (!sources->columns)
        sources->wavelets = carve(&allocator, wavelet_count * sources->samples, sizeof(float));
    receivers->taps = carve(&allocator, receivers->count, sizeof(Taps));
    receivers->block = carve(&allocator, receivers->count * receivers->rows, sizeof(float));
    return allocator.used + PIECE_ALIGNMENT;
}

Status wavefield_set_points(Wavefield *wave, const Sources *sources, int64_t term_count,
                            int64_t wavelet_count, const Receivers *receivers, Error *error) {
    const Slab *slab = wave->slab;
    Points *points = &wave->points;
    /* The shots of a survey are alike, and freeing device memory is slow. */
    int64_t bytes = carve_points(&(Points){*sources, *receivers, {0}}, term_count, wavelet_count);
    if (bytes > points->block.bytes) {
        slab->backend->device.release(&points->block);
        TRY(slab->backend->device.allocate(bytes, false, &points->block, error));
    }
    *points = (Points){*sources, *receivers, points->block};
    carve_points(points, term_count, wavelet_count);
    upload(slab, points->sources.cells, sources->cells, sources->cell_count, sizeof(SourceCell));
    upload(slab, points->sources.terms, sources->terms, term_count, sizeof(SourceTerm));
    if (!sources->columns)
        upload(slab, points->sources.wavelets, sources->wavelets, wavelet_count * sources->samples,
               sizeof(float));
    upload(slab, points->receivers.taps, receivers->taps, receivers->count, sizeof(Taps));
    return finish_uploads(slab, error);
}
