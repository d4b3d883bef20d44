#include "kernels/backend.h"
#include "kernels/pml_profile.h"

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

static Array carve_array(Allocator *allocator, Box box, FieldLayout layout) {
    int64_t floats = box_length(box, AXIS_X) * layout.plane + 2 * layout.guard;
    float *start = carve(allocator, floats, sizeof(float));
    return (Array){start ? start + layout.guard : NULL, box, layout.row, layout.plane};
}

/* A sum of weights above zero would let a constant field grow, so the centre is rounded down. */
static float round_down(double value) {
    float rounded = (float)value;
    return rounded > value ? nextafterf(rounded, -INFINITY) : rounded;
}

static Weights weights_for(const Domain *domain) {
    Weights weights = {.radius = domain_radius(domain)};
    double total = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (!domain_has_axis(domain, axis))
            continue;
        double ratio = domain->spacing_m[AXIS_X] / domain->spacing_m[axis], sum = 0;
        for (int d = 1; d <= weights.radius; d++) {
            weights.first[axis][d] = (float)(taylor_first(domain->order, d) * ratio);
            weights.second[axis][d] = (float)(taylor_second(domain->order, d) * ratio * ratio);
            sum += 2.0 * weights.second[axis][d];
        }
        weights.second[axis][0] = round_down(-sum);
        total += sum;
    }
    weights.centre = round_down(-total);
    return weights;
}

static int64_t region_length(const Absorber *absorber) {
    return box_length(absorber->region.box, absorber->region.axis);
}

static void carve_arrays(Slab *slab, Allocator *state, Allocator *medium) {
    const Domain *domain = &slab->partition.domain;
    FieldLayout layout = slab->backend->layout(domain);
    for (int i = 0; i < slab->field_count; i++)
        slab->fields[i] = carve_array(state, slab->held, layout);
    slab->speed = carve_array(medium, slab->held, layout);
    if (domain->has_density) {
        slab->centre = carve_array(medium, slab->held, layout);
        slab->root_density = carve_array(medium, slab->held, layout);
    }

    Box reach = slab_reach(slab);
    for (int i = 0; i < slab->absorber_count; i++) {
        Absorber *absorber = &slab->absorbers[i];
        Box part = box_cut(absorber->region.box, AXIS_X, reach.lo[AXIS_X], reach.hi[AXIS_X]);
        FieldLayout dense = {.row = round_up(box_length(part, AXIS_Z), PML_ALIGNMENT)};
        dense.plane = dense.row * box_length(part, AXIS_Y);
        absorber->psi = carve_array(state, part, dense);
        absorber->zeta = carve_array(state, part, dense);
        absorber->decay = carve(medium, region_length(absorber), sizeof(float));
        absorber->gain = carve(medium, region_length(absorber), sizeof(float));
    }
}

static void upload(const Slab *slab, const void *to, const void *from, int64_t count, size_t size) {
    if (count > 0)
        slab->backend->copy(STREAM_MAIN, (void *)to, from, count * (int64_t)size);
}

static Status finish_uploads(const Slab *slab, Error *error) {
    bool drained = false;
    TRY(slab->backend->finish(STREAM_MAIN, 600, &drained, error));
    return drained ? STATUS_OK
                   : error_set(error, STATUS_WORKER, "a copy to the device never ended");
}

static Status upload_profile(const Slab *slab, const Absorber *absorber, Error *error) {
    int64_t length = region_length(absorber);
    float *values = calloc(2 * (size_t)length + 1, sizeof *values);
    if (!values)
        return error_set(error, STATUS_WORKER, "no memory for an absorbing profile");
    profile_fill(&slab->partition.domain, absorber->region, values, values + length);
    upload(slab, absorber->decay, values, length, sizeof *values);
    upload(slab, absorber->gain, values + length, length, sizeof *values);
    Status status = finish_uploads(slab, error);
    free(values);
    return status;
}

static Status allocate_arrays(Slab *slab, Error *error) {
    Allocator state = {0}, medium = {0};
    carve_arrays(slab, &state, &medium);
    TRY(slab->backend->allocate(state.used, slab->partition.members > 1, &slab->state, error));
    TRY(slab->backend->allocate(medium.used, false, &slab->medium, error));
    carve_arrays(slab, &(Allocator){slab->state.base, 0}, &(Allocator){slab->medium.base, 0});
    for (int i = 0; i < slab->absorber_count; i++)
        TRY(upload_profile(slab, &slab->absorbers[i], error));
    return STATUS_OK;
}

Status slab_create(const Backend *backend, const Partition *partition, int member, Slab **slab,
                   Error *error) {
    *slab = NULL;
    Slab *made = calloc(1, sizeof *made);
    if (!made)
        return error_set(error, STATUS_WORKER, "no memory for a slab");
    made->backend = backend;
    made->partition = *partition;
    made->weights = weights_for(&partition->domain);
    made->own = made->held = partition_slab(partition, member);
    made->held.lo[AXIS_X] -= partition_halo(partition, member, SIDE_LOW);
    made->held.hi[AXIS_X] += partition_halo(partition, member, SIDE_HIGH);
    made->field_count = 2 * partition->steps_per_pass;

    PmlRegion regions[MAX_PML_REGIONS];
    made->absorber_count = domain_pml_regions(&partition->domain, regions);
    for (int i = 0; i < made->absorber_count; i++)
        made->absorbers[i].region = regions[i];

    Status status = allocate_arrays(made, error);
    if (status == STATUS_OK)
        *slab = made;
    else
        slab_destroy(made);
    return status;
}

void slab_destroy(Slab *slab) {
    if (!slab)
        return;
    slab->backend->unprepare(slab);
    slab->backend->release(&slab->points);
    slab->backend->release(&slab->medium);
    slab->backend->release(&slab->state);
    free(slab);
}

static void carve_points(Slab *slab, Allocator *allocator, int64_t term_count,
                         int64_t wavelet_count) {
    Sources *sources = &slab->sources;
    Receivers *receivers = &slab->receivers;
    sources->cells = carve(allocator, sources->cell_count, sizeof(SourceCell));
    sources->terms = carve(allocator, term_count, sizeof(SourceTerm));
    sources->wavelets = carve(allocator, wavelet_count * sources->samples, sizeof(float));
    receivers->taps = carve(allocator, receivers->count, sizeof(Taps));
    receivers->block = carve(allocator, receivers->count * receivers->rows, sizeof(float));
}

Status slab_set_points(Slab *slab, const Sources *sources, int64_t term_count,
                       int64_t wavelet_count, const Receivers *receivers, Error *error) {
    slab->sources = *sources;
    slab->receivers = *receivers;
    Allocator needed = {NULL, PIECE_ALIGNMENT};
    carve_points(slab, &needed, term_count, wavelet_count);
    /* The shots of a survey are alike, and freeing device memory is slow. */
    if (needed.used > slab->points.bytes) {
        slab->backend->release(&slab->points);
        slab->points = (Block){0};
        TRY(slab->backend->allocate(needed.used, false, &slab->points, error));
    }
    carve_points(slab, &(Allocator){slab->points.base, 0}, term_count, wavelet_count);
    upload(slab, slab->sources.cells, sources->cells, sources->cell_count, sizeof(SourceCell));
    upload(slab, slab->sources.terms, sources->terms, term_count, sizeof(SourceTerm));
    upload(slab, slab->sources.wavelets, sources->wavelets, wavelet_count * sources->samples,
           sizeof(float));
    upload(slab, slab->receivers.taps, receivers->taps, receivers->count, sizeof(Taps));
    return finish_uploads(slab, error);
}
