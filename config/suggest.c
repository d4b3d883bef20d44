#include "config/suggest.h"

#include "proto/box.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 48 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that make `a` into `b`. */
static int edit_distance(const char *a, int a_size, const char *b, int b_size) {
    int64_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_size; i++) {
        for (int j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = min_i64(min_i64(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = min_i64(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return (int)cost[a_size][b_size];
}

void suggest_offer(Suggestion *suggestion, const char *candidate) {
    const char *typed = suggestion->typed;
    int typed_size = (int)strnlen(typed, LONGEST_WORD);
    int candidate_size = (int)strnlen(candidate, LONGEST_WORD);
    int distance = edit_distance(typed, typed_size, candidate, candidate_size);

    /* A slip of the fingers, or a word cut short or drawn out, such as "freq" or "spacing_m". */
    int shorter = (int)min_i64(typed_size, candidate_size);
    bool is_slip = distance <= (max_i64(typed_size, candidate_size) + 1) / 3;
    bool is_part = shorter >= 3 && (strncasecmp(typed, candidate, (size_t)shorter) == 0 ||
                                    strcasestr(typed, candidate) || strcasestr(candidate, typed));
    if ((is_slip || is_part) && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}
