#include "coordinator/survey/course.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A step from shot to shot leads to another sail line if it is so many times as long as the others
 * about it and turns too, or if it turns by more than 60 degrees from the steps on both sides. */
static const double LONG_STEP = 3, SHARP_TURN_COSINE = 0.5, STRAIGHT_COSINE = 0.999;

typedef struct {
    Course course;
    double length_m; /* 0 for no step */
} ShotStep;

/* Single points run on from one item of the list to the next; a line or a file stands alone. */
static bool are_listed_together(const PointList *shots, int64_t a, int64_t b) {
    const PointsItem *items = shots->spec->items;
    int32_t first = shots->points[a].item, second = shots->points[b].item;
    return first == second || (items[first].kind == POINTS_ONE && items[second].kind == POINTS_ONE);
}

static ShotStep step_between(const double from_m[AXES], const double to_m[AXES]) {
    double east_m = to_m[AXIS_X] - from_m[AXIS_X], north_m = to_m[AXIS_Y] - from_m[AXIS_Y];
    double length_m = sqrt(east_m * east_m + north_m * north_m);
    return length_m > 0 ? (ShotStep){{east_m / length_m, north_m / length_m}, length_m}
                        : (ShotStep){0};
}

static ShotStep step_after(const PointList *shots, int64_t index) {
    if (index < 0 || index + 1 >= shots->count || !are_listed_together(shots, index, index + 1))
        return (ShotStep){0};
    return step_between(shots->points[index].position_m, shots->points[index + 1].position_m);
}

static bool breaks_with(ShotStep step, ShotStep other) {
    double cosine = step.course.east * other.course.east + step.course.north * other.course.north;
    return cosine < SHARP_TURN_COSINE ||
           (step.length_m > LONG_STEP * other.length_m && cosine < STRAIGHT_COSINE);
}

static bool is_sailed(const PointList *shots, int64_t index) {
    ShotStep step = step_after(shots, index);
    ShotStep before = step_after(shots, index - 1), after = step_after(shots, index + 1);
    return step.length_m > 0 && !(before.length_m > 0 && after.length_m > 0 &&
                                  breaks_with(step, before) && breaks_with(step, after));
}

/* A line's own ends give all of its shots the same bits. */
static ShotStep course_at(const PointList *shots, int64_t index) {
    const PointsItem *item = &shots->spec->items[shots->points[index].item];
    if (item->kind == POINTS_LINE)
        return step_between(item->from_m.value, item->to_m.value);
    return step_between(shots->points[index - is_sailed(shots, index - 1)].position_m,
                        shots->points[index + is_sailed(shots, index)].position_m);
}

Status courses_create(const PointList *shots, Course **courses, Error *error) {
    *courses = calloc((size_t)shots->count, sizeof **courses);
    if (!*courses)
        return error_no_memory(error, "the shots' headings");
    for (int64_t i = 0; i < shots->count; i++) {
        ShotStep step = course_at(shots, i);
        (*courses)[i] = step.course;
        if (step.length_m > 0)
            continue;
        error_at(error, points_where(shots, i),
                 "shot %" PRId64 " has no neighbour on its sail line, and so no heading", i + 1);
        return error_hint(error, "give each sail line as a `line`, or as a file of its own; "
                                 "a line may have a count of 1");
    }
    return STATUS_OK;
}
