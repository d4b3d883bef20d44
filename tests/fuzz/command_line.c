/* The command line, one argument a line, and the list that --shots gives. */
#include "coordinator/cli/arguments.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORDS = 32, SHOT_COUNT = 40 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_shots(const char *text) {
    ShotList list;
    Error error;
    if (shot_list_create(text, SHOT_COUNT, &list, &error) == STATUS_OK) {
        if (list.count < 1 || list.ids[0] < 1 || list.ids[list.count - 1] > SHOT_COUNT)
            abort();
        for (int64_t i = 1; i < list.count; i++)
            if (list.ids[i] <= list.ids[i - 1])
                abort();
    }
    shot_list_destroy(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *rest = text;
    const char *words[MAX_WORDS + 1] = {"isofd-coord"};
    int count = 1;
    while (rest && count < MAX_WORDS)
        words[count++] = strsep(&rest, "\n");
    Arguments arguments;
    Error error;
    if (arguments_create(count, words, &arguments, &error) == STATUS_OK)
        read_shots(arguments.shots);
    arguments_destroy(&arguments);
    free(text);
    return 0;
}
