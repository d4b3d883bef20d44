/* Short pieces of a message, passed by value. */
#ifndef ISOFD_CONFIG_PHRASE_H
#define ISOFD_CONFIG_PHRASE_H

#include "proto/error.h"

typedef struct {
    char text[256];
} Phrase;

/* Appends as much as fits. */
void phrase_add(Phrase *phrase, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends item `index` of `count`, so that they read "a, b or c" when `last` is " or ". */
void phrase_add_item(Phrase *phrase, const char *item, int index, int count, const char *last);

/* A user's text made fit to print: cut short between characters, control characters escaped. */
Phrase phrase_of_input(const char *text);

#endif
