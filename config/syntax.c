#include "config/syntax.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* The size of the no-break, narrow, zero-width or ideographic space at `text`, or 0. */
static size_t odd_space_size(const char *text) {
    static const char *const SPACES[] = {"\u00A0", "\u202F", "\u2009", "\u200B", "\u3000"};
    for (size_t i = 0; *text & 0x80 && i < COUNT_OF(SPACES); i++)
        if (strncmp(text, SPACES[i], strlen(SPACES[i])) == 0)
            return strlen(SPACES[i]);
    return 0;
}

/* Text from a web page has them wherever it had a space. One inside a name is left, since it may
 * really be part of a file's name. */
static void replace_odd_spaces(char *text) {
    char *to = text;
    for (const char *from = text; *from;) {
        size_t size = odd_space_size(from);
        bool is_spacing =
            size > 0 && (to == text || strchr(" \t\n:,-[{#", to[-1]) ||
                         strchr(" \t\n:,]}#", from[size]) || odd_space_size(from + size) > 0);
        if (is_spacing) {
            *to++ = ' ';
            from += size;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

/* libyaml refuses a tab even on a blank line, before a comment or after a dash. The fences of a
 * Markdown block, copied along with it, become comments. */
static void tidy_line_starts(char *text) {
    for (char *line = text; *line;) {
        char *start = line + strspn(line, " \t");
        if (strchr("#\n", *start))
            memset(line, ' ', (size_t)(start - line));
        else if (*start == '-')
            memset(start + 1, ' ', strspn(start + 1, " \t"));
        else if (strncmp(start, "```", 3) == 0)
            *start = '#';
        line = strchrnul(start, '\n');
        line += *line == '\n';
    }
}

void syntax_tidy(char *text) {
    replace_odd_spaces(text);
    tidy_line_starts(text);
}

const char *syntax_colon_hint(const char *text) {
    const char *after = text + strspn(text, KEY_LETTERS);
    if (after == text)
        return NULL;
    if (after[0] == ':' && after[1] != '\0' && !isspace((unsigned char)after[1]))
        return "put a space after the colon";
    if (after[strspn(after, " ")] == '=')
        return "write `key: value`, with a colon and a space in place of the =";
    return NULL;
}

static const char *find_line(const char *text, int number) {
    for (int line = 1; line < number && *text; line++) {
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    return text;
}

/* Blames line `number` if it has a slip that is sure to break YAML. */
static bool blame_line(const char *file, const char *text, int number, Error *error) {
    if (number < 1)
        return false;
    const char *line = find_line(text, number);
    int indent = (int)strspn(line, " ");
    if (line[indent] == '\t') {
        error_at(error, ((Where){file, number, indent + 1}),
                 "this line is indented with a tab, which YAML does not allow");
        error_hint(error, "indent with spaces");
        return true;
    }
    indent = (int)strspn(line, " -");
    const char *hint = syntax_colon_hint(line + indent);
    if (hint) {
        error_at(error, ((Where){file, number, indent + 1}), "this line is not `key: value`");
        error_hint(error, "%s", hint);
    }
    return hint != NULL;
}

/* The line before `number` that is neither blank nor a comment, or 0. */
static int previous_line(const char *text, int number) {
    int previous = 0;
    for (int line = 1; line < number; line++, text = find_line(text, 2))
        if (!strchr("#\n", text[strspn(text, " ")]))
            previous = line;
    return previous;
}

static const char *hint_for(const SyntaxFault *fault) {
    static const struct {
        const char *words, *hint;
    } HINTS[] = {
        {"escape", SYNTAX_BACKSLASH_HINT},
        {"hexdecimal", SYNTAX_BACKSLASH_HINT},
        {"quoted scalar", "close the quote"},
        {"flow sequence", "close the list with ], and put commas between its items"},
        {"flow mapping", "close the map with }, and put commas between its keys"},
        {"flow node", "close every [ and {, and put one comma between items"},
        {"control characters", "remove the invisible character here"},
        {"UTF-8", "write it in UTF-8"},
        {"cannot start any token", "put a value that starts with @, % or ` in quotes"},
        {"simple key", "write `key: value`; a comment starts with #"},
        {"mapping values", "line up the keys of a section, one to a line, each with its colon; "
                           "put a value that holds `: ` in quotes"},
        {"block", "line up the keys of a section, and the dashes of a list; check the brackets"},
    };
    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        if (strstr(fault->problem, HINTS[i].words) ||
            (fault->context && strstr(fault->context, HINTS[i].words)))
            return HINTS[i].hint;
    return "";
}

Status syntax_explain(const SyntaxFault *fault, const char *text, Error *error) {
    /* The parser reads "spacing:10" as the start of a long text, and fails a line later. */
    const char *file = fault->where.file;
    if (blame_line(file, text, fault->where.line, error) ||
        blame_line(file, text, previous_line(text, fault->where.line), error))
        return error_status(error);

    error_at(error, fault->where, "this is not valid YAML: %s", fault->problem);
    if (fault->context && fault->context_where.line > 0)
        error_detail(error, "%s that starts at line %d, column %d", fault->context,
                     fault->context_where.line, fault->context_where.column);
    return error_hint(error, "%s", hint_for(fault));
}
