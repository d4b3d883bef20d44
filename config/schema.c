/* The table of keys as a JSON Schema (draft 7). jansson passes a failure on as NULL. */
#include "config/describe.h"
#include "config/key.h"

#include <jansson.h>
#include <string.h>

static json_t *schema_of(const Key *key);

static json_t *either(json_t *first, json_t *second) {
    return json_pack("{s:[oo]}", "anyOf", first, second);
}

static json_t *list_of(json_t *item, double fewest, double most) {
    return json_pack("{s:s, s:o, s:I, s:I}", "type", "array", "items", item, "minItems",
                     (json_int_t)fewest, "maxItems", (json_int_t)most);
}

/* What YAML makes of a plain word: a number, a boolean or a string. */
static json_t *literal(const char *word) {
    json_t *value = json_loads(word, JSON_DECODE_ANY, NULL);
    return value ? value : json_string(word);
}

static json_t *words_of(const Key *key) {
    json_t *words = json_array();
    for (const KeyWord *word = key->words; word->text; word++)
        json_array_append_new(words, literal(word->text));
    return json_pack("{s:o}", "enum", words);
}

static json_t *number_of(const Key *key) {
    return json_pack("{s:s, s:f, s:f}", "type", key_is_whole(key) ? "integer" : "number",
                     key->range.excludes_least ? "exclusiveMinimum" : "minimum", key->range.least,
                     "maximum", key->range.most);
}

static json_t *text_like(const char *pattern) {
    return json_pack("{s:s, s:s}", "type", "string", "pattern", pattern);
}

/* The section with one of its rivals, or else the key that makes it needless. */
static json_t *demand_unless(const Key *section) {
    json_t *rivals = json_array();
    for (const Key *key = section->keys; key->name; key++)
        if (key->flags & KEY_ONE_OF)
            json_array_append_new(rivals, json_pack("{s:[s]}", "required", key->name));
    return either(json_pack("{s:[s], s:{s:{s:o}}}", "required", section->name, "properties",
                            section->name, "oneOf", rivals),
                  json_pack("{s:[s]}", "required", section->unless));
}

static json_t *section_of(const Key *section) {
    json_t *properties = json_object(), *needs = json_object();
    json_t *required = json_array(), *rivals = json_array(), *demands = json_array();
    for (const Key *key = section->keys; key->name; key++) {
        json_object_set_new(properties, key->name, schema_of(key));
        if (key->unless)
            json_array_append_new(demands, demand_unless(key));
        else if (key->flags & KEY_REQUIRED)
            json_array_append_new(required, json_string(key->name));
        if (key->flags & KEY_ONE_OF && !section->unless)
            json_array_append_new(rivals, json_pack("{s:[s]}", "required", key->name));
        if (key->needs)
            json_object_set_new(needs, key->name, json_pack("[s]", key->needs));
    }
    bool may_be_empty = json_array_size(required) + json_array_size(rivals) == 0;
    json_t *schema = json_pack(
        "{s:o, s:o, s:b, s:o, s:o}", "type",
        may_be_empty ? json_pack("[ss]", "object", "null") : json_string("object"), "properties",
        properties, "additionalProperties", false, "required", required, "dependencies", needs);
    if (json_array_size(rivals) > 0)
        json_object_set(schema, "oneOf", rivals);
    if (json_array_size(demands) > 0)
        json_object_set(schema, "allOf", demands);
    json_decref(rivals);
    json_decref(demands);
    const Key *bare = key_find_flagged(section, KEY_BARE);
    return bare ? either(schema_of(bare), schema) : schema;
}

static json_t *values_of(const Key *key) {
    Phrase pattern = {0};
    switch (key->type) {
    case KEY_SECTION:
        return section_of(key);
    case KEY_LIST:
        return either(list_of(schema_of(key->item), key->range.least, key->range.most),
                      schema_of(key->item));
    case KEY_TRIPLE:
    case KEY_COUNTS:
        if (key->type == KEY_TRIPLE && !(key->flags & KEY_UNIFORM))
            return list_of(number_of(key), 2, AXES);
        return either(number_of(key), list_of(number_of(key), 1, AXES));
    case KEY_CHOICES:
        return either(
            json_pack("{s:s, s:o, s:i}", "type", "array", "items", words_of(key), "minItems", 1),
            words_of(key));
    case KEY_NAME:
        phrase_add(&pattern, "^[A-Za-z0-9_.-]{1,%d}$", MAX_NAME_BYTES);
        return text_like(pattern.text);
    case KEY_AXES:
        return text_like("^(xyz|xzy|yxz|yzx|zxy|zyx|xz|zx)$");
    case KEY_TEXT:
    case KEY_PATH:
        return text_like(".");
    default:
        return key->words ? words_of(key) : number_of(key);
    }
}

static json_t *schema_of(const Key *key) {
    json_t *schema = values_of(key);
    if (key->flags & KEY_AUTO)
        schema = either(json_pack("{s:s}", "const", "auto"), schema);
    if (key->help)
        json_object_set_new(schema, "description",
                            key->unit ? json_sprintf("%s (%s)", key->help, key->unit)
                                      : json_string(key->help));
    if (key->preset)
        json_object_set_new(schema, "default", literal(key->preset));
    return schema;
}

Status describe_schema(FILE *stream, Error *error) {
    json_t *schema = json_pack("{s:s, s:s}", "$schema", "http://json-schema.org/draft-07/schema#",
                               "title", "isofd run file");
    bool written = json_object_update_new(schema, schema_of(&RUN_FILE)) == 0 &&
                   json_dumpf(schema, stream, JSON_INDENT(2)) == 0 && fputc('\n', stream) != EOF;
    json_decref(schema);
    return written ? STATUS_OK : error_set(error, STATUS_OUTPUT, "cannot write the schema");
}
