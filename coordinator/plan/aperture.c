#include "coordinator/plan/aperture.h"

#include "coordinator/log/log.h"
#include "coordinator/plan/place.h"
#include "coordinator/signal/taps.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* How many of the chosen shots have some trait, and the first that does. */
typedef struct {
    int64_t count, first_id;
} ShotTally;

static void tally_add(ShotTally *tally, int64_t id) {
    if (tally->count++ == 0)
        tally->first_id = id;
}

static Receiver moving_receiver(const Survey *survey, int64_t id, int64_t index) {
    return survey_receiver(survey, id, survey_standing_count(survey, id) + index);
}

/* Those that lie furthest out in shot `id`, and in any other with the same heading. */
static void find_streamer_ends(const Grid *grid, const Survey *survey, int64_t id,
                               int64_t ends[STREAMER_ENDS]) {
    double furthest[STREAMER_ENDS] = {0};
    for (int64_t i = 0; i < survey->streamer.count; i++) {
        double node[AXES];
        Receiver receiver = moving_receiver(survey, id, i);
        grid_locate(grid, receiver.position_m, node);
        for (int end = 0; end < STREAMER_ENDS; end++) {
            double outwards = end % SIDES == SIDE_LOW ? -node[end / SIDES] : node[end / SIDES];
            if (i == 0 || outwards > furthest[end]) {
                furthest[end] = outwards;
                ends[end] = i;
            }
        }
    }
}

int aperture_place_streamer_ends(const Aperture *aperture, const Survey *survey, int64_t id,
                                 Receiver ends[STREAMER_ENDS]) {
    int count = survey->streamer.count > 0 ? STREAMER_ENDS : 0;
    int64_t turned[STREAMER_ENDS] = {0};
    if (survey->courses)
        find_streamer_ends(&aperture->grid, survey, id, turned);
    for (int end = 0; end < count; end++)
        ends[end] =
            moving_receiver(survey, id, (survey->courses ? turned : aperture->streamer_ends)[end]);
    return count;
}

/* The nodes that the shot's sources and receivers span. */
static Box footprint(const Aperture *aperture, const Survey *survey, int64_t id) {
    Box nodes = aperture->receiver_nodes;
    for (int64_t source = 0; source < survey_source_count(survey); source++) {
        double position_m[AXES];
        survey_place_source(survey, id, source, position_m);
        nodes = place_include(&aperture->grid, nodes, position_m);
    }
    for (int64_t i = 0; survey_has_geometry(survey) && i < survey_standing_count(survey, id); i++) {
        const GeometryTrace *trace = geometry_traces(&survey->geometry, id) + i;
        if (!trace->is_dead)
            nodes = place_include(&aperture->grid, nodes, trace->receiver_m);
    }
    Receiver ends[STREAMER_ENDS];
    for (int end = aperture_place_streamer_ends(aperture, survey, id, ends); end-- > 0;)
        nodes = place_include(&aperture->grid, nodes, ends[end].position_m);
    return nodes;
}

Domain aperture_window(const Aperture *aperture, const Survey *survey, int64_t id) {
    Domain domain = aperture->whole;
    if (aperture->distance_m <= 0)
        return domain;
    const Grid *grid = &aperture->grid;
    Box nodes = footprint(aperture, survey, id);
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
        double cells = ceil(taps_snap(aperture->distance_m / grid->spacing_m[axis]));
        /* However small the aperture, no point's taps reach the window's absorbing layer. */
        int64_t margin = max_i64((int64_t)fmin(cells, MAX_AXIS_NODES), taps_reach(domain.order));
        domain.window_first[axis] = max_i64(nodes.lo[axis] - margin, 0);
        domain.window_shape[axis] =
            min_i64(nodes.hi[axis] + margin, grid->shape[axis]) - domain.window_first[axis];
    }
    return domain;
}

static bool receivers_leave_grid(const Aperture *aperture, const Survey *survey, int64_t id) {
    Receiver ends[STREAMER_ENDS];
    double node[AXES];
    const Geometry *geometry = &survey->geometry;
    bool may_leave = geometry->spec && geometry->spec->outside == OUTSIDE_DEAD;
    for (int64_t i = 0; may_leave && i < survey_standing_count(survey, id); i++) {
        const GeometryTrace *trace = geometry_traces(geometry, id) + i;
        if (!trace->is_dead && !place_locate(&aperture->grid, trace->receiver_m, node))
            return true;
    }
    for (int end = aperture_place_streamer_ends(aperture, survey, id, ends); end-- > 0;)
        if (!place_locate(&aperture->grid, ends[end].position_m, node))
            return true;
    return false;
}

static bool window_misses_a_slice(const Slices *slices, const Domain *domain) {
    for (int64_t i = 0; i < slices->count; i++)
        if (lattice_cells(slices_in_window(&slices->items[i], domain)) == 0)
            return true;
    return false;
}

void aperture_advise(const Aperture *aperture, const Survey *survey, const ShotList *chosen,
                     const Slices *slices) {
    ShotTally leaving = {0}, missing = {0};
    for (int64_t i = 0; i < chosen->count; i++) {
        int64_t id = chosen->ids[i];
        Domain domain = slices->count ? aperture_window(aperture, survey, id) : aperture->whole;
        if (receivers_leave_grid(aperture, survey, id))
            tally_add(&leaving, id);
        if (window_misses_a_slice(slices, &domain))
            tally_add(&missing, id);
    }
    if (leaving.count > 0)
        log_warning("%sreceivers leave the grid in %" PRId64 " of %" PRId64
                    " shots, first in shot %" PRId64 "\n  their traces are zero, and marked dead",
                    survey->streamer.count > 0 ? "moving " : "", leaving.count, chosen->count,
                    leaving.first_id);
    if (missing.count > 0)
        log_warning("a slice%s lies outside the aperture in %" PRId64 " of %" PRId64
                    " shots, first in shot %" PRId64 "\n  it is not written for those shots",
                    slices->items[slices->count - 1].is_volume ? " or a volume" : "", missing.count,
                    chosen->count, missing.first_id);
    if (aperture->distance_m > 0 && aperture->whole.layer_width == 0)
        log_warning("with boundary.type none, the sides of each shot's aperture reflect\n"
                    "  hint: remove boundary.type or model.aperture");
}

Status aperture_create(const Grid *grid, const Domain *whole, double distance_m,
                       const Survey *survey, const ShotList *chosen, Aperture *aperture,
                       Error *error) {
    *aperture =
        (Aperture){.grid = *grid, .whole = *whole, .distance_m = distance_m, .largest = *whole};
    for (int64_t i = 0; i < survey->receivers.count; i++)
        aperture->receiver_nodes =
            place_include(grid, aperture->receiver_nodes, survey->receivers.points[i].position_m);
    find_streamer_ends(grid, survey, 1, aperture->streamer_ends);

    /* widths[w - 1] first marks that width w occurs; the marks are then packed into a list. */
    aperture->widths = calloc((size_t)grid->shape[AXIS_X], sizeof *aperture->widths);
    if (!aperture->widths)
        return error_no_memory(error, "the shots' windows");
    int64_t *longest = aperture->largest.window_shape;
    longest[AXIS_X] = longest[AXIS_Y] = 1;
    aperture->narrowest_y = grid->shape[AXIS_Y];
    for (int64_t i = 0; i < chosen->count; i++) {
        Domain domain = aperture_window(aperture, survey, chosen->ids[i]);
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            longest[axis] = max_i64(longest[axis], domain.window_shape[axis]);
        aperture->widths[domain.window_shape[AXIS_X] - 1] = 1;
        aperture->narrowest_y = min_i64(aperture->narrowest_y, domain.window_shape[AXIS_Y]);
    }
    for (int64_t width = 1; width <= grid->shape[AXIS_X]; width++)
        if (aperture->widths[width - 1])
            aperture->widths[aperture->width_count++] = width;
    return STATUS_OK;
}

void aperture_destroy(Aperture *aperture) {
    free(aperture->widths);
}
