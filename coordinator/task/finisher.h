/* Turns stepped shots into results in the background, a few side by side, while later ones step. */
#ifndef ISOFD_COORDINATOR_TASK_FINISHER_H
#define ISOFD_COORDINATOR_TASK_FINISHER_H

#include "coordinator/plan/resources.h"
#include "coordinator/task/background.h"
#include "coordinator/task/task.h"
#include "coordinator/task/work.h"

/* One shot in line. The sink fills in the first four. */
typedef struct Finishing Finishing;
struct Finishing {
    BackgroundWork work;
    void (*destroy)(void *context); /* called on the event loop once the work has ended */
    void *context;
    int64_t shot;
    int threads; /* that the work may use */
    BackgroundTask background;
    Finishing *next;
};

typedef struct {
    int wake_fd; /* an eventfd that becomes readable when any background work of the sink ends */
    atomic_bool is_cancelled; /* background work then gives up as soon as it can */
    int64_t cores, most_at_once, last_step;
    Finishing *first; /* the oldest */
} Finisher;

MUST_CHECK Status finisher_create(const Task *task, const Resources *resources, Finisher *finisher,
                                  Error *error);
/* Cancels what is still under way, and waits for it. Accepts a zeroed Finisher. */
void finisher_destroy(Finisher *finisher);

/* False while so many shots are being finished that finisher_add would wait for one. */
bool finisher_has_room(const Finisher *finisher);
void finisher_add(Finisher *finisher, Finishing *finishing);

/* Collects work that has ended. When a shot could not be finished, it fills `fault` and returns its
 * status, once. */
MUST_CHECK Status finisher_poll(Finisher *finisher, Fault *fault);

static inline bool finisher_is_idle(const Finisher *finisher) {
    return !finisher->first;
}

/* The fault of a shot that could not be finished. */
Fault finisher_fault(const Finisher *finisher, int64_t shot, const Error *error);

#endif
