#include "coordinator/formats/segy/gather.h"
#include "coordinator/plan/place.h"
#include "coordinator/plan/stages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_SOURCE_POSITIONS = 20000000, MAX_OTHERS_NAMED = 4 };

typedef struct {
    char text[400];
} PointLabel;

static Status refuse_outside(const Grid *grid, Where where, const char *name,
                             const double node[AXES], Error *error) {
    int axis = AXIS_X;
    while (axis < AXIS_Z && node[axis] >= 0 && node[axis] <= (double)(grid->shape[axis] - 1))
        axis++;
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

static Flaw find_flaw(const Plan *plan, const double position_m[AXES], bool needs_node,
                      double node[AXES]) {
    if (!place_locate(&plan->model->grid, position_m, node))
        return FLAW_OUTSIDE;
    if (plan->settings->free_surface && node[AXIS_Z] == 0)
        return FLAW_ON_SURFACE;
    for (int axis = 0; axis < AXES && needs_node; axis++)
        if (node[axis] != floor(node[axis]))
            return FLAW_OFF_NODE;
    return FLAW_NONE;
}

/* Tests point `index` of a list. Where it has a flaw, `name` says which point that is. */
typedef Flaw PointTest(const Plan *plan, int64_t index, double node[AXES], PointLabel *name);

static void name_point(const Plan *plan, const PointList *list, int64_t index, PointLabel *name) {
    if (name)
        snprintf(name->text, sizeof name->text, "%s",
                 points_name(list, index, plan->model->grid.dimensions).text);
}

static Flaw test_receiver(const Plan *plan, int64_t index, double node[AXES], PointLabel *name) {
    name_point(plan, &plan->receivers, index, name);
    return find_flaw(plan, plan->receivers.points[index].position_m, false, node);
}

/* Only its depth is the same in every shot. Sideways it may leave the grid, and is then dead. */
static Flaw test_moving_receiver(const Plan *plan, int64_t index, double node[AXES],
                                 PointLabel *name) {
    double position_m[AXES];
    memcpy(position_m, plan->model->grid.origin_m, sizeof position_m);
    position_m[AXIS_Z] = plan->streamer.points[index].position_m[AXIS_Z];
    name_point(plan, &plan->streamer, index, name);
    return find_flaw(plan, position_m, false, node);
}

static Flaw test_shot(const Plan *plan, int64_t index, double node[AXES], PointLabel *name) {
    const Grid *grid = &plan->model->grid;
    for (int64_t source = 0; source < plan->source_count; source++) {
        double position_m[AXES];
        place_source(plan, plan->shots.points[index].position_m, source, position_m);
        Flaw flaw = find_flaw(plan, position_m, plan->settings->source_mode == SOURCE_SET, node);
        if (flaw == FLAW_NONE)
            continue;
        if (name && plan->settings->array_count > 0)
            snprintf(name->text, sizeof name->text,
                     "element %" PRId64 " of source.array, at %s in shot %" PRId64 ",", source + 1,
                     grid_exact_text(grid, position_m).text, index + 1);
        else if (name && plan->shots.count == 1)
            snprintf(name->text, sizeof name->text, "the source at %s",
                     grid_exact_text(grid, position_m).text);
        else
            name_point(plan, &plan->shots, index, name);
        return flaw;
    }
    return FLAW_NONE;
}

/* Adds the later points with the same flaw to the detail, so that all can be mended at once. */
static void name_others(const Plan *plan, const PointList *list, PointTest *test, int64_t first,
                        Flaw flaw, Error *error) {
    char numbers[MAX_OTHERS_NAMED * 24] = "";
    int64_t others = 0;
    for (int64_t i = first + 1; i < list->count; i++) {
        double node[AXES];
        if (test(plan, i, node, NULL) != flaw || others++ >= MAX_OTHERS_NAMED)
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

static Status check_points(const Plan *plan, const PointList *list, PointTest *test, Error *error) {
    const Grid *grid = &plan->model->grid;
    for (int64_t i = 0; i < list->count; i++) {
        double node[AXES];
        if (test(plan, i, node, NULL) == FLAW_NONE)
            continue;
        PointLabel name;
        Flaw flaw = test(plan, i, node, &name);
        Where where = points_where(list, i);
        Status status = flaw == FLAW_OUTSIDE ? refuse_outside(grid, where, name.text, node, error)
                        : flaw == FLAW_ON_SURFACE
                            ? refuse_on_surface(grid, where, name.text, error)
                            : refuse_off_node(grid, where, name.text, node, error);
        name_others(plan, list, test, i, flaw, error);
        return status;
    }
    return STATUS_OK;
}

static Status check_array(const Plan *plan, Error *error) {
    const Settings *settings = plan->settings;
    int dimensions = plan->model->grid.dimensions;
    for (int64_t i = 0; i < settings->array_count; i++) {
        const ArrayElement *element = &settings->array[i];
        if (element->offset_m.count == 0 || element->offset_m.count == dimensions)
            continue;
        error_write(error, STATUS_INPUT, element->where,
                    "this offset has %d coordinates, but the grid is %dD", element->offset_m.count,
                    dimensions);
        return error_hint(error, "write it as %s", dimensions == 2 ? "[x, z]" : "[x, y, z]");
    }
    if (plan->source_count * plan->shots.count <= MAX_SOURCE_POSITIONS)
        return STATUS_OK;
    error_write(error, STATUS_INPUT, settings_where(settings, "source.array"),
                "%" PRId64 " shots of %" PRId64 " sources each pass the limit of %d sources a job",
                plan->shots.count, plan->source_count, MAX_SOURCE_POSITIONS);
    return error_hint(error, "split the shots among several run files");
}

Status geometry_create(Plan *plan, Error *error) {
    const Settings *settings = plan->settings;
    int dimensions = plan->model->grid.dimensions;
    TRY(points_create(&settings->shots, dimensions, "shot", MAX_SHOTS, &plan->shots, error));
    TRY(points_create(&settings->receivers, dimensions, "receiver", MAX_RECEIVERS, &plan->receivers,
                      error));
    TRY(points_create(&settings->streamer, dimensions, "moving receiver",
                      MAX_RECEIVERS - plan->receivers.count, &plan->streamer, error));
    plan->receiver_count = plan->receivers.count + plan->streamer.count;
    plan->source_count = max_i64(settings->array_count, 1);
    if (plan->shots.count == 0)
        return error_at(error, settings_where(settings, "shots"), "the list of shots is empty");

    TRY(check_array(plan, error));
    TRY(check_points(plan, &plan->shots, test_shot, error));
    TRY(check_points(plan, &plan->receivers, test_receiver, error));
    return check_points(plan, &plan->streamer, test_moving_receiver, error);
}

static Status check_segy_position(const PointList *list, int64_t index,
                                  const double position_m[AXES], Error *error) {
    Status status = segy_check_position(position_m, error);
    if (status != STATUS_OK)
        error_locate(error, points_where(list, index));
    return status;
}

static Status check_segy_shot(const Plan *plan, int64_t index, Error *error) {
    const double *shot_m = plan->shots.points[index].position_m;
    TRY(check_segy_position(&plan->shots, index, shot_m, error));
    for (int axis = AXIS_X; axis <= AXIS_Y && plan->streamer.count > 0; axis++) {
        for (int side = 0; side < SIDES; side++) {
            int64_t receiver = plan->windows.streamer_ends[axis][side];
            double position_m[AXES];
            place_moving_receiver(plan, shot_m, receiver, position_m);
            TRY(check_segy_position(&plan->streamer, receiver, position_m, error));
        }
    }
    return STATUS_OK;
}

Status geometry_check_segy(const Plan *plan, Error *error) {
    if (!(plan->settings->trace_formats & TRACES_SEGY) || plan->receiver_count == 0)
        return STATUS_OK;
    Status status = segy_check_sampling(plan->timing.samples, plan->timing.interval_s, error);
    if (status != STATUS_OK) {
        error_locate(error, settings_where(plan->settings, "output.traces.interval"));
        return status;
    }
    for (int64_t i = 0; i < plan->receivers.count; i++)
        TRY(check_segy_position(&plan->receivers, i, plan->receivers.points[i].position_m, error));
    for (int64_t i = 0; i < plan->shots.count; i++)
        TRY(check_segy_shot(plan, i, error));
    return STATUS_OK;
}
