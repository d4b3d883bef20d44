/* Geometry from SPS: S and R records place the stations, and X records join them into traces. */
#include "config/text.h"
#include "coordinator/formats/geometry/readers.h"
#include "coordinator/formats/geometry/sps_unit.h"
#include "coordinator/formats/table/table.h"
#include "coordinator/log/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double POINT_SLACK = 0.006; /* point numbers have two decimals */

typedef struct {
    SpsPoint point;
    int64_t place;
    bool is_used;
} Station;

typedef struct {
    Station *items; /* by line, index and point, once all are read */
    int64_t count, capacity;
} Stations;

typedef struct {
    GeometryBuilder *builder;
    Text *texts;        /* of each file */
    SpsLayout *layouts; /* of each file */
    Stations stations[TRACE_ENDS];
    SpsUnit unit;
    double metres;
} SpsReader;

static const char *const STATION_NOUNS[TRACE_ENDS] = {"source", "receiver"};

static int compare_names(const SpsName *a, const SpsName *b) {
    int order = strcmp(a->line, b->line);
    if (order != 0 || a->index != b->index)
        return order ? order : a->index - b->index;
    return (a->point > b->point + POINT_SLACK) - (a->point < b->point - POINT_SLACK);
}

/* A station starts with its name, which may therefore be the key. */
static int compare_stations(const void *a, const void *b) {
    return compare_names(a, b);
}

static Station *find_station(const Stations *stations, SpsName name) {
    return bsearch(&name, stations->items, (size_t)stations->count, sizeof *stations->items,
                   compare_stations);
}

static Status add_station(Stations *stations, SpsLine line, SpsLayout layout, int64_t place,
                          Error *error) {
    if (stations->count == stations->capacity) {
        int64_t capacity = max_i64(2 * stations->capacity, 256);
        Station *items = reallocarray(stations->items, (size_t)capacity, sizeof *items);
        if (!items)
            return error_no_memory(error, "the stations");
        stations->items = items;
        stations->capacity = capacity;
    }
    Station *station = &stations->items[stations->count++];
    *station = (Station){.place = place};
    return sps_read_point(line, layout, &station->point, error);
}

/* A title above the headers is passed over, whatever letter it starts with. */
static SpsLine start_of_records(const SpsReader *reader, int64_t file) {
    SpsLine top = {
        reader->texts[file].bytes, -1, {reader->builder->geometry->files[file].path, 0, 0}};
    for (SpsLine before = top, line = top; sps_next_line(&line); before = line) {
        SpsPoint point;
        SpsRelation relation;
        Error unused;
        if (line.length > 3 && strncasecmp(line.text, "H0", 2) == 0)
            return before;
        if (sps_read_point(line, reader->layouts[file], &point, &unused) == STATUS_OK ||
            sps_read_relation(line, reader->layouts[file], &relation, &unused) == STATUS_OK)
            break;
    }
    return top;
}

static Status read_stations(SpsReader *reader, int64_t index, Error *error) {
    Geometry *geometry = reader->builder->geometry;
    TRY(text_read(geometry->files[index].path, MAX_TABLE_BYTES, &reader->texts[index], error));
    SpsLayout layout = reader->layouts[index] = sps_find_layout(reader->texts[index].bytes);
    SpsLine line = start_of_records(reader, index);
    while (sps_next_line(&line)) {
        char type = sps_type(line);
        int end = type == 'S' ? END_SOURCE : END_RECEIVER;
        if (type == 'H') {
            if (geometry->spec->unit == LENGTH_AUTO)
                TRY(sps_unit_read(&reader->unit, line, error));
        } else if (type == 'S' || type == 'R') {
            if (reader->stations[end].count == 0)
                geometry_name_depth(geometry, end, sps_depth_columns(layout), "columns 66-71");
            TRY(add_station(&reader->stations[end], line, layout,
                            reader->builder->places + line.where.line, error));
        } else if (type && !strchr("XC#", type) && strncasecmp(line.text, "EOF", 3) != 0) {
            error_at(error, line.where,
                     "this line is no SPS record, as it does not start with H, "
                     "S, R, X or C");
            return error_hint(error, "a record's letter belongs in the first column");
        }
    }
    return geometry_builder_pass_file(reader->builder, &geometry->files[index], line.where.line,
                                      error);
}

static Status refuse_absent(const Geometry *geometry, char type, Error *error) {
    error_set(error, STATUS_INPUT, "there are no %c records in %s%s", type, geometry->files[0].path,
              geometry->file_count > 1 ? " or the other files" : "");
    return error_hint(error, "give the files of S, R and X records together; in a run file, as in "
                             "file: [a.sps, a.rps, a.xps]");
}

/* A station may be listed again, but not moved. */
static Status sort_stations(const Geometry *geometry, Stations *stations, int end, Error *error) {
    if (stations->count == 0)
        return refuse_absent(geometry, "SR"[end], error);
    qsort(stations->items, (size_t)stations->count, sizeof *stations->items, compare_stations);
    Station *kept = stations->items;
    for (const Station *next = kept + 1; next < stations->items + stations->count; next++) {
        const SpsPoint *a = &kept->point, *b = &next->point;
        if (compare_names(&a->name, &b->name) != 0) {
            *++kept = *next;
        } else if (a->east != b->east || a->north != b->north || a->depth != b->depth ||
                   a->elevation != b->elevation) {
            Where other = geometry_where(geometry, kept->place);
            error_at(error, geometry_where(geometry, next->place),
                     "%s %.10g of line %s has another position at %s:%d", STATION_NOUNS[end],
                     a->name.point, a->name.line, other.file, other.line);
            return error_hint(error, "remove one, or give it its own point index");
        }
    }
    stations->count = kept + 1 - stations->items;
    return STATUS_OK;
}

static Status refuse_unknown(SpsLine line, int end, SpsName name, Error *error) {
    error_at(error, line.where, "no %c record places %s %.10g of line %s, with index %d", "SR"[end],
             STATION_NOUNS[end], name.point, name.line, name.index);
    return error_hint(error, "add the record, or correct this one");
}

static void place_station(const SpsReader *reader, int end, Station *station,
                          double position_m[AXES]) {
    const SpsPoint *point = &station->point;
    position_m[AXIS_X] = point->east * reader->metres;
    position_m[AXIS_Y] = point->north * reader->metres;
    position_m[AXIS_Z] =
        geometry_depth_m(reader->builder->geometry->spec, end, point->depth * reader->metres,
                         point->elevation * reader->metres);
    station->is_used = true;
}

/* The channels go to the line's stations one by one where they are as many, however those are
 * numbered, and otherwise to point numbers at equal steps. */
static Status add_relation(SpsReader *reader, SpsLine line, const SpsRelation *relation,
                           Error *error) {
    const Stations *receivers = &reader->stations[END_RECEIVER];
    SpsName name = relation->first;
    name.point = relation->last_point;
    Station *source = find_station(&reader->stations[END_SOURCE], relation->source);
    Station *first = find_station(receivers, relation->first),
            *last = find_station(receivers, name);
    if (!source)
        return refuse_unknown(line, END_SOURCE, relation->source, error);
    if (!first || !last)
        return refuse_unknown(line, END_RECEIVER, first ? name : relation->first, error);
    int64_t between = llabs(last - first), steps = relation->count - 1;
    GeometryShot shot = {.number = relation->record,
                         .record = relation->record,
                         .point =
                             (int32_t)fmax(fmin(source->point.name.point, INT32_MAX), INT32_MIN),
                         .place = source->place};
    place_station(reader, END_SOURCE, source, shot.source_m);
    for (int64_t i = 0; i <= steps; i++) {
        name.point = relation->first.point + (relation->last_point - relation->first.point) *
                                                 (double)i / (double)max_i64(steps, 1);
        Station *station = between == steps               ? first + (last < first ? -i : i)
                           : between > steps && steps > 0 ? find_station(receivers, name)
                                                          : NULL;
        if (!station) {
            error_at(error, line.where,
                     "this record has %s, but line %s has %s from %.10g to %.10g",
                     wording_count(steps + 1, "channel").text, name.line,
                     wording_count(between + 1, "receiver").text, relation->first.point,
                     relation->last_point);
            return error_hint(error, "correct it, or add the R records that are missing");
        }
        GeometryTrace trace = {.channel = relation->channel + (int32_t)i * relation->channel_step,
                               .place = (uint32_t)station->place};
        place_station(reader, END_RECEIVER, station, trace.receiver_m);
        TRY(geometry_builder_add(reader->builder, &shot, trace, error));
    }
    return STATUS_OK;
}

static Status read_relations(SpsReader *reader, int64_t index, Error *error) {
    for (SpsLine line = start_of_records(reader, index); sps_next_line(&line);) {
        SpsRelation relation;
        if (sps_type(line) != 'X')
            continue;
        TRY(sps_read_relation(line, reader->layouts[index], &relation, error));
        TRY(add_relation(reader, line, &relation, error));
    }
    return STATUS_OK;
}

static void tell(const SpsReader *reader) {
    Geometry *geometry = reader->builder->geometry;
    notes_tell(&geometry->notes, NULL, "the records are in %s",
               sps_layout_name(reader->layouts[0]));
    if (reader->metres != 1)
        notes_tell(&geometry->notes, NULL, "lengths are converted from units of %.9g m",
                   reader->metres);
    for (int end = 0; end < TRACE_ENDS; end++) {
        int64_t unused = 0;
        for (int64_t i = 0; i < reader->stations[end].count; i++)
            unused += !reader->stations[end].items[i].is_used;
        if (unused > 0)
            notes_tell(&geometry->notes, NULL, "%s in no X record, and left out",
                       wording_count(unused, STATION_NOUNS[end]).text);
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            snprintf(geometry->origins[end][axis], sizeof geometry->origins[end][axis], "%s",
                     axis == AXIS_X ? "columns 47-55" : "columns 56-65");
    }
}

static Status read_files(SpsReader *reader, Error *error) {
    Geometry *geometry = reader->builder->geometry;
    for (int64_t i = 0; i < geometry->file_count; i++)
        TRY(read_stations(reader, i, error));
    for (int end = 0; end < TRACE_ENDS; end++)
        TRY(sort_stations(geometry, &reader->stations[end], end, error));
    TRY(sps_unit_settle(&reader->unit, &reader->metres, error));
    reader->metres = geometry_unit_m(geometry->spec, reader->metres);
    for (int64_t i = 0; i < geometry->file_count; i++)
        TRY(read_relations(reader, i, error));
    if (geometry->trace_count == 0)
        return refuse_absent(geometry, 'X', error);
    tell(reader);
    geometry->are_gathers = true;
    reader->builder->namesake = 0; /* record numbers start again on each tape */
    return STATUS_OK;
}

Status sps_read(GeometryBuilder *builder, Error *error) {
    int64_t files = builder->geometry->file_count;
    SpsReader reader = {.builder = builder,
                        .texts = calloc((size_t)files, sizeof *reader.texts),
                        .layouts = calloc((size_t)files, sizeof *reader.layouts)};
    Status status = reader.texts && reader.layouts ? read_files(&reader, error)
                                                   : error_no_memory(error, "the SPS files");
    for (int64_t i = 0; reader.texts && i < files; i++)
        text_destroy(&reader.texts[i]);
    for (int end = 0; end < TRACE_ENDS; end++)
        free(reader.stations[end].items);
    free(reader.texts);
    free(reader.layouts);
    return status;
}
