/* Whole runs against the scheme in float64: the medium, the sources' scale and timing, the layers,
 * and where and when results are recorded. */
#include "proto/pml_profile.h"
#include "tests/support/program.h"
#include "tests/support/reference.h"
#include "tests/system/identical_job.h"

#include <math.h>

/* A wavelet that is cut off leaves a steady field. That drifts with the rounding of the weights'
 * sum, by the square of the time, and would hide small errors. */
static const double DELAY_S = 0.045;

static double ricker(const Domain *domain, int64_t step) {
    double a = pow(M_PI * domain->frequency_hz * ((double)step * domain->dt_s - DELAY_S), 2);
    return (1 - 2 * a) * exp(-a);
}

/* The profile is a choice and not physics, so it is the product's own. */
static void set_profiles(Reference *reference) {
    PmlRegion regions[MAX_PML_REGIONS];
    int count = domain_pml_regions(&reference->domain, regions);
    for (int i = 0; i < count; i++) {
        int axis = regions[i].axis;
        int64_t first = regions[i].box.lo[axis], length = box_length(regions[i].box, axis);
        float *decay = scratch_alloc(2 * length, sizeof *decay), *gain = decay + length;
        pml_profile_fill(&reference->domain, regions[i], decay, gain);
        for (int64_t k = 0; k < length && first + k < reference->shape[axis]; k++) {
            reference->decay[axis][first + k] = decay[k];
            reference->gain[axis][first + k] = gain[k];
        }
    }
}

typedef struct {
    Reference *reference;
    const float *velocity, *density;
    Box window;
} Twin;

typedef struct {
    double *field; /* at the current level */
    double velocity, root_density;
} Node;

static Node node_at(const Twin *twin, int64_t x, int64_t y, int64_t z) {
    const int64_t *lo = twin->window.lo;
    int64_t node =
        (x * box_length(twin->window, AXIS_Y) + y) * box_length(twin->window, AXIS_Z) + z;
    int64_t cell = reference_index(twin->reference, lo[AXIS_X] + x, lo[AXIS_Y] + y, lo[AXIS_Z] + z);
    return (Node){&twin->reference->current[cell], twin->velocity[node],
                  twin->density ? sqrt((double)twin->density[node]) : 1};
}

static Node source_node(const Twin *twin, const double at[AXES]) {
    return node_at(twin, (int64_t)at[AXIS_X], (int64_t)at[AXIS_Y], (int64_t)at[AXIS_Z]);
}

/* Completes level `step`. */
static void fire(const Twin *twin, const SmallJob *job, int64_t step) {
    const Domain *domain = &twin->reference->domain;
    const double *h = domain->spacing_m;
    double volume = h[AXIS_X] * h[AXIS_Z] * (domain->dimensions == 3 ? h[AXIS_Y] : 1);
    for (int i = 0; i < job->source_count; i++) {
        Node node = source_node(twin, job->sources[i]);
        if (job->sets_nodes)
            *node.field = ricker(domain, step) / node.root_density;
        else if (step > 0)
            *node.field += pow(node.velocity * domain->dt_s, 2) / volume *
                           ricker(domain, step - 1) / node.root_density;
    }
}

static void compare_with_float64(SmallJob job) {
    job.delay_s = DELAY_S;
    small_job_start(&job);
    Domain domain = small_job_domain(&job);
    Twin twin = {reference_create(&domain), tensor_load("velocity.npy").values,
                 job.density ? tensor_load("density.npy").values : NULL, domain_window(&domain)};
    reference_set_medium(twin.reference, twin.velocity, twin.density);
    set_profiles(twin.reference);
    double *trace = scratch_alloc(job.steps + 1, sizeof *trace);
    for (int64_t step = 0; step <= job.steps; step++) {
        if (step > 0)
            reference_step(twin.reference);
        fire(&twin, &job, step);
        Node node = source_node(&twin, job.sources[0]);
        trace[step] = *node.field * node.root_density;
    }
    int64_t nx = job.shape[AXIS_X], nz = job.shape[AXIS_Z];
    double *frame = scratch_alloc(nx * nz, sizeof *frame);
    for (int64_t i = 0; i < nx * nz; i++) {
        Node node = node_at(&twin, i / nz, (int64_t)job.sources[0][AXIS_Y], i % nz);
        frame[i] = *node.field * node.root_density;
    }

    Tensor slice = tensor_load(small_job_result(&job, "slice-xz.npy"));
    Tensor traces = tensor_load(small_job_result(&job, "traces.npy"));
    cr_assert(slice.shape[0] == 3 && slice.shape[1] == nx && slice.shape[2] == nz);
    cr_assert_eq(traces.shape[1], job.steps + 1);
    double error = relative_l2_double(tensor_row(slice, 2), frame, nx * nz);
    cr_assert_lt(error, 2e-5, "the last frame is off by %g", error);
    error = relative_l2_double(tensor_row(traces, 0), trace, job.steps + 1);
    cr_assert_lt(error, 2e-5, "the trace at the source is off by %g", error);
}

Test(identical, a_3d_run_with_layers_density_and_a_free_surface_matches_float64) {
    compare_with_float64((SmallJob){{17, 11, 14},
                                    .order = 8,
                                    .layer_width = 4,
                                    .steps = 70,
                                    .free_surface = true,
                                    .density = true,
                                    .source_count = 2,
                                    .sources = {{5, 4, 2}, {16, 10, 13}}});
}

Test(identical, a_3d_run_with_walls_and_a_set_source_matches_float64) {
    compare_with_float64((SmallJob){{21, 15, 18},
                                    .order = 4,
                                    .steps = 80,
                                    .sets_nodes = true,
                                    .density = true,
                                    .source_count = 1,
                                    .sources = {{8, 7, 6}}});
}

Test(identical, a_2d_run_at_order_16_matches_float64) {
    compare_with_float64((SmallJob){{61, 0, 45},
                                    .order = 16,
                                    .layer_width = 10,
                                    .steps = 121,
                                    .source_count = 1,
                                    .sources = {{20, 0, 30}}});
}
