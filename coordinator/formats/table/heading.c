#include "coordinator/formats/table/heading.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static const struct {
    Measure measure;
    const char *words;
    double scale;
} UNITS[] = {
    {MEASURE_LENGTH, "m metre metres meter meters", 1},
    {MEASURE_LENGTH, "km kilometre kilometres kilometer kilometers", 1000},
    {MEASURE_LENGTH, "cm", 0.01},
    {MEASURE_LENGTH, "mm", 0.001},
    {MEASURE_LENGTH, "ft foot feet", 0.3048},
    {MEASURE_TIME, "s sec secs second seconds", 1},
    {MEASURE_TIME, "ms msec millisecond milliseconds", 1e-3},
    {MEASURE_TIME, "us \u00B5s \u03BCs usec microsecond microseconds", 1e-6},
};

/* Words that leave a heading's meaning alone. "Water depth" and "x error" have others. */
static const char HARMLESS[] = "source src shot receiver rec recv rcv station geophone group point "
                               "coord coords coordinate position pos location utm local grid";

typedef struct {
    TableCell rest, word;
    bool in_brackets;
} Words;

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || (byte & 0x80);
}

static bool is_no_break_space(const char *text) {
    return strncmp(text, "\u00A0", 2) == 0;
}

/* Words end at punctuation, and where a capital follows a small letter, as in "SourceX". */
static bool next_word(Words *words) {
    const char *at = words->rest.text, *end = at + words->rest.length;
    while (at < end && (!is_word_byte(*at) || is_no_break_space(at))) {
        if (strchr("([{)]}", *at))
            words->in_brackets = strchr("([{", *at) != NULL;
        at += is_no_break_space(at) ? 2 : 1;
    }
    const char *start = at;
    while (at < end && is_word_byte(*at) && !is_no_break_space(at) &&
           !(at > start && islower((unsigned char)at[-1]) && isupper((unsigned char)*at) &&
             !words->in_brackets))
        at++;
    words->word = (TableCell){start, (int)(at - start)};
    words->rest = (TableCell){at, (int)(end - at)};
    return at > start;
}

static bool is_among(TableCell word, const char *list) {
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == (size_t)word.length && strncasecmp(list, word.text, length) == 0)
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

static bool matches(TableCell word, const char *pattern) {
    char text[32];
    snprintf(text, sizeof text, "%.*s", word.length, word.text);
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Parts of the name of a coordinate system. A datum alone may mean degrees, so it needs a sign that
 * the position is projected. */
static bool names_frame(TableCell word, TableCell heading) {
    bool is_projected = heading_has_word(heading, "easting northing utm m ft km");
    return matches(word, "@(utm*([0-9])?([a-z])|msl|bsl)") ||
           (is_projected &&
            matches(word, "?(nad|wgs|ed|etrs|gda|osgb|epsg|zone)*([0-9])?([0-9][ns])"));
}

static double unit_scale(TableCell word, Measure measure) {
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (UNITS[i].measure == measure && is_among(word, UNITS[i].words))
            return UNITS[i].scale;
    return 0;
}

Heading heading_read(TableCell cell, const TableColumn *column) {
    Heading heading = {0};
    bool has_name = false, has_owner = false, has_part = false, has_stranger = false;
    for (Words words = {.rest = cell}; next_word(&words);) {
        double scale = unit_scale(words.word, column->measure);
        if (is_among(words.word, column->headings))
            has_name = true;
        else if (column->owners && is_among(words.word, column->owners))
            has_owner = true;
        else if (column->parts && is_among(words.word, column->parts))
            has_part = true;
        else if (scale > 0 && heading.scale == 0)
            heading.scale = scale;
        else if (is_among(words.word, HARMLESS) ||
                 (column->measure == MEASURE_LENGTH && names_frame(words.word, cell)))
            continue;
        else if (words.in_brackets)
            heading.has_strange_unit = column->measure != MEASURE_ANY;
        else if (!is_among(words.word, "in") || words.rest.length == 0) /* "x in m", not inches */
            has_stranger = true;
    }
    has_name = has_name || (has_owner && has_part);
    heading.names_column = has_name && !has_stranger;
    heading.is_unit = heading.scale > 0 && !has_name && !has_stranger && !heading.has_strange_unit;
    return heading;
}

bool heading_has_word(TableCell cell, const char *words) {
    for (Words in_cell = {.rest = cell}; next_word(&in_cell);)
        if (is_among(in_cell.word, words))
            return true;
    return false;
}

double heading_scale(TableCell text, Measure measure) {
    bool follows_number = false;
    for (Words words = {.rest = text}; next_word(&words);) {
        double scale = unit_scale(words.word, measure);
        if (scale > 0 && scale != 1 && !follows_number)
            return scale;
        follows_number = isdigit((unsigned char)*words.word.text);
    }
    return 1;
}

const char *heading_units(Measure measure) {
    return measure == MEASURE_TIME ? "s, ms or us" : "m, km, cm, mm or ft";
}

void heading_tidy_row(Row *row) {
    int count = 0;
    for (int i = 0; i < row->count; i++) {
        TableCell cell = row->cells[i];
        const char *colon = memchr(cell.text, ':', (size_t)cell.length);
        if (i == 0 && row->is_comment && colon) {
            cell = (TableCell){colon + 1, (int)(cell.text + cell.length - colon - 1)};
            if (cell.length == 0)
                continue;
        }
        if (row->start.separator == ' ' && count > 0 && cell.length > 0 &&
            strchr("([{", *cell.text))
            row->cells[count - 1].length =
                (int)(cell.text + cell.length - row->cells[count - 1].text);
        else
            row->cells[count++] = cell;
    }
    row->count = count;
}

int heading_find(const Row *row, const TableColumn *column, int from) {
    for (int i = from; i < row->count; i++)
        if (heading_read(row->cells[i], column).names_column)
            return i;
    return -1;
}

void heading_explain(const Row *header, Error *error) {
    for (int i = 0; i < header->count; i++)
        if (heading_has_word(header->cells[i], UPWARD_WORDS))
            error_detail(error, "\"%.*s\" is measured upwards, but z is depth, positive down",
                         cells_shown(header->cells[i]), header->cells[i].text);
        else if (heading_has_word(header->cells[i], ANGLE_WORDS))
            error_detail(error, "positions are metres in the grid's frame, not degrees");
}
