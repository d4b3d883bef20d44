#include "config/document.h"

#include "config/phrase.h"
#include "config/syntax.h"
#include "config/text.h"

#include <search.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

/* A long text counts as several values, so that aliases cannot multiply its cost. */
enum { BYTES_PER_VALUE = 32, MAX_TAG_DIRECTIVES = 100 };

typedef struct {
    const char *name;
    const Node *node; /* NULL while it is being read */
    int64_t values;
} Anchor;

typedef struct {
    YamlSource source;
    Arena *arena;
    yaml_parser_t parser;
    yaml_event_t event;
    yaml_mark_t text_end; /* of the last text read */
    void *anchors;        /* a tsearch tree */
    int64_t values;
} YamlReader;

static Where where_of(const YamlReader *reader, yaml_mark_t mark) {
    if (!reader->source.has_lines)
        return (Where){reader->source.name, 0, 0};
    return (Where){reader->source.name, (int)mark.line + 1, (int)mark.column + 1};
}

static Status refuse_syntax(const YamlReader *reader, Error *error) {
    const yaml_parser_t *parser = &reader->parser;
    SyntaxFault fault = {
        .problem = parser->problem ? parser->problem : "not enough memory",
        .context = parser->context,
        .where = where_of(reader, parser->problem_mark),
        .context_where = where_of(reader, parser->context_mark),
    };
    /* For a character that it does not allow, libyaml gives an offset and no line. */
    if (parser->error == YAML_READER_ERROR && reader->source.has_lines)
        fault.where =
            text_where(reader->source.name, reader->source.text, (int64_t)parser->problem_offset);
    return syntax_explain(&fault, reader->source.text, error);
}

static Status advance(YamlReader *reader, Error *error) {
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return refuse_syntax(reader, error);
    return STATUS_OK;
}

static Status count_values(YamlReader *reader, int64_t values, Where where, Error *error) {
    reader->values += values;
    if (reader->values <= MAX_VALUES)
        return STATUS_OK;
    error_at(error, where, "there are more than %d values, counting what aliases repeat",
             MAX_VALUES);
    return error_hint(error, "put long lists of points in a table: {file: points.csv}");
}

static int compare_anchors(const void *a, const void *b) {
    return strcmp(((const Anchor *)a)->name, ((const Anchor *)b)->name);
}

/* A name that is defined again stands for its latest node. */
static Status define_anchor(YamlReader *reader, const yaml_char_t *name, Anchor **anchor,
                            Error *error) {
    *anchor = arena_allocate(reader->arena, sizeof **anchor, error);
    if (!*anchor || !((*anchor)->name = arena_print(reader->arena, error, "%s", name)))
        return error_status(error);
    Anchor **slot = tsearch(*anchor, &reader->anchors, compare_anchors);
    if (!slot)
        return error_set(error, STATUS_INPUT, "not enough memory for the run file's anchors");
    *slot = *anchor;
    return STATUS_OK;
}

static Status read_alias(YamlReader *reader, Node *node, Error *error) {
    Anchor wanted = {.name = (const char *)reader->event.data.alias.anchor};
    Anchor **slot = tfind(&wanted, &reader->anchors, compare_anchors);
    Where where = node->where;
    Phrase name = phrase_of_input(wanted.name);
    if (!slot) {
        error_at(error, where, "the alias *%s has no anchor &%s before it", name.text, name.text);
        return error_hint(error, "if the * is part of a name, put the name in quotes");
    }
    if (!(*slot)->node)
        return error_at(error, where, "the alias *%s stands inside the value that it repeats",
                        name.text);
    const Node *model = (*slot)->node;
    *node = (Node){.kind = model->kind, .where = where, .text = model->text, .first = model->first};
    return count_values(reader, (*slot)->values, where, error);
}

static Status read_text(YamlReader *reader, Node *node, Error *error) {
    const yaml_event_t *event = &reader->event;
    const char *text = (const char *)event->data.scalar.value;
    size_t size = event->data.scalar.length;
    if (size > MAX_VALUE_BYTES) {
        error_at(error, node->where, "this value is %zu bytes long, and the limit is %d", size,
                 MAX_VALUE_BYTES);
        return error_hint(error, "check that this is a run file, and that its quotes are closed");
    }
    if (strlen(text) != size) {
        error_at(error, node->where, "this value holds a zero byte");
        return error_hint(error, SYNTAX_BACKSLASH_HINT);
    }

    node->kind = NODE_TEXT;
    if (event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        if (size == 0)
            node->kind = NODE_EMPTY;
        else if (strcasecmp(text, "null") == 0 || strcmp(text, "~") == 0)
            node->kind = NODE_NULL;
    }
    node->follows_bare_comma = event->start_mark.line == reader->text_end.line &&
                               event->start_mark.column == reader->text_end.column + 1;
    reader->text_end = event->end_mark;
    node->text = arena_print(reader->arena, error, "%s", text);
    if (!node->text)
        return error_status(error);
    return count_values(reader, (int64_t)size / BYTES_PER_VALUE, node->where, error);
}

static Status read_node(YamlReader *reader, int depth, Node *node, Error *error);

/* Reads the key that the current event starts, and moves on to its value. */
static Status read_key(YamlReader *reader, int depth, Node *key, Error *error) {
    TRY(read_node(reader, depth, key, error));
    if (!key->text) {
        error_at(error, key->where, "a key must be a name, but this is a %s",
                 key->kind == NODE_LIST ? "list" : "map");
        return error_hint(error, "look for doubled braces, or a colon after a closing bracket");
    }
    return advance(reader, error);
}

static Status read_children(YamlReader *reader, int depth, Node *parent, Error *error) {
    if (depth > MAX_NESTING)
        return error_at(error, parent->where, "lists and maps are nested more than %d deep",
                        MAX_NESTING);
    for (Node **link = &parent->first;; link = &(*link)->next) {
        TRY(advance(reader, error));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT ||
            reader->event.type == YAML_MAPPING_END_EVENT)
            return STATUS_OK;

        Node *child = *link = arena_allocate(reader->arena, sizeof *child, error);
        if (!child)
            return error_status(error);
        if (parent->kind == NODE_LIST) {
            TRY(read_node(reader, depth, child, error));
            continue;
        }
        Node *key = arena_allocate(reader->arena, sizeof *key, error);
        if (!key)
            return error_status(error);
        TRY(read_key(reader, depth, key, error));
        TRY(read_node(reader, depth, child, error));
        child->key = key->text;
        child->key_where = key->where;
        /* A block starts on the line after its key, and the key is what a person looks for. */
        if (child->kind != NODE_TEXT && child->where.line != key->where.line)
            child->where = key->where;
    }
}

/* YAML's own tags change nothing, since the key tells the type. Any other would be ignored. */
static Status check_tag(const char *tag, Where where, Error *error) {
    static const char *const PLAIN[] = {YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                        YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};
    if (!tag)
        return STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(PLAIN); i++)
        if (strcmp(tag, PLAIN[i]) == 0)
            return STATUS_OK;
    error_at(error, where, "the tag %s has no meaning in a run file", phrase_of_input(tag).text);
    return error_hint(error, "write plain numbers, lists and maps; from Python, use safe_dump");
}

/* Reads the node that the current event starts, up to its last event. */
static Status read_node(YamlReader *reader, int depth, Node *node, Error *error) {
    const yaml_event_t *event = &reader->event;
    *node = (Node){.where = where_of(reader, event->start_mark)};
    const yaml_char_t *name, *tag;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, error);
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        name = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->kind = NODE_MAP;
        name = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
    } else {
        name = event->data.scalar.anchor;
        tag = event->data.scalar.tag;
    }
    TRY(check_tag((const char *)tag, node->where, error));

    Anchor *anchor = NULL;
    if (name)
        TRY(define_anchor(reader, name, &anchor, error));
    int64_t values_before = reader->values;
    TRY(count_values(reader, 1, node->where, error));
    TRY(event->type == YAML_SCALAR_EVENT ? read_text(reader, node, error)
                                         : read_children(reader, depth + 1, node, error));
    if (anchor) {
        anchor->node = node;
        anchor->values = reader->values - values_before;
    }
    return STATUS_OK;
}

/* Empty documents, which a stray --- makes, are passed over. */
static Status read_stream(YamlReader *reader, Node **root, Error *error) {
    *root = arena_allocate(reader->arena, sizeof **root, error);
    if (!*root)
        return error_status(error);
    (*root)->where.file = reader->source.name;
    do {
        TRY(advance(reader, error));
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Where start = where_of(reader, reader->event.start_mark);
        Node *document = arena_allocate(reader->arena, sizeof *document, error);
        if (!document)
            return error_status(error);
        TRY(advance(reader, error));
        TRY(read_node(reader, 0, document, error));
        if (document->kind == NODE_EMPTY)
            continue;
        if ((*root)->kind != NODE_EMPTY) {
            error_at(error, start, "a second document starts here, but a run file is one job");
            return error_hint(error, "remove this ---, or put each job in a file of its own");
        }
        *root = document;
    } while (reader->event.type != YAML_STREAM_END_EVENT);
    return STATUS_OK;
}

static void leave_to_arena(void *anchor) {
    (void)anchor;
}

/* libyaml compares each with every one before it, and gives no event until it has read them all. */
static Status check_directives(YamlSource source, Error *error) {
    int count = 0;
    for (const char *at = strchr(source.text, '%'); at; at = strchr(at + 1, '%'))
        if (strncmp(at, "%TAG", 4) == 0 && ++count > MAX_TAG_DIRECTIVES) {
            error_at(error,
                     source.has_lines ? text_where(source.name, source.text, at - source.text)
                                      : ((Where){source.name, 0, 0}),
                     "there are more than %d %%TAG lines", MAX_TAG_DIRECTIVES);
            return error_hint(error, "remove them: tags have no meaning in a run file");
        }
    return STATUS_OK;
}

Status document_parse(YamlSource source, Arena *arena, Node **root, Error *error) {
    TRY(check_directives(source, error));
    YamlReader reader = {.source = source, .arena = arena};
    if (!yaml_parser_initialize(&reader.parser))
        return error_set(error, STATUS_INPUT, "not enough memory to read %s", source.name);
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)source.text,
                                 strlen(source.text));
    Status status = read_stream(&reader, root, error);
    tdestroy(reader.anchors, leave_to_arena);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return status;
}
