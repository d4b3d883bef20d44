/* Plans made from a small run file, for machines that the test makes up. */
#ifndef ISOFD_TESTS_UNIT_PLAN_PLANNING_H
#define ISOFD_TESTS_UNIT_PLAN_PLANNING_H

#include "coordinator/solver/solver.h"
#include "tests/support/messages.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>

static const int64_t GIB = INT64_C(1) << 30;

/* What the next plans are made for. It starts as 8 cores, 64 GiB, no GPU and every shot. */
typedef struct {
    DeviceList devices;
    Peers peers;
    const char *shots;
} MadeUpMachine;
MadeUpMachine *machine(void);
void machine_add_gpus(int count, int64_t free_bytes);

/* The run file is a cube of 101 nodes at 10 m and 2000 m/s, with a 10 Hz source in its middle, for
 * 1 s. `overrides` are as for --set, and end with NULL. A plan lasts until the next is made. */
const Solver *planned_list(const char *const *overrides);
/* The whole message of a refusal. Fails the test if there is none. */
const char *refusal_list(const char *const *overrides);

#define planned(...) planned_list((const char *const[]){__VA_ARGS__, NULL})
#define refusal(...) refusal_list((const char *const[]){__VA_ARGS__, NULL})
#define AS_IT_IS "run.retries=0"
#define MANY_SHOTS(count)                                                                          \
    "source.position=null",                                                                        \
        scratch_format("shots={line: {from: [0, 0, 0], to: [900, 0, 0], count: %d}}", count)
#define FLAT "grid.shape=[101, 101]", "source.position=[500, 500]"

/* The devices of each team, such as "0 1 | 2 3". */
const char *layout(const Solver *solver);

/* Every warning of the test so far. */
const char *warnings(void);

#endif
