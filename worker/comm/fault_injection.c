#include "worker/comm/fault_injection.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char PREFIX[] = "i-am-testing:";
static const char *const MOMENT_NAMES[MOMENTS] = {"startup", "load",       "link",    "restore",
                                                  "step",    "checkpoint", "shutdown"};
static const char *const HARM_NAMES[HARMS] = {"kill",      "exit",      "stop",      "hang",
                                              "crash",     "slow",      "delay",     "nan",
                                              "no-memory", "no-import", "bad-probe", "bad-halo"};
enum { INJECTED_EXIT_STATUS = 7, LONGEST_HANG_S = 3600 };

typedef struct {
    int rank, device, attempt;
} Victim;

static int index_of(const char *const *names, int count, const char *name) {
    int index = 0;
    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

/* Clears `*concerns` when the key leaves this worker out. */
static bool read_key(const char *key, const char *value, Victim victim, Rule *rule,
                     bool *concerns) {
    if (strcmp(key, "phase") == 0) {
        rule->moment = (Moment)index_of(MOMENT_NAMES, MOMENTS, value);
        return rule->moment != MOMENTS;
    }
    if (strcmp(key, "action") == 0) {
        rule->harm = (Harm)index_of(HARM_NAMES, HARMS, value);
        return rule->harm != HARMS;
    }
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !(number >= -1 && number <= MAX_STEPS))
        return false;
    if (strcmp(key, "rank") == 0)
        *concerns = *concerns && number == victim.rank;
    else if (strcmp(key, "device") == 0)
        *concerns = *concerns && number == victim.device;
    else if (strcmp(key, "attempts") == 0)
        *concerns = *concerns && number > victim.attempt;
    else if (strcmp(key, "step") == 0)
        rule->step = (int64_t)number;
    else if (strcmp(key, "job") == 0)
        rule->job = (int64_t)number;
    else if (strcmp(key, "seconds") == 0)
        rule->seconds = number;
    else
        return false;
    return true;
}

static bool read_rule(char *text, Victim victim, Sabotage *sabotage) {
    Rule rule = {.moment = MOMENT_STEP, .harm = HARMS, .seconds = 0.001};
    bool concerns = true;
    for (char *value = strsep(&text, ","); value; value = strsep(&text, ",")) {
        const char *key = strsep(&value, "=");
        if (!value || !read_key(key, value, victim, &rule, &concerns))
            return false;
    }
    if (rule.harm == HARMS || sabotage->count == MAX_RULES)
        return false;
    if (concerns)
        sabotage->rules[sabotage->count++] = rule;
    return true;
}

Status sabotage_parse(const char *text, int rank, int device, int attempt, Sabotage *sabotage,
                      Error *error) {
    *sabotage = (Sabotage){.seed = (unsigned)getpid()};
    if (!text || strncmp(text, PREFIX, strlen(PREFIX)) != 0)
        return STATUS_OK;
    char copy[1024], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text + strlen(PREFIX));
    for (char *rule = strsep(&rest, ";"); rule; rule = strsep(&rest, ";"))
        if (!read_rule(rule, (Victim){rank, device, attempt}, sabotage))
            return error_set(error, STATUS_WORKER, "cannot understand ISOFD_INJECT=%s", text);
    return STATUS_OK;
}

static bool is_due(const Sabotage *sabotage, const Rule *rule, int64_t step) {
    return !rule->spent && step >= rule->step && (rule->job == 0 || rule->job == sabotage->job);
}

double sabotage_strike(Sabotage *sabotage, const Backend *backend, Moment moment, int64_t step) {
    double dawdle_s = 0;
    for (Rule *rule = sabotage->rules; rule < sabotage->rules + sabotage->count; rule++) {
        if (rule->moment != moment || rule->harm > HARM_DELAY || !is_due(sabotage, rule, step))
            continue;
        rule->spent = rule->harm != HARM_DELAY;
        if (rule->harm == HARM_KILL || rule->harm == HARM_STOP)
            raise(rule->harm == HARM_KILL ? SIGKILL : SIGSTOP);
        else if (rule->harm == HARM_EXIT)
            _exit(INJECTED_EXIT_STATUS);
        else if (rule->harm == HARM_HANG)
            for (int second = 0; second < LONGEST_HANG_S; second++)
                sleep(1);
        else if (rule->harm == HARM_CRASH)
            backend->crash();
        else if (rule->harm == HARM_SLOW)
            dawdle_s += rule->seconds;
        else
            dawdle_s += rule->seconds * rand_r(&sabotage->seed) / RAND_MAX;
    }
    return dawdle_s;
}

bool sabotage_wants(Sabotage *sabotage, Harm harm, int64_t step) {
    for (Rule *rule = sabotage->rules; rule < sabotage->rules + sabotage->count; rule++)
        if (rule->harm == harm && is_due(sabotage, rule, step)) {
            rule->spent = true;
            return true;
        }
    return false;
}
