/* Some shots of a survey, to be run in one model or in each of a stack. A task borrows all of it,
 * and never changes.
 *
 * One shot in one model is an item. Items are numbered from 1, model after model over all of the
 * survey's shots, so with one model an item's number is its shot's. */
#ifndef ISOFD_COORDINATOR_TASK_TASK_H
#define ISOFD_COORDINATOR_TASK_TASK_H

#include "coordinator/log/wording.h"
#include "coordinator/plan/discretisation.h"

typedef struct Imaging Imaging;

typedef struct {
    const Settings *settings;
    const Discretisation *scheme;
    const Survey *survey;
    const Model *model;         /* the first, or the one that stands for a whole stack */
    const Model *const *models; /* [model_count] */
    int64_t model_count;
    const ShotList *shots;
    const Imaging *imaging; /* NULL for modelling alone */
} Task;

static inline int64_t task_item_count(const Task *task) {
    return task->model_count * task->shots->count;
}

/* The item at `place`, from 0, in the order in which they are run. */
static inline int64_t task_item_at(const Task *task, int64_t place) {
    const ShotList *shots = task->shots;
    return place / shots->count * task->survey->shots.count + shots->ids[place % shots->count];
}

/* The most traces that stepping gives any one shot. */
static inline int64_t task_most_traces(const Task *task) {
    return task->scheme->recording.count * survey_most_receivers(task->survey);
}

/* The values in so many traces. */
static inline int64_t task_gather_values(const Task *task) {
    return task_most_traces(task) * task->scheme->timing.traces.samples;
}

/* An item's shot, from 1, and its model, from 0. */
static inline int64_t task_shot_of(const Task *task, int64_t item) {
    return (item - 1) % task->survey->shots.count + 1;
}

static inline int64_t task_model_of(const Task *task, int64_t item) {
    return (item - 1) / task->survey->shots.count;
}

/* "shot 3", or in a stack "shot 3 of the model at index 7". */
Wording task_item_name(const Task *task, int64_t item);

/* Hands out each of a task's items once, in order. */
typedef struct {
    int64_t taken; /* by this process */
    /* Where coordinators share the task: claims the next place in it. NULL for a lone one. */
    int64_t (*claim)(void *context);
    void *context;
} ItemQueue;

/* The next item; 0 once none is left, and ever after. Call it from the main thread, and only when
 * a team is free, since no other coordinator can have an item that this one has taken. */
int64_t task_next_item(const Task *task, ItemQueue *queue);

#endif
