#include "coordinator/pool/retries.h"

#include <stdlib.h>
#include <string.h>

/* The link that points to the shot's setback, or else the NULL that ends the list. */
static Setback **find_link(Backlog *backlog, int64_t shot) {
    Setback **link = &backlog->first;
    while (*link && (*link)->shot != shot)
        link = &(*link)->next;
    return link;
}

Setback *backlog_find(Backlog *backlog, int64_t shot) {
    return *find_link(backlog, shot);
}

Setback *backlog_put(Backlog *backlog, const Fault *fault, int team) {
    Setback **link = find_link(backlog, fault->shot);
    if (!*link)
        *link = calloc(1, sizeof **link);
    Setback *setback = *link;
    if (!setback)
        return NULL;
    setback->shot = fault->shot;
    Fault *faults = realloc(setback->faults, (size_t)(setback->fault_count + 1) * sizeof *faults);
    if (!faults)
        return NULL;
    setback->faults = faults;
    faults[setback->fault_count++] = *fault;
    setback->retries++;
    setback->team = team;
    setback->is_waiting = true;
    return setback;
}

int64_t backlog_take(Backlog *backlog, int not_failed_by) {
    for (Setback *setback = backlog->first; setback; setback = setback->next) {
        if (setback->is_waiting && setback->team != not_failed_by) {
            setback->is_waiting = false;
            return setback->shot;
        }
    }
    return 0;
}

bool backlog_overcome(Backlog *backlog, int64_t shot, int64_t step, Fault *fault) {
    Setback *setback = backlog_find(backlog, shot);
    if (!setback || setback->fault_count == 0 || setback->faults[0].step >= step)
        return false;
    *fault = setback->faults[0];
    memmove(setback->faults, setback->faults + 1, (size_t)--setback->fault_count * sizeof *fault);
    return true;
}

void backlog_remove(Backlog *backlog, int64_t shot) {
    Setback **link = find_link(backlog, shot);
    Setback *setback = *link;
    if (!setback)
        return;
    *link = setback->next;
    free(setback->faults);
    free(setback);
}
