/* An estimate, before any step is taken, of the worst trace's relative L2 error. In a uniform
 * medium it follows the survey's own paths. In any other it takes the slowest wave along an axis
 * for the whole record, and so errs on the high side. docs/accuracy.md has the method and its
 * checks. */
#ifndef ISOFD_COORDINATOR_PLAN_TRACE_ERROR_H
#define ISOFD_COORDINATOR_PLAN_TRACE_ERROR_H

#include "coordinator/model/model.h"
#include "coordinator/plan/rays.h"
#include "coordinator/signal/power.h"
#include "proto/domain.h"

/* What a job asks of any grid. */
typedef struct {
    const Settings *settings;
    int dimensions;
    double size_m[AXES];
    PowerSpectrum power;
    double like_ricker_hz, dominant_hz;
    Texture velocity, density;
    double fastest_m_s; /* which shapes the absorbing layers */
    double unfiltered_most_m_s;
    double travel_s; /* the longest that a recorded wave is on its way */
    Rays rays;
    bool has_density;
    bool follows_rays; /* the medium is uniform, and no wall is heard */
} Demands;

/* The choices that the error depends on. */
typedef struct {
    double spacing_m[AXES];
    StencilWeights stencil;
    double fitted_m_s; /* the velocity that the weights are fitted to; 0 for Taylor's */
    double sinc_shape; /* as in Domain */
    int layer_width;
} Design;

typedef struct {
    double dispersion; /* of the stencil, and of time steps where that is not corrected */
    double points;     /* of sources and receivers between nodes */
    double layers;     /* echoes from the absorbing layers */
    double sampling;   /* of the model's contrasts */
    double beyond_m;   /* where some receivers are nearer their source, it holds only past this */
} TraceError;

/* `duration_s` is the record's length. */
Demands demands_of(const Settings *settings, const Model *model, const Survey *survey,
                   double duration_s);

/* Sets those of the domain's fields that a design has. */
void design_set_domain(const Design *design, Domain *domain);

/* Near a source the field has wavenumbers that the grid lacks, and their error reaches this far. */
double design_near_field_m(const Design *design);

/* `uncorrected_dt_s` is 0 where traces are corrected for time steps. */
double trace_error_of_dispersion(const Demands *demands, const Design *design,
                                 double uncorrected_dt_s);
double trace_error_of_points(const Demands *demands, const Design *design);
double trace_error_of_sampling(const Demands *demands, const Design *design);

/* The parts are taken to be independent. No total is under what float32 and resampling leave. */
double trace_error_total(TraceError error);

#endif
