#include "coordinator/formats/geometry/sps_record.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE_BYTES = 1 << 20, FIELD_BYTES = 24, SAMPLE_RECORDS = 100 };

/* Columns count from 1, and include the last. A blank field is refused where `preset` is NAN. */
typedef struct {
    const char *name;
    struct {
        int first, last;
    } columns[SPS_LAYOUTS];
    double preset;
    bool is_whole;
} SpsField;

enum { POINT, INDEX, DEPTH, EAST, NORTH, ELEVATION, POINT_NUMBERS };
static const SpsField POINT_LINE = {"line", {{2, 11}, {2, 17}}, 0, false};
static const SpsField POINT_FIELDS[POINT_NUMBERS] = {
    {"point number", {{12, 21}, {18, 25}}, NAN, false},
    {"point index", {{24, 24}, {26, 26}}, 1, true},
    {"point depth", {{31, 34}, {33, 36}}, 0, false},
    {"easting", {{47, 55}, {47, 55}}, NAN, false},
    {"northing", {{56, 65}, {56, 65}}, NAN, false},
    {"elevation", {{66, 71}, {66, 71}}, 0, false},
};

enum { RECORD, SOURCE, SOURCE_INDEX, FROM, TO, STEP, FIRST, LAST, FIRST_INDEX, RELATION_NUMBERS };
static const SpsField SOURCE_LINE = {"source line", {{18, 27}, {14, 29}}, 0, false};
static const SpsField RECEIVER_LINE = {"receiver line", {{50, 59}, {48, 63}}, 0, false};
static const SpsField RELATION_FIELDS[RELATION_NUMBERS] = {
    {"record number", {{8, 15}, {8, 11}}, 0, true},
    {"source point", {{28, 37}, {30, 37}}, NAN, false},
    {"source index", {{38, 38}, {38, 38}}, 1, true},
    {"first channel", {{39, 43}, {39, 42}}, NAN, true},
    {"last channel", {{44, 48}, {43, 46}}, NAN, true},
    {"channel increment", {{49, 49}, {47, 47}}, 1, true},
    {"first receiver", {{60, 69}, {64, 71}}, NAN, false},
    {"last receiver", {{70, 79}, {72, 79}}, NAN, false},
    {"receiver index", {{80, 80}, {80, 80}}, 1, true},
};

const char *sps_layout_name(SpsLayout layout) {
    return layout == SPS_2_1 ? "revision 2.1" : "the layout of 1990";
}

const char *sps_depth_columns(SpsLayout layout) {
    return layout == SPS_2_1 ? "columns 31-34" : "columns 33-36";
}

bool sps_next_line(SpsLine *line) {
    if (line->length >= 0) {
        const char *end = strchr(line->text + line->length, '\n');
        if (!end)
            return false;
        line->text = end + 1;
    }
    size_t length = strcspn(line->text, "\n");
    while (length > 0 && (unsigned char)line->text[length - 1] <= ' ')
        length--;
    line->length = length < MAX_LINE_BYTES ? (int)length : MAX_LINE_BYTES;
    line->where.line++;
    return true;
}

char sps_type(SpsLine line) {
    return (char)(line.length > 0 ? toupper((unsigned char)line.text[0]) : 0);
}

static void copy_field(SpsLine line, const SpsField *field, SpsLayout layout,
                       char text[FIELD_BYTES]) {
    int start = field->columns[layout].first - 1, end = field->columns[layout].last;
    end = end < line.length ? end : line.length;
    while (start < end && line.text[start] == ' ')
        start++;
    while (start < end && line.text[end - 1] == ' ')
        end--;
    int length = start < end ? end - start : 0;
    for (int i = 0; i < length; i++)
        text[i] = line.text[start + i];
    text[length] = '\0';
}

static bool parse_number(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && strspn(text, "0123456789+-.") == strlen(text);
}

static Status explain(SpsLine line, SpsLayout layout, Error *error) {
    error_detail(error, "the file is read as SPS in %s", sps_layout_name(layout));
    return error_hint(error, "%s; a line that is no record must start with H",
                      memchr(line.text, '\t', (size_t)line.length)
                          ? "replace the tabs with blanks, so that each field is in its columns"
                          : "keep each field in its columns");
}

static Status read_number(SpsLine line, const SpsField *field, SpsLayout layout, double *value,
                          Error *error) {
    char text[FIELD_BYTES];
    copy_field(line, field, layout, text);
    int first = field->columns[layout].first, last = field->columns[layout].last;
    *value = field->preset;
    /* A record that was cut inside a field would otherwise give its first digits. */
    bool is_cut = text[0] && line.length < last && line.text[first - 1] == ' ';
    if (!is_cut && (text[0] ? parse_number(text, value) : !isnan(*value)) &&
        (!field->is_whole || *value == floor(*value)))
        return STATUS_OK;
    error_at(error, line.where, "the %s in columns %d to %d is \"%s\", %s", field->name, first,
             last, text,
             is_cut            ? "and the line ends before it does"
             : field->is_whole ? "which is not a whole number"
                               : "which is not a number");
    return explain(line, layout, error);
}

static SpsName read_name(SpsLine line, const SpsField *field, SpsLayout layout, double point,
                         double index) {
    SpsName name = {.index = (int)index, .point = point};
    double number;
    copy_field(line, field, layout, name.line);
    if (parse_number(name.line, &number))
        snprintf(name.line, sizeof name.line, "%.16g", number);
    for (char *letter = name.line; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return name;
}

Status sps_read_point(SpsLine line, SpsLayout layout, SpsPoint *point, Error *error) {
    double values[POINT_NUMBERS];
    for (int i = 0; i < POINT_NUMBERS; i++)
        TRY(read_number(line, &POINT_FIELDS[i], layout, &values[i], error));
    *point = (SpsPoint){read_name(line, &POINT_LINE, layout, values[POINT], values[INDEX]),
                        values[EAST], values[NORTH], values[DEPTH], values[ELEVATION]};
    return STATUS_OK;
}

Status sps_read_relation(SpsLine line, SpsLayout layout, SpsRelation *relation, Error *error) {
    double values[RELATION_NUMBERS];
    for (int i = 0; i < RELATION_NUMBERS; i++)
        TRY(read_number(line, &RELATION_FIELDS[i], layout, &values[i], error));
    int32_t step = (int32_t)fmax(values[STEP], 1), span = (int32_t)(values[TO] - values[FROM]);
    if (span % step != 0) {
        error_at(error, line.where, "steps of %d do not lead from channel %.0f to channel %.0f",
                 step, values[FROM], values[TO]);
        return explain(line, layout, error);
    }
    *relation = (SpsRelation){
        .source = read_name(line, &SOURCE_LINE, layout, values[SOURCE], values[SOURCE_INDEX]),
        .first = read_name(line, &RECEIVER_LINE, layout, values[FIRST], values[FIRST_INDEX]),
        .last_point = values[LAST],
        .record = (int32_t)values[RECORD],
        .channel = (int32_t)values[FROM],
        .channel_step = span < 0 ? -step : step,
        .count = abs(span) / step + 1};
    return STATUS_OK;
}

/* 0 if the line is no record in that layout, 2 if its numbers also end where their fields do. */
static int rate_layout(SpsLine line, SpsLayout layout) {
    char type = sps_type(line);
    if (type != 'S' && type != 'R' && type != 'X')
        return 0;
    const SpsField *fields = type == 'X' ? RELATION_FIELDS : POINT_FIELDS;
    int count = type == 'X' ? RELATION_NUMBERS : POINT_NUMBERS, rating = 2;
    for (int i = 0; i < count; i++) {
        double value;
        Error unused;
        int last = fields[i].columns[layout].last;
        if (read_number(line, &fields[i], layout, &value, &unused) != STATUS_OK)
            return 0;
        if (isnan(fields[i].preset) && (last > line.length || line.text[last - 1] == ' '))
            rating = 1;
    }
    return rating;
}

static bool is_version(SpsLine line) {
    return line.length > 3 && strncasecmp(line.text, "H00", 3) == 0;
}

SpsLayout sps_find_layout(const char *text) {
    SpsLayout claimed = SPS_2_1;
    int lead = 0, records = 0; /* of revision 2.1 */
    for (SpsLine line = {text, -1, {0}}; records < SAMPLE_RECORDS && sps_next_line(&line);) {
        if (is_version(line))
            claimed = memmem(line.text, (size_t)line.length, "SPS001", 6) ? SPS_1990 : SPS_2_1;
        int as_new = rate_layout(line, SPS_2_1), as_old = rate_layout(line, SPS_1990);
        records += as_new > 0 || as_old > 0;
        lead += as_new - as_old;
    }
    return lead > 0 ? SPS_2_1 : lead < 0 ? SPS_1990 : claimed;
}

bool sps_recognise(const char *text) {
    for (SpsLine line = {text, -1, {0}}; sps_next_line(&line);)
        if (is_version(line) || (line.length > 3 && strncmp(line.text, "H26 ", 4) == 0) ||
            rate_layout(line, SPS_2_1) == 2 || rate_layout(line, SPS_1990) == 2)
            return true;
    return false;
}
