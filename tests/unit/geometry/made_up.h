/* Geometries read from files that the test writes. */
#ifndef ISOFD_TESTS_UNIT_GEOMETRY_MADE_UP_H
#define ISOFD_TESTS_UNIT_GEOMETRY_MADE_UP_H

#include "coordinator/solver/solver.h"
#include "tests/support/messages.h"

/* Plans a run on 1000 x 1000 x 200 m, or 1000 x 200 m, whose run file goes on with `keys`. The
 * plan lasts until the next is made. */
const Solver *plan_with(int dimensions, const char *keys);
/* The whole message. Fails the test if there is no refusal. */
const char *refusal_with(int dimensions, const char *keys);
/* Every warning of the test so far. */
const char *warnings_so_far(void);

/* Such as "7 at 10 0 5: 1 at 20 0 8, 2 dead | 8 at ...", by record and channel. */
const char *spell_out(const Solver *solver);
#define assert_survey(dimensions, keys, wanted)                                                    \
    cr_assert_str_eq(spell_out(plan_with(dimensions, keys)), wanted)

#endif
