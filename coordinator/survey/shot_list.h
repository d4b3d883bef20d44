/* Which shots a run is to do, and the queue that hands them out. Shots are numbered from 1. */
#ifndef ISOFD_COORDINATOR_SURVEY_SHOT_LIST_H
#define ISOFD_COORDINATOR_SURVEY_SHOT_LIST_H

#include "proto/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t *ids; /* ascending, each once */
    int64_t count;
} ShotList;

/* Reads a list such as "3-10,15" for a job of `shot_count` shots. NULL chooses them all. */
MUST_CHECK Status shot_list_create(const char *text, int64_t shot_count, ShotList *list,
                                   Error *error);
void shot_list_destroy(ShotList *list);

/* Hands out each shot of a list once, in order. */
typedef struct {
    const ShotList *list; /* borrowed */
    int64_t taken;        /* by this process */
    /* Where coordinators share the list: claims the next place in it. NULL for a lone one. */
    int64_t (*claim)(void *context);
    void *context;
} ShotQueue;

/* Takes the next shot; false once none is left, and ever after. Call it from the main thread, and
 * only when a team is free, since no other coordinator can have a shot that this one has taken.
 * A shot that an earlier run finished is handed out like any other. */
bool shot_queue_next(ShotQueue *queue, int64_t *id);

#endif
