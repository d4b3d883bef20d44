/* Without layers the scheme keeps the energy E = sum (du)^2 / m + u A u, with A the Laplacian's
 * matrix. A source term f raises its root by at most |f| / sqrt(m), and no cell exceeds sqrt(G E),
 * with G the diagonal of A's inverse. Sound layers only take energy away. */
#include "proto/growth.h"

#include <math.h>

/* For the modes near the limit of stability, which the argument leaves out, and for the layers. */
static const double MARGIN = 3;

/* No order's centre weight of a second derivative is larger. */
static const double CENTRE_WEIGHT = M_PI * M_PI / 3;

static double gain_of(const Setup *setup, SourceMode mode, int64_t steps) {
    const Domain *domain = &setup->partition.domain;
    double volume = 1, finest_m = INFINITY, centre = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (!domain_has_axis(domain, axis))
            continue;
        double h = domain->spacing_m[axis];
        volume *= h;
        finest_m = fmin(finest_m, h);
        centre += CENTRE_WEIGHT / (h * h);
    }
    /* The Green's function at its source. In 2D it grows with the distance that a wave can go. */
    double green =
        domain->dimensions == 3 ? 0.26 / finest_m : 0.26 + log((double)steps + 1) / (2 * M_PI);
    double gain = mode == SOURCE_ADD ? domain->fastest_m_s * domain->dt_s * sqrt(green / volume)
                                     : 1 + 2 * sqrt(green * volume * centre);
    /* The field is the pressure over the root of the density. */
    const SharedVolume *density = &setup->density;
    if (domain->has_density)
        gain *= density->least > 0 ? sqrt((double)density->most) / density->least : INFINITY;
    if (domain->has_density && domain->sources_times_density)
        gain *= fmax(density->most, 1);
    return MARGIN * gain;
}

GrowthLimit growth_start(const Job *job) {
    const JobHead *head = &job->head;
    const Setup *setup = &head->setup;
    bool can_grow = setup->partition.domain.layer_width > 0;
    return (GrowthLimit){job->sources, job->wavelets, head->source_count, head->steps,
                         .gain =
                             can_grow ? gain_of(setup, head->source_mode, head->steps) : INFINITY};
}

static double norm_of(const Taps *taps) {
    double square = 1;
    for (int axis = 0; axis < AXES; axis++) {
        double sum = 0;
        for (int i = 0; i < taps->count[axis]; i++)
            sum += (double)taps->weight[axis][i] * taps->weight[axis][i];
        square *= sum;
    }
    return sqrt(square);
}

static void add_levels(GrowthLimit *limit, int64_t end) {
    for (int64_t source = 0; source < limit->source_count; source++) {
        const float *wavelet = limit->wavelets + source * (limit->steps + 1);
        double sum = 0;
        for (int64_t level = limit->level; level < end; level++)
            sum += fabsf(wavelet[level]);
        limit->sum += sum * norm_of(&limit->sources[source]);
    }
    limit->level = end;
}

Status growth_check(GrowthLimit *limit, const Domain *domain, int64_t level, float peak,
                    Error *error) {
    /* The limit only rises, so it is brought up to date when the field has caught up with it. */
    if (isinf(limit->gain) || peak <= limit->gain * limit->sum)
        return STATUS_OK;
    add_levels(limit, level + 1);
    if (peak <= limit->gain * limit->sum)
        return STATUS_OK;
    error_set(error, STATUS_NUMERICAL,
              "the field has grown beyond what the sources can cause: absorbing layers of "
              "boundary.width %d are unstable in this model",
              domain->layer_width);
    error_write_detail(error, "at %.4g s its peak is %.3g, and the sources can cause at most %.3g",
                       (double)level * domain->dt_s, peak, limit->gain * limit->sum);
    return error_hint(error,
                      "raise boundary.width, or keep sharp contrasts of velocity and density "
                      "away from the grid's edges");
}
