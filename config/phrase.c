#include "config/phrase.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

enum { SHOWN_BYTES = 100 };

void phrase_add(Phrase *phrase, const char *format, ...) {
    size_t used = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, arguments);
    va_end(arguments);
}

void phrase_add_item(Phrase *phrase, const char *item, int index, int count, const char *last) {
    const char *joint = index == count - 1 ? last : ", ";
    phrase_add(phrase, "%s%s", index == 0 ? "" : joint, item);
}

Phrase phrase_of_input(const char *text) {
    Phrase shown = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool starts_character = (*at & 0xC0) != 0x80;
        if (starts_character && strlen(shown.text) >= SHOWN_BYTES) {
            phrase_add(&shown, "...");
            break;
        }
        if (*at == '\n' || *at == '\t')
            phrase_add(&shown, "\\%c", *at == '\n' ? 'n' : 't');
        else
            phrase_add(&shown, iscntrl(*at) ? "\\x%02x" : "%c", *at);
    }
    return shown;
}
