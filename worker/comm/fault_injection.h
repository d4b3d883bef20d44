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
    MOMENTS
} Moment;

typedef enum {
    /* Carried out by sabotage_strike. */
    HARM_KILL,
    HARM_EXIT,
    HARM_STOP,
    HARM_HANG,
    HARM_CRASH,
    HARM_SLOW,
    HARM_DELAY,
    /* Carried out by the code that they spoil, which asks sabotage_wants. */
    HARM_NAN,
    HARM_NO_MEMORY,
    HARM_NO_IMPORT,
    HARM_BAD_PROBE,
    HARM_BAD_HALO,
    HARMS
} Harm;

typedef struct {
    Moment moment;
    Harm harm;
    int64_t step, job; /* a job of 0 is any */
    double seconds;
    bool spent;
} Rule;

enum { MAX_RULES = 8 };

typedef struct {
    Rule rules[MAX_RULES]; /* those that concern this worker */
    int count;
    int64_t job; /* how many jobs the worker has begun */
    unsigned seed;
} Sabotage;

/* `text` may be NULL. Without its prefix it is ignored, and with it a mistake is an error. */
MUST_CHECK Status sabotage_parse(const char *text, int rank, int device, int attempt,
                                 Sabotage *sabotage, Error *error);

/* Carries out the rules that are due. Returns how many seconds the caller is to dawdle. */
double sabotage_strike(Sabotage *sabotage, const Backend *backend, Moment moment, int64_t step);

/* Whether a rule for `harm` is due; it is then spent. */
bool sabotage_wants(Sabotage *sabotage, Harm harm, int64_t step);

#endif
