#include "config/describe.h"

#include "config/document.h"
#include "config/key.h"

#include <string.h>

enum { TEXT_WIDTH = 80, HELP_INDENT = 6, COMMENT_COLUMN = 32, STARTER_WIDTH = 100 };

/* The keys at the top level, then each form that several keys share. */
typedef struct {
    const char *title;
    const Key *section;
} Chapter;

typedef void RowPrinter(FILE *stream, const char *label, const Key *key, const Key *section);

static const Key *section_of(const Key *key) {
    return key->item ? key->item : key;
}

static Chapter chapter_of(const Key *key) {
    return (Chapter){key->form, section_of(key)};
}

static void list_forms(Chapter forms[2]) {
    forms[0] = chapter_of(key_find(key_find(&RUN_FILE, "model"), "velocity"));
    forms[1] = chapter_of(key_find(&RUN_FILE, "receivers"));
}

static void print_rows(FILE *stream, const char *prefix, const Key *section, RowPrinter *print) {
    for (const Key *key = section->keys; key && key->name; key++) {
        Phrase label = {0};
        phrase_add(&label, "%s%s", prefix, key->name);
        if (key->type != KEY_SECTION || key->form || key->flags & KEY_ONE_OF)
            print(stream, label.text, key, section);
        phrase_add(&label, key->item ? "[]." : ".");
        if (!key->form)
            print_rows(stream, label.text, section_of(key), print);
    }
}

static Phrase values_of(const Key *key) {
    Phrase values = {0};
    if (key->form)
        phrase_add(&values, "a %s", key->form);
    else if (key->item && key->item->keys)
        phrase_add(&values, "a list of up to %.0f maps", key->range.most);
    else
        values = key_expects(key);
    return values;
}

static Phrase default_of(const Key *key, const Key *section) {
    Phrase phrase = {0};
    Phrase rivals = key_names(section, KEY_ONE_OF, " or ");
    if (key->flags & KEY_ONE_OF && strcmp(rivals.text, key->name) != 0)
        phrase_add(&phrase, "give one of %s%s%s", rivals.text, section->unless ? ", or " : "",
                   section->unless ? section->unless : "");
    else if (key->flags & (KEY_REQUIRED | KEY_ONE_OF))
        phrase_add(&phrase, "required");
    else if (key->preset || key->otherwise)
        phrase_add(&phrase, "%s", key->preset ? key->preset : key->otherwise);
    else
        phrase_add(&phrase, "none");
    return phrase;
}

static void print_wrapped(FILE *stream, const char *text) {
    while (*text) {
        int size = (int)strlen(text);
        if (size > TEXT_WIDTH - HELP_INDENT) {
            const char *space = memrchr(text, ' ', TEXT_WIDTH - HELP_INDENT);
            size = space ? (int)(space - text) : size;
        }
        fprintf(stream, "%*s%.*s\n", HELP_INDENT, "", size, text);
        text += size + (text[size] == ' ');
    }
}

static void print_help_row(FILE *stream, const char *label, const Key *key, const Key *section) {
    Phrase text = {0};
    phrase_add(
        &text, "%s; %s (%s%s)", key->help, values_of(key).text,
        key->flags & (KEY_REQUIRED | KEY_ONE_OF) ? "" : "default: ", default_of(key, section).text);
    fprintf(stream, "  %s\n", label);
    print_wrapped(stream, text.text);
}

void describe_keys(FILE *stream) {
    fprintf(stream, "Keys of a run file:\n");
    print_rows(stream, "", &RUN_FILE, print_help_row);
    Chapter forms[2];
    list_forms(forms);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        fprintf(stream, "\nKeys in a %s:\n", forms[i].title);
        print_rows(stream, "", forms[i].section, print_help_row);
    }
}

static void print_table_row(FILE *stream, const char *label, const Key *key, const Key *section) {
    fprintf(stream, "| `%s` | %s | %s | %s |\n", label, key->help, values_of(key).text,
            default_of(key, section).text);
}

static void print_table(FILE *stream, const char *prefix, const Key *section) {
    fprintf(stream, "| Key | Meaning | Value | Default |\n|---|---|---|---|\n");
    print_rows(stream, prefix, section, print_table_row);
    fprintf(stream, "\n");
}

void describe_reference(FILE *stream) {
    fprintf(stream, "## Keys\n\n");
    print_table(stream, "", &RUN_FILE);
    Chapter forms[2];
    list_forms(forms);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        fprintf(stream, "### In a %s\n\n", forms[i].title);
        print_table(stream, "", forms[i].section);
    }
    fprintf(stream,
            "## Limits\n\n| What | At most |\n|---|---|\n"
            "| Size of a run file | %d MiB |\n"
            "| Nesting of lists and maps | %d |\n"
            "| Keys and values, with all that aliases repeat | %d |\n"
            "| Length of one value | %d bytes |\n"
            "| Items written in a point list | %.0f |\n",
            MAX_RUN_FILE_BYTES >> 20, MAX_NESTING, MAX_VALUES, MAX_VALUE_BYTES,
            key_find(&RUN_FILE, "receivers")->range.most);
}

/* The comment stands beside a short line and above a long one. */
static void print_commented(FILE *stream, int indent, const char *line, const Key *key) {
    Phrase comment = {0};
    phrase_add(&comment, "%s", key->help);
    if (key->unit)
        phrase_add(&comment, " (%s)", key->unit);
    else if (key->words && key->type != KEY_FLAG)
        phrase_add(&comment, " (%s)", key_expects(key).text);

    if (indent + strlen(line) < COMMENT_COLUMN &&
        COMMENT_COLUMN + strlen("# ") + strlen(comment.text) <= STARTER_WIDTH)
        fprintf(stream, "%*s%-*s# %s\n", indent, "", COMMENT_COLUMN - indent, line, comment.text);
    else
        fprintf(stream, "%*s## %s\n%*s%s\n", indent, "", comment.text, indent, "", line);
}

static void print_starter_keys(FILE *stream, int indent, const Key *section) {
    for (const Key *key = section->keys; key->name; key++) {
        const char *value = key->example ? key->example : key->preset;
        Phrase line = {0};
        phrase_add(&line, "%s%s:", !value || key->flags & KEY_STARTER ? "" : "# ", key->name);
        if (value)
            phrase_add(&line, " %s", value);
        if (indent == 0)
            fprintf(stream, "\n");
        print_commented(stream, indent, line.text, key);
        if (!value)
            print_starter_keys(stream, indent + 2, key);
    }
}

void describe_starter(FILE *stream) {
    fprintf(stream, "## An isofd run file. Run it with: isofd-coord run.yaml\n"
                    "## Units are metres, seconds, m/s, kg/m3 and Hz. Paths start at this file's "
                    "folder.\n"
                    "## A key behind one # is not set, and shows its default or an example.\n");
    print_starter_keys(stream, 0, &RUN_FILE);
}
