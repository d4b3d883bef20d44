/* What the plan says about an input: what was taken or converted, and what looks wrong. */
#ifndef ISOFD_COORDINATOR_LOG_NOTES_H
#define ISOFD_COORDINATOR_LOG_NOTES_H

#include "proto/error.h"

#include <stdbool.h>

typedef struct {
    bool is_warning;
    char text[640];
} ModelNote;

typedef struct {
    ModelNote *items;
    int count;
} ModelNotes;

/* A note starts with its subject, such as "velocity", unless that is NULL. */
void notes_add(ModelNotes *notes, bool is_warning, const char *subject, const char *format, ...)
    PRINTF_LIKE(4, 5);
#define notes_tell(notes, ...) notes_add(notes, false, __VA_ARGS__)
#define notes_warn(notes, ...) notes_add(notes, true, __VA_ARGS__)

void notes_log_warnings(const ModelNotes *notes);
void notes_destroy(ModelNotes *notes);

#endif
