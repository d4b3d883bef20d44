#include "coordinator/log/progress.h"

#include "coordinator/log/log.h"
#include "proto/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { BAR_WIDTH = 16 };
static const double BAR_PERIOD_S = 0.1, FIRST_LINE_S = 5, LONGEST_SILENCE_S = 60;

void progress_start(Progress *progress, double now_s) {
    if (progress->start_s == 0)
        progress->start_s = now_s;
}

bool progress_is_due(Progress *progress, double now_s, bool is_terminal) {
    double elapsed_s = now_s - progress->start_s;
    if (progress->steps_taken == 0 || now_s < progress->next_show_s ||
        elapsed_s < (is_terminal ? BAR_PERIOD_S : FIRST_LINE_S))
        return false;
    progress->next_show_s =
        now_s + (is_terminal ? BAR_PERIOD_S : fmin(elapsed_s, LONGEST_SILENCE_S));
    return true;
}

static void format_duration(double seconds, char *text, size_t size) {
    int whole = (int)fmin(ceil(seconds), 999 * 86400.0);
    if (whole < 60)
        snprintf(text, size, "%d s", whole);
    else if (whole < 3600)
        snprintf(text, size, "%d min %02d s", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(text, size, "%d h %02d min", whole / 3600, whole / 60 % 60);
    else
        snprintf(text, size, "%d d %02d h", whole / 86400, whole / 3600 % 24);
}

void progress_format(const Progress *progress, double now_s, bool with_bar, char *line,
                     size_t size) {
    double total = fmax((double)progress->shot_count * (double)progress->steps_a_shot, 1);
    double done = fmin((double)progress->steps_done, total);
    double elapsed_s = fmax(now_s - progress->start_s, 1e-9);
    double rate = (double)progress->cells_updated / elapsed_s / 1e9;

    char bar[2 * BAR_WIDTH + 4] = "", count[64], left[32];
    if (with_bar) {
        int filled = (int)(done / total * BAR_WIDTH);
        snprintf(bar, sizeof bar, "[%.*s%.*s] ", filled, "################", BAR_WIDTH - filled,
                 "................");
    }
    if (progress->shot_count == 1)
        snprintf(count, sizeof count, "step %.0f/%.0f", done, total);
    else
        snprintf(count, sizeof count, "%" PRId64 "/%" PRId64 " shots", progress->shots_done,
                 progress->shot_count);
    format_duration((total - done) * elapsed_s / fmax((double)progress->steps_taken, 1), left,
                    sizeof left);
    if (done == total)
        snprintf(line, size, "%s100%%, %s, finishing the files", bar, count);
    else
        snprintf(line, size, "%s%d%%, %s, %.*f GPt/s, %s left", bar, (int)(100 * done / total),
                 count, rate < 10 ? 2 : 0, rate, left);
}

void progress_log(Progress *progress) {
    bool is_terminal = log_is_terminal();
    double now_s = clock_now_s();
    if (!progress_is_due(progress, now_s, is_terminal))
        return;
    char line[160];
    progress_format(progress, now_s, is_terminal, line, sizeof line);
    if (is_terminal)
        log_progress(line);
    else
        log_notice("%s", line);
}
