#include "worker/comm/fault_injection.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char PREFIX[] = "i-am-testing:";
static const char *const MOMENT_NAMES[MOMENTS] = {"startup", "load",       "link",     "restore",
                                                  "step",    "checkpoint", "shutdown", "copy"};
static const char *const ACTION_NAMES[ACTIONS] = {
    "kill",  "exit", "stop",      "hang",      "crash",     "slow",     "delay",
    "crawl", "nan",  "no-memory", "no-import", "bad-probe", "bad-halo", "no-pinning"};
enum { INJECTED_EXIT_STATUS = 7, LONGEST_HANG_S = 3600 };

typedef struct {
    int rank, device, restarts;
} WorkerIdentity;

static int index_of(const char *const *names, int count, const char *name) {
    int index = 0;
    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

/* Clears `*concerns` when the key leaves this worker out. */
static bool read_key(const char *key, const char *value, WorkerIdentity worker, FaultRule *rule,
                     bool *concerns) {
    if (strcmp(key, "phase") == 0) {
        rule->moment = (FaultMoment)index_of(MOMENT_NAMES, MOMENTS, value);
        return rule->moment != MOMENTS;
    }
    if (strcmp(key, "action") == 0) {
        rule->action = (FaultAction)index_of(ACTION_NAMES, ACTIONS, value);
        return rule->action != ACTIONS;
    }
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !(number >= -1 && number <= MAX_STEPS))
        return false;
    if (strcmp(key, "rank") == 0)
        *concerns = *concerns && number == worker.rank;
    else if (strcmp(key, "device") == 0)
        *concerns = *concerns && number == worker.device;
    else if (strcmp(key, "attempts") == 0)
        *concerns = *concerns && number > worker.restarts;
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

static bool read_rule(char *text, WorkerIdentity worker, FaultInjection *injection) {
    FaultRule rule = {.moment = MOMENT_STEP, .action = ACTIONS, .seconds = 0.001};
    bool concerns = true;
    for (char *value = strsep(&text, ","); value; value = strsep(&text, ",")) {
        const char *key = strsep(&value, "=");
        if (!value || !read_key(key, value, worker, &rule, &concerns))
            return false;
    }
    if (rule.action == ACTIONS || injection->count == MAX_RULES)
        return false;
    if (concerns)
        injection->rules[injection->count++] = rule;
    return true;
}

Status fault_injection_parse(const char *text, int rank, int device, int restarts,
                             FaultInjection *injection, Error *error) {
    *injection = (FaultInjection){.seed = (unsigned)getpid()};
    if (!text || strncmp(text, PREFIX, strlen(PREFIX)) != 0)
        return STATUS_OK;
    char copy[1024], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text + strlen(PREFIX));
    for (char *rule = strsep(&rest, ";"); rule; rule = strsep(&rest, ";"))
        if (!read_rule(rule, (WorkerIdentity){rank, device, restarts}, injection))
            return error_set(error, STATUS_WORKER, "cannot understand ISOFD_INJECT=%s", text);
    return STATUS_OK;
}

static bool is_due(const FaultInjection *injection, const FaultRule *rule, int64_t step) {
    return !rule->spent && step >= rule->step && (rule->job == 0 || rule->job == injection->job);
}

double fault_injection_strike(FaultInjection *injection, const Backend *backend, FaultMoment moment,
                              int64_t step) {
    double pause_s = 0;
    for (FaultRule *rule = injection->rules; rule < injection->rules + injection->count; rule++) {
        if (rule->moment != moment || rule->action > ACTION_CRAWL || !is_due(injection, rule, step))
            continue;
        rule->spent = rule->action < ACTION_DELAY;
        if (rule->action == ACTION_KILL || rule->action == ACTION_STOP)
            raise(rule->action == ACTION_KILL ? SIGKILL : SIGSTOP);
        else if (rule->action == ACTION_EXIT)
            _exit(INJECTED_EXIT_STATUS);
        else if (rule->action == ACTION_HANG)
            for (int second = 0; second < LONGEST_HANG_S; second++)
                sleep(1);
        else if (rule->action == ACTION_CRASH)
            backend->device.crash();
        else if (rule->action == ACTION_SLOW || rule->action == ACTION_CRAWL)
            pause_s += rule->seconds;
        else
            pause_s += rule->seconds * rand_r(&injection->seed) / RAND_MAX;
    }
    return pause_s;
}

bool fault_injection_has(const FaultInjection *injection, FaultAction action) {
    for (int i = 0; i < injection->count; i++)
        if (injection->rules[i].action == action)
            return true;
    return false;
}

bool fault_injection_wants(FaultInjection *injection, FaultAction action, int64_t step) {
    for (FaultRule *rule = injection->rules; rule < injection->rules + injection->count; rule++)
        if (rule->action == action && is_due(injection, rule, step)) {
            rule->spent = true;
            return true;
        }
    return false;
}

int64_t fault_injection_next_step(const FaultInjection *injection, int64_t step) {
    int64_t next = MAX_STEPS;
    for (int i = 0; i < injection->count; i++) {
        const FaultRule *rule = &injection->rules[i];
        if (rule->step > step && is_due(injection, rule, rule->step))
            next = min_i64(next, rule->step);
    }
    return next;
}

int64_t fault_injection_next_job(const FaultInjection *injection, int64_t job) {
    int64_t next = INT64_MAX;
    for (const FaultRule *rule = injection->rules; rule < injection->rules + injection->count;
         rule++)
        if (!rule->spent && (rule->moment == MOMENT_STEP || rule->moment == MOMENT_LOAD) &&
            (rule->job == 0 || rule->job >= job))
            next = min_i64(next, max_i64(rule->job, job));
    return next;
}
