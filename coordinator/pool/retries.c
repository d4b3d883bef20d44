#include "coordinator/pool/retries.h"

#include <stdlib.h>
#include <string.h>

/* The link that points to the shot's retry, or else the NULL that ends the list. */
static Retry **find_link(RetryQueue *retry_queue, int64_t shot) {
    Retry **link = &retry_queue->first;
    while (*link && (*link)->shot != shot)
        link = &(*link)->next;
    return link;
}

Retry *retry_queue_find(RetryQueue *retry_queue, int64_t shot) {
    return *find_link(retry_queue, shot);
}

Retry *retry_queue_put(RetryQueue *retry_queue, const Fault *fault, int team) {
    Retry **link = find_link(retry_queue, fault->shot);
    if (!*link)
        *link = calloc(1, sizeof **link);
    Retry *retry = *link;
    if (!retry)
        return NULL;
    retry->shot = fault->shot;
    Fault *faults = realloc(retry->faults, (size_t)(retry->fault_count + 1) * sizeof *faults);
    if (!faults)
        return NULL;
    retry->faults = faults;
    faults[retry->fault_count++] = *fault;
    retry->retries++;
    retry->team = team;
    retry->is_waiting = true;
    return retry;
}

int64_t retry_queue_take(RetryQueue *retry_queue, int not_failed_by) {
    for (Retry *retry = retry_queue->first; retry; retry = retry->next) {
        if (retry->is_waiting && retry->team != not_failed_by) {
            retry->is_waiting = false;
            return retry->shot;
        }
    }
    return 0;
}

bool retry_queue_overcome(RetryQueue *retry_queue, int64_t shot, int64_t step, Fault *fault) {
    Retry *retry = retry_queue_find(retry_queue, shot);
    if (!retry || retry->fault_count == 0 || retry->faults[0].step >= step)
        return false;
    *fault = retry->faults[0];
    memmove(retry->faults, retry->faults + 1, (size_t)--retry->fault_count * sizeof *fault);
    return true;
}

void retry_queue_remove(RetryQueue *retry_queue, int64_t shot) {
    Retry **link = find_link(retry_queue, shot);
    Retry *retry = *link;
    if (!retry)
        return;
    *link = retry->next;
    free(retry->faults);
    free(retry);
}
