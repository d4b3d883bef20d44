#include "coordinator/plan/point_checks.h"

#include "coordinator/formats/segy/gather.h"
#include "coordinator/plan/geometry_checks.h"
#include "coordinator/plan/place.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_OTHERS_NAMED = 4 };

typedef struct {
    const Grid *grid;
    const Survey *survey;
    bool has_free_surface;
} Acquisition;

typedef struct {
    char text[400];
} PointLabel;

static bool is_within(const Grid *grid, const double node[AXES], int axis) {
    return node[axis] >= 0 && node[axis] <= (double)(grid->shape[axis] - 1);
}

/* The first along which the node lies outside the grid; else z. */
static int axis_at_fault(const Grid *grid, const double node[AXES]) {
    int axis = AXIS_X;
    while (axis < AXIS_Z && is_within(grid, node, axis))
        axis++;
    return axis;
}

static Status refuse_outside(const Grid *grid, Where where, const char *name,
                             const double node[AXES], Error *error) {
    int axis = axis_at_fault(grid, node);
    error_write(error, STATUS_INPUT, where, "%s is outside the grid", name);
    error_write_detail(error, "%s %c is %.12g m, and the grid spans %.12g to %.12g m",
                       grid->is_rotated ? "in the turned grid's own frame its" : "its",
                       axis_letter(axis), grid->origin_m[axis] + node[axis] * grid->spacing_m[axis],
                       grid->origin_m[axis], grid_coordinate(grid, axis, grid->shape[axis] - 1));
    if (axis == AXIS_Z && node[axis] < 0)
        return error_hint(error, "z is depth in metres, and positive downwards");
    return error_hint(error, "positions are %s in metres: move the point, or change the grid",
                      grid->dimensions == 2 ? "[x, z]" : "[x, y, z]");
}

static Status refuse_on_surface(const Grid *grid, Where where, const char *name, Error *error) {
    error_write(error, STATUS_INPUT, where, "%s is on the free surface", name);
    error_write_detail(error, "the pressure there is always zero, so nothing is sent or recorded");
    return error_hint(error, "put it below the surface, at a depth such as %.12g m",
                      grid_coordinate(grid, AXIS_Z, 1));
}

static Status refuse_off_node(const Grid *grid, Where where, const char *name,
                              const double node[AXES], Error *error) {
    double nearest[AXES], nearest_m[AXES];
    for (int axis = 0; axis < AXES; axis++)
        nearest[axis] = round(node[axis]);
    grid_position(grid, nearest, nearest_m);
    error_write(error, STATUS_INPUT, where, "%s is not on a node, as source.mode set needs", name);
    return error_hint(error, "use the nearest node, %s, or source.mode add",
                      grid_exact_text(grid, nearest_m).text);
}

typedef enum { FLAW_NONE, FLAW_OUTSIDE, FLAW_ON_SURFACE, FLAW_OFF_NODE } Flaw;

static Flaw find_flaw(const Acquisition *layout, const double position_m[AXES], bool needs_node,
                      double node[AXES]) {
    if (!place_locate(layout->grid, position_m, node))
        return FLAW_OUTSIDE;
    if (layout->has_free_surface && node[AXIS_Z] == 0)
        return FLAW_ON_SURFACE;
    for (int axis = 0; axis < AXES && needs_node; axis++)
        if (node[axis] != floor(node[axis]))
            return FLAW_OFF_NODE;
    return FLAW_NONE;
}

/* Tests point `index` of a list. Where it has a flaw, `name` says which point that is. */
typedef Flaw PointTest(const Acquisition *layout, int64_t index, double node[AXES],
                       PointLabel *name);

static void name_point(const Acquisition *layout, const PointList *list, int64_t index,
                       PointLabel *name) {
    if (name)
        snprintf(name->text, sizeof name->text, "%s",
                 points_name(list, index, layout->grid->dimensions).text);
}

static Flaw test_receiver(const Acquisition *layout, int64_t index, double node[AXES],
                          PointLabel *name) {
    name_point(layout, &layout->survey->receivers, index, name);
    return find_flaw(layout, layout->survey->receivers.points[index].position_m, false, node);
}

/* Only its depth is the same in every shot. Sideways it may leave the grid, and is then dead. */
static Flaw test_moving_receiver(const Acquisition *layout, int64_t index, double node[AXES],
                                 PointLabel *name) {
    double position_m[AXES];
    memcpy(position_m, layout->grid->origin_m, sizeof position_m);
    position_m[AXIS_Z] = layout->survey->streamer.points[index].position_m[AXIS_Z];
    name_point(layout, &layout->survey->streamer, index, name);
    return find_flaw(layout, position_m, false, node);
}

static Flaw test_shot(const Acquisition *layout, int64_t index, double node[AXES],
                      PointLabel *name) {
    const Grid *grid = layout->grid;
    for (int64_t source = 0; source < survey_source_count(layout->survey); source++) {
        double position_m[AXES];
        survey_place_source(layout->survey, index + 1, source, position_m);
        Flaw flaw = find_flaw(layout, position_m, layout->survey->source_mode == SOURCE_SET, node);
        if (flaw == FLAW_NONE)
            continue;
        if (name && layout->survey->array.count > 0)
            snprintf(name->text, sizeof name->text,
                     "element %" PRId64 " of source.array, at %s in shot %" PRId64 ",", source + 1,
                     grid_exact_text(grid, position_m).text, index + 1);
        else if (name && layout->survey->shots.count == 1)
            snprintf(name->text, sizeof name->text, "the source at %s",
                     grid_exact_text(grid, position_m).text);
        else
            name_point(layout, &layout->survey->shots, index, name);
        return flaw;
    }
    return FLAW_NONE;
}

/* Adds the later points with the same flaw to the detail, so that all can be mended at once. */
static void name_others(const Acquisition *layout, const PointList *list, PointTest *test,
                        int64_t first, Flaw flaw, Error *error) {
    char numbers[MAX_OTHERS_NAMED * 24] = "";
    int64_t others = 0;
    for (int64_t i = first + 1; i < list->count; i++) {
        double node[AXES];
        if (test(layout, i, node, NULL) != flaw || others++ >= MAX_OTHERS_NAMED)
            continue;
        size_t used = strlen(numbers);
        snprintf(numbers + used, sizeof numbers - used, "%s%" PRId64, used ? ", " : "", i + 1);
    }
    size_t used = strlen(error->detail);
    if (others > 0)
        snprintf(error->detail + used, sizeof error->detail - used,
                 "%sthe same goes for %" PRId64 " more of the %" PRId64 ": %s%s %s%s",
                 used ? "\n  " : "", others, list->count, list->noun, others > 1 ? "s" : "",
                 numbers, others > MAX_OTHERS_NAMED ? ", ..." : "");
}

static Status check_points(const Acquisition *layout, const PointList *list, PointTest *test,
                           Error *error) {
    const Grid *grid = layout->grid;
    for (int64_t i = 0; i < list->count; i++) {
        double node[AXES];
        if (test(layout, i, node, NULL) == FLAW_NONE)
            continue;
        PointLabel name;
        Flaw flaw = test(layout, i, node, &name);
        Where where = points_where(list, i);
        Status status = flaw == FLAW_OUTSIDE ? refuse_outside(grid, where, name.text, node, error)
                        : flaw == FLAW_ON_SURFACE
                            ? refuse_on_surface(grid, where, name.text, error)
                            : refuse_off_node(grid, where, name.text, node, error);
        const Geometry *geometry = &layout->survey->geometry;
        if (list == &layout->survey->shots && geometry->spec && flaw != FLAW_OFF_NODE)
            geometry_checks_explain(geometry, END_SOURCE, geometry->shots[i].place,
                                    axis_at_fault(grid, node), error);
        else
            name_others(layout, list, test, i, flaw, error);
        return status;
    }
    return STATUS_OK;
}

static Status refuse_trace(const Acquisition *layout, int64_t id, int64_t index, Flaw flaw,
                           const double node[AXES], Error *error) {
    const Geometry *geometry = &layout->survey->geometry;
    const GeometryTrace *trace = geometry_traces(geometry, id) + index;
    Where where = geometry_where(geometry, trace->place);
    PointLabel name;
    snprintf(name.text, sizeof name.text, "receiver %" PRId64 " of shot %" PRId64 " at %s",
             index + 1, id, grid_exact_text(layout->grid, trace->receiver_m).text);
    Status status = flaw == FLAW_OUTSIDE
                        ? refuse_outside(layout->grid, where, name.text, node, error)
                        : refuse_on_surface(layout->grid, where, name.text, error);
    geometry_checks_explain(geometry, END_RECEIVER, trace->place, axis_at_fault(layout->grid, node),
                            error);
    return status;
}

static Status check_geometry(const Acquisition *layout, Error *error) {
    const Geometry *geometry = &layout->survey->geometry;
    bool may_leave = geometry->spec && geometry->spec->outside == OUTSIDE_DEAD;
    for (int64_t id = 1; id <= geometry->shot_count; id++)
        for (int64_t i = 0; i < geometry->shots[id - 1].count; i++) {
            const GeometryTrace *trace = geometry_traces(geometry, id) + i;
            double node[AXES];
            Flaw flaw = find_flaw(layout, trace->receiver_m, false, node);
            if (flaw != FLAW_NONE && !trace->is_dead &&
                !(may_leave && axis_at_fault(layout->grid, node) != AXIS_Z))
                return refuse_trace(layout, id, i, flaw, node, error);
        }
    return STATUS_OK;
}

Status point_checks_placement(const Survey *survey, const Grid *grid, bool has_free_surface,
                              Error *error) {
    Acquisition layout = {grid, survey, has_free_surface && !survey->sources_suit_surface};
    TRY(check_points(&layout, &survey->shots, test_shot, error));
    layout.has_free_surface = has_free_surface && !survey->receivers_suit_surface;
    TRY(check_points(&layout, &survey->receivers, test_receiver, error));
    TRY(check_geometry(&layout, error));
    return check_points(&layout, &survey->streamer, test_moving_receiver, error);
}

static Status check_segy_position(const PointList *list, int64_t index,
                                  const double position_m[AXES], Error *error) {
    Status status = segy_check_position(position_m, error);
    if (status != STATUS_OK)
        error_locate(error, points_where(list, index));
    return status;
}

static Status check_segy_shot(const Survey *survey, const Aperture *aperture, int64_t id,
                              Error *error) {
    Receiver ends[STREAMER_ENDS];
    const double *shot_m = survey_shot_position(survey, id);
    TRY(check_segy_position(&survey->shots, id - 1, shot_m, error));
    for (int i = aperture_place_streamer_ends(aperture, survey, id, ends); i-- > 0;)
        TRY(check_segy_position(&survey->streamer,
                                ends[i].channel - 1 - survey_standing_count(survey, id),
                                ends[i].position_m, error));
    return STATUS_OK;
}

Status point_checks_segy(const Survey *survey, const Aperture *aperture, Error *error) {
    const PointList *receivers = &survey->receivers;
    for (int64_t i = 0; i < survey->geometry.trace_count; i++)
        TRY(segy_check_position(survey->geometry.traces[i].receiver_m, error));
    for (int64_t i = 0; i < receivers->count; i++)
        TRY(check_segy_position(receivers, i, receivers->points[i].position_m, error));
    for (int64_t id = 1; id <= survey->shots.count; id++)
        TRY(check_segy_shot(survey, aperture, id, error));
    return STATUS_OK;
}
