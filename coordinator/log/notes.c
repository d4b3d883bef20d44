#include "coordinator/log/notes.h"

#include "coordinator/log/log.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void notes_add(ModelNotes *notes, bool is_warning, const char *subject, const char *format, ...) {
    ModelNote *items = reallocarray(notes->items, (size_t)notes->count + 1, sizeof *items);
    if (!items)
        return;
    notes->items = items;
    ModelNote *note = &notes->items[notes->count++];
    *note = (ModelNote){.is_warning = is_warning};
    if (subject)
        snprintf(note->text, sizeof note->text, "%s: ", subject);
    size_t used = strlen(note->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note->text + used, sizeof note->text - used, format, arguments);
    va_end(arguments);
}

void notes_log_warnings(const ModelNotes *notes) {
    for (int i = 0; i < notes->count; i++)
        if (notes->items[i].is_warning)
            log_warning("%s", notes->items[i].text);
}

void notes_destroy(ModelNotes *notes) {
    free(notes->items);
    *notes = (ModelNotes){0};
}
