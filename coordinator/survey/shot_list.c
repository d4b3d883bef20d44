#include "coordinator/survey/shot_list.h"

#include "proto/box.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Reads digits with the blanks around them. A number too large to hold reads as INT64_MAX. */
static bool read_number(const char **text, int64_t *number) {
    while (**text == ' ')
        (*text)++;
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *number = strtoll(*text, &end, 10);
    while (*end == ' ')
        end++;
    *text = end;
    return true;
}

static bool read_range(const char **text, int64_t *first, int64_t *last) {
    if (!read_number(text, first))
        return false;
    *last = *first;
    if (**text == '-') {
        (*text)++;
        if (!read_number(text, last))
            return false;
    }
    return **text == ',' || **text == '\0';
}

/* Notes in reach[first - 1] the last shot of the longest range that starts at `first`. */
static Status mark_ranges(const char *text, int64_t shot_count, int64_t *reach, Error *error) {
    const char *rest = text;
    do {
        int64_t first, last;
        if (!read_range(&rest, &first, &last)) {
            error_write(error, STATUS_INPUT, (Where){0}, "--shots '%.200s' is not a list of shots",
                        text);
            return error_hint(error, "give numbers and ranges, such as --shots 3-10,15");
        }
        if (first > last)
            return error_set(error, STATUS_INPUT,
                             "--shots has the range %" PRId64 "-%" PRId64 ", which runs backwards",
                             first, last);
        if (first < 1 || last > shot_count)
            return error_set(error, STATUS_INPUT,
                             "--shots names shot %" PRId64
                             ", but the job's shots are numbered from 1 to %" PRId64,
                             first < 1 ? first : last, shot_count);
        if (last > reach[first - 1])
            reach[first - 1] = last;
    } while (*rest++ == ',');
    return STATUS_OK;
}

Status shot_list_create(const char *text, int64_t shot_count, ShotList *list, Error *error) {
    *list = (ShotList){.ids = calloc((size_t)shot_count + 1, sizeof *list->ids)};
    if (!list->ids)
        return error_set(error, STATUS_INPUT, "there is not enough memory for the list of shots");
    if (text)
        TRY(mark_ranges(text, shot_count, list->ids, error));
    else
        list->ids[0] = shot_count;
    /* The list grows over marks that have been read. */
    int64_t reach = 0;
    for (int64_t id = 1; id <= shot_count; id++) {
        if (list->ids[id - 1] > reach)
            reach = list->ids[id - 1];
        if (id <= reach)
            list->ids[list->count++] = id;
    }
    return STATUS_OK;
}

void shot_list_destroy(ShotList *list) {
    free(list->ids);
    *list = (ShotList){0};
}

bool shot_list_has(const ShotList *list, int64_t id) {
    return bsearch(&id, list->ids, (size_t)list->count, sizeof id, compare_i64);
}
