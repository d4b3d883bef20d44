/* Tells the first cause of a team's failure from its consequences, and puts it into words. */
#ifndef ISOFD_COORDINATOR_POOL_BLAME_H
#define ISOFD_COORDINATOR_POOL_BLAME_H

#include "coordinator/pool/child.h"
#include "coordinator/task/work.h"

typedef enum {
    SIGN_NONE,
    SIGN_DEATH,        /* it ended without a word, and not by our hand */
    SIGN_ERROR_RECORD, /* it left a fault on the control block */
    SIGN_STALL,
    SIGN_SIGNALLED, /* it was asked to end, and the coordinator was not */
    SIGN_NONSENSE,  /* it broke the protocol */
    SIGN_LINGERED   /* it ignored the abort and was killed; never a cause */
} Sign;

/* What was seen to be wrong with one member. */
typedef struct {
    Sign sign;
    FaultKind kind;
    double time_s; /* of error record, when they were written; else when it was noticed */
    Phase phase;
    int64_t step;
    bool was_copying;   /* straight into another GPU */
    bool was_suspended; /* which is why it stalled */
    int signal;         /* that ended it or that it noted; else 0 */
    int64_t cell[AXES]; /* that is not finite, in domain coordinates; else -1 */
    char deed[128];     /* what it did, such as "exited with status 1" */
    Error error;        /* any further account, and the remedy */
} Symptom;

/* These leave the time, the phase and the step to the caller, but for the time of error record. */
Symptom symptom_of_death(const Child *child);
Symptom symptom_of_error_record(const WorkerSlot *slot);
Symptom symptom_of_stall(double for_s, double timeout_s, bool stopped, bool is_deadlock);
Symptom symptom_of_signal(int signal);
Symptom symptom_of_nonsense(const Error *error);
Symptom symptom_of_lingering(void);

/* The member that failed first, or -1 when none did. */
int blame_first(const Symptom *symptoms, int members);

/* The fault of member `first`, with the other members' symptoms as its consequences. */
void blame_describe(const Symptom *symptoms, const WorkerInfo *workers, int members, int first,
                    int64_t shot, const char *shot_name, Fault *fault);

/* Lays a fault that may_be_link on the link, in place of its worker and GPU. */
void blame_link(Fault *fault);

/* A fault of the coordinator's own, for which no worker is to blame. */
void blame_coordinator(const Error *error, int64_t shot, int64_t step, Phase phase, Fault *fault);

/* Adds a clause to the fault's hint, or a line to its detail. */
void blame_add_hint(Fault *fault, const char *format, ...) PRINTF_LIKE(2, 3);
void blame_add_detail(Fault *fault, const char *format, ...) PRINTF_LIKE(2, 3);

/* The whole message, with the consequences under the detail. */
Error blame_message(const Fault *fault);

#endif
