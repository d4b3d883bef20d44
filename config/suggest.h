/* "Did you mean": the known word that is nearest to a mistyped one. */
#ifndef ISOFD_CONFIG_SUGGEST_H
#define ISOFD_CONFIG_SUGGEST_H

/* Start with {.typed = word}, offer every candidate, then read `nearest`. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL while nothing was near enough to be meant */
    int distance;
} Suggestion;

void suggest_offer(Suggestion *suggestion, const char *candidate);

#endif
