/* Reading run files from text, for the tests of this folder. */
#ifndef ISOFD_TESTS_UNIT_CONFIG_READING_H
#define ISOFD_TESTS_UNIT_CONFIG_READING_H

#include "config/settings.h"

/* The least that a run file holds, in four lines. */
#define LEAST_RUN                                                                                  \
    "grid: {shape: [41, 31, 21], spacing: 10}\n"                                                   \
    "model: {velocity: 2000}\n"                                                                    \
    "time: {duration: 0.5}\n"                                                                      \
    "source: {position: [100, 150, 20], wavelet: {frequency: 10}}\n"

/* Reads `text` as job/run.yaml, with one --set unless that is NULL, and fails the test if it is
 * refused. The settings last until the next call. */
const Settings *accepted(const char *text, const char *override);
const Settings *accepted_bytes(const void *bytes, int64_t size);

/* Fails the test unless the file is refused, with a message that holds each of `parts`, which are
 * separated by |. */
void expect_refusal(const char *text, const char *override, const char *parts);
void expect_message(Status status, const Error *error, const char *parts);

#endif
