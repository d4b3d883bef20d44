#include "coordinator/log/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 4096 };
static const char ERASE_LINE[] = "\r\033[K";

/* There is one standard error, so there is one log. */
static struct {
    pthread_mutex_t lock;
    bool muted;
    LogListener *listener;
    char label[128];
    char progress[512];
    int kept_count;
    char kept[MAX_KEPT_WARNINGS][MESSAGE_BYTES];
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* One call writes the whole message, so that lines of several processes do not mix. */
static void print(const char *kind, const char *text) {
    if (!state.muted)
        fprintf(stderr, "%s%s%s%s\n%s", state.progress[0] ? ERASE_LINE : "", state.label, kind,
                text, state.progress);
}

static void say(bool is_warning, const char *format, va_list arguments) {
    char text[MESSAGE_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    pthread_mutex_lock(&state.lock);
    if (state.listener && !state.muted)
        state.listener(is_warning, text);
    else
        print(is_warning ? "warning: " : "", text);
    if (is_warning && state.kept_count < MAX_KEPT_WARNINGS)
        memcpy(state.kept[state.kept_count++], text, strlen(text) + 1);
    pthread_mutex_unlock(&state.lock);
}

void log_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(false, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(true, format, arguments);
    va_end(arguments);
}

void log_warning_from(const Error *error) {
    log_warning("%s%s%s%s%s", error->fact, error->detail[0] ? "\n  " : "", error->detail,
                error->hint[0] ? "\n  hint: " : "", error->hint);
}

const char *log_kept_warning(int index) {
    pthread_mutex_lock(&state.lock);
    const char *text = index >= 0 && index < state.kept_count ? state.kept[index] : NULL;
    pthread_mutex_unlock(&state.lock);
    return text;
}

bool log_is_terminal(void) {
    const char *terminal = getenv("TERM");
    bool shared_log = state.label[0] != '\0';
    return isatty(STDERR_FILENO) && !shared_log && !(terminal && strcmp(terminal, "dumb") == 0);
}

void log_progress(const char *line) {
    if (!log_is_terminal())
        return;
    pthread_mutex_lock(&state.lock);
    if (line[0] || state.progress[0])
        fprintf(stderr, "%s%s", ERASE_LINE, line);
    snprintf(state.progress, sizeof state.progress, "%s", line);
    pthread_mutex_unlock(&state.lock);
}

void log_set_label(const char *label) {
    pthread_mutex_lock(&state.lock);
    snprintf(state.label, sizeof state.label, "[%s] ", label);
    pthread_mutex_unlock(&state.lock);
}

void log_redirect(LogListener *listener) {
    pthread_mutex_lock(&state.lock);
    state.listener = listener;
    pthread_mutex_unlock(&state.lock);
}

void log_mute(bool muted) {
    pthread_mutex_lock(&state.lock);
    state.muted = muted;
    pthread_mutex_unlock(&state.lock);
}
