/* Which shots a run is to do. Shots are numbered from 1. */
#ifndef ISOFD_COORDINATOR_SURVEY_SHOT_LIST_H
#define ISOFD_COORDINATOR_SURVEY_SHOT_LIST_H

#include "proto/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t *ids; /* each once; ascending, unless a client made the list itself */
    int64_t count;
} ShotList;

/* Reads a list such as "3-10,15" for a job of `shot_count` shots. NULL chooses them all. */
MUST_CHECK Status shot_list_create(const char *text, int64_t shot_count, ShotList *list,
                                   Error *error);
void shot_list_destroy(ShotList *list);

/* Of a list that ascends. */
bool shot_list_has(const ShotList *list, int64_t id);

#endif
