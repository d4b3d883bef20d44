#include "coordinator/log/notes.h"

#include <stdarg.h>
#include <string.h>

void notes_add(ModelNotes *notes, bool is_warning, const char *subject, const char *format, ...) {
    if (notes->count == MAX_MODEL_NOTES)
        return;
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
