/* Faults made on purpose, for tests. ISOFD_INJECT holds "i-am-testing:" and then rules joined by
 * ";", each a list such as "rank=1,phase=step,step=40,action=kill". docs/faults.md has the keys. */
#ifndef ISOFD_WORKER_COMM_FAULT_INJECTION_H
#define ISOFD_WORKER_COMM_FAULT_INJECTION_H

#include "kernels/backend.h"

typedef enum {
    MOMENT_STARTUP,
    MOMENT_LOAD,
    MOMENT_LINK,
    MOMENT_RESTORE,
    MOMENT_STEP,
    MOMENT_CHECKPOINT,
    MOMENT_SHUTDOWN,
    MOMENT_COPY, /* a direct one, of a probe pattern or a halo */
    MOMENTS
} FaultMoment;

typedef enum {
    /* Carried out by fault_injection_strike. */
    ACTION_KILL,
    ACTION_EXIT,
    ACTION_STOP,
    ACTION_HANG,
    ACTION_CRASH,
    ACTION_SLOW,
    ACTION_DELAY,
    ACTION_CRAWL,
    /* Carried out by the code that they spoil, which asks fault_injection_wants. */
    ACTION_NAN,
    ACTION_NO_MEMORY,
    ACTION_NO_IMPORT,
    ACTION_BAD_PROBE,
    ACTION_BAD_HALO,
    ACTION_NO_PINNING,
    ACTIONS
} FaultAction;

typedef struct {
    FaultMoment moment;
    FaultAction action;
    int64_t step, job; /* a job of 0 is any */
    double seconds;
    bool spent;
} FaultRule;

enum { MAX_RULES = 8 };

typedef struct {
    FaultRule rules[MAX_RULES]; /* those that concern this worker */
    int count;
    int64_t job; /* how many shots the worker has begun */
    unsigned seed;
} FaultInjection;

/* `text` may be NULL. Without its prefix it is ignored, and with it a mistake is an error. */
MUST_CHECK Status fault_injection_parse(const char *text, int rank, int device, int restarts,
                                        FaultInjection *injection, Error *error);

/* Carries out the rules that are due. Returns how many seconds the caller is to pause. */
double fault_injection_strike(FaultInjection *injection, const Backend *backend, FaultMoment moment,
                              int64_t step);

/* The first step after `step` at which a rule begins to act; MAX_STEPS if there is none. */
int64_t fault_injection_next_step(const FaultInjection *injection, int64_t step);

/* The first shot from number `job` on in which a rule may act; INT64_MAX if there is none. */
int64_t fault_injection_next_job(const FaultInjection *injection, int64_t job);

/* Whether there is a rule for `action`, which then holds throughout. */
bool fault_injection_has(const FaultInjection *injection, FaultAction action);

/* Whether a rule for `action` is due; it is then spent. */
bool fault_injection_wants(FaultInjection *injection, FaultAction action, int64_t step);

#endif
