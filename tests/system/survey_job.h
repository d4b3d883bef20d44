/* A small 3D survey with a varied model, density, a free surface, an array and a streamer. */
#ifndef ISOFD_TESTS_SYSTEM_SURVEY_JOB_H
#define ISOFD_TESTS_SYSTEM_SURVEY_JOB_H

#include "tests/support/program.h"
#include "tests/support/results.h"

enum { SURVEY_SHOTS = 4 };

/* Writes survey.yaml and its model. */
void survey_job_write(void);

const char *survey_job_traces(const char *folder, int shot);

/* Fails unless every shot's gather is the same to the bit in both folders, and the first folder's
 * report lists them all as done. */
void survey_job_assert_same(const char *folder, const char *wanted_folder);

#endif
