/* How far a run has come: a bar on a terminal, an occasional line in a log. */
#ifndef ISOFD_COORDINATOR_LOG_PROGRESS_H
#define ISOFD_COORDINATOR_LOG_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Steps are summed over shots. Set the first two, and leave the rest zeroed. */
typedef struct {
    int64_t shot_count, steps_a_shot;
    int64_t shots_done;
    int64_t steps_done;  /* with those restored from checkpoints, without those lost in faults */
    int64_t steps_taken; /* by this run, which is what tells its pace */
    int64_t cells_updated;
    double start_s, next_show_s; /* 0 until a shot starts stepping */
} Progress;

/* Starts the clock, unless it runs. */
void progress_start(Progress *progress, double now_s);

/* Whether a line is due: often on a terminal, and ever more rarely in a log. */
bool progress_is_due(Progress *progress, double now_s, bool is_terminal);

/* The line has under 80 characters. */
void progress_format(const Progress *progress, double now_s, bool with_bar, char *line,
                     size_t size);

/* Puts a line in the log, if one is due. */
void progress_log(Progress *progress);

#endif
