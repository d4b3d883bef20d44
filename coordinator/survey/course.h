/* Which way the vessel sails at each shot. */
#ifndef ISOFD_COORDINATOR_SURVEY_COURSE_H
#define ISOFD_COORDINATOR_SURVEY_COURSE_H

#include "coordinator/survey/point_list.h"

/* A unit vector. */
typedef struct {
    double east, north;
} Course;

/* One for each shot, from its neighbours on its sail line. The caller frees `*courses`, also after
 * a failure. */
MUST_CHECK Status courses_create(const PointList *shots, Course **courses, Error *error);

/* `offset_m` is ahead (x) and to port (y). */
static inline void course_turn(Course course, const double offset_m[AXES], double turned_m[AXES]) {
    double ahead_m = offset_m[AXIS_X], port_m = offset_m[AXIS_Y];
    turned_m[AXIS_X] = ahead_m * course.east - port_m * course.north;
    turned_m[AXIS_Y] = ahead_m * course.north + port_m * course.east;
    turned_m[AXIS_Z] = offset_m[AXIS_Z];
}

#endif
