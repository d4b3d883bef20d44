#include "coordinator/task/point_taps.h"

#include "coordinator/plan/place.h"
#include "coordinator/signal/taps.h"

#include <math.h>
#include <stdlib.h>

/* The line along `axis` through a point. */
typedef struct {
    const Shot *shot;
    int axis;
    double node[AXES];
} PointLine;

/* As the workers have it: mirrored in a free surface, and constant past the window's edges. */
static double density_at(const Shot *shot, int64_t node[AXES]) {
    const Domain *domain = &shot->domain;
    if (domain->free_surface)
        node[AXIS_Z] = llabs(node[AXIS_Z]);
    for (int axis = 0; axis < AXES; axis++)
        node[axis] = clamp_i64(node[axis], domain->window_first[axis],
                               domain->window_first[axis] + domain->window_shape[axis] - 1);
    return volume_column(&shot->model->density, &shot->model->grid, node[AXIS_X],
                         node[AXIS_Y])[node[AXIS_Z]];
}

/* Where the line meets the plane of nodes `index`: linear between the nodes around it. */
static double density_on_line(const PointLine *line, int64_t index) {
    double sum = 0;
    for (int corner = 0; corner < 1 << AXES; corner++) {
        int64_t node[AXES];
        double weight = 1;
        for (int axis = 0; axis < AXES; axis++) {
            double at = axis == line->axis ? (double)index : line->node[axis];
            int side = corner >> axis & 1;
            node[axis] = (int64_t)floor(at) + side;
            weight *= side ? at - floor(at) : 1 - (at - floor(at));
        }
        sum += weight == 0 ? 0 : weight * density_at(line->shot, node);
    }
    return sum;
}

/* The scheme joins two nodes through the geometric mean of their densities. */
static double density_between(const void *context, int64_t index) {
    return sqrt(density_on_line(context, index) * density_on_line(context, index + 1));
}

static Taps place(const Shot *shot, const double position_m[AXES], Component component) {
    PointLine line = {shot, component_axis(component), {0}};
    place_locate(&shot->task->scheme->grid, position_m, line.node);
    if (component == COMPONENT_P)
        return taps_place(&shot->domain, line.node);
    return taps_place_slope(&shot->domain, line.node, line.axis,
                            shot->domain.has_density ? density_between : NULL, &line);
}

/* A force f drives the pressure as -rho div(f / rho) does. With Domain.sources_times_density, that
 * is the transpose of reading a velocity. */
Taps shot_source_taps(const Shot *shot, int64_t source) {
    return place(shot, shot->sources_m + source * AXES, shot->task->scheme->recording.source);
}

Taps shot_trace_taps(const Shot *shot, int64_t trace) {
    const Task *task = shot->task;
    Component component = task->scheme->recording.components[trace / shot->receiver_count];
    return place(shot, shot->receivers_m + trace % shot->receiver_count * AXES,
                 task->survey->is_reciprocal ? COMPONENT_P : component);
}
