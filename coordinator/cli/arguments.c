#include "coordinator/cli/arguments.h"

#include "config/describe.h"
#include "config/suggest.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

typedef enum { FLAG_SET, FLAG_SHOTS, FLAG_RESUME, FLAG_OVERWRITE, FLAG_COMMAND } FlagKind;

typedef struct {
    const char *name, *value; /* `value` is NULL when it takes none */
    FlagKind kind;
    Command command;
    const char *help;
} Flag;

static const Flag FLAGS[] = {
    {"--set", "KEY=VALUE", FLAG_SET, COMMAND_RUN,
     "override one key with a YAML value; may be repeated"},
    {"--shots", "LIST", FLAG_SHOTS, COMMAND_RUN, "run only these shots, such as 3-10,15"},
    {"--resume", NULL, FLAG_RESUME, COMMAND_RUN, "keep finished shots and go on from checkpoints"},
    {"--overwrite", NULL, FLAG_OVERWRITE, COMMAND_RUN,
     "replace earlier results of the chosen shots"},
    {"--check", NULL, FLAG_COMMAND, COMMAND_CHECK, "validate and print the plan; write nothing"},
    {"--preview", "DIR", FLAG_COMMAND, COMMAND_PREVIEW,
     "write model planes and geometry to DIR; run nothing"},
    {"--devices", NULL, FLAG_COMMAND, COMMAND_DEVICES, "list GPUs, their memory and peer access"},
    {"--inspect", "FILE", FLAG_COMMAND, COMMAND_INSPECT,
     "describe a volume, or the files of a geometry, as JSON"},
    {"--export", "WHAT", FLAG_COMMAND, COMMAND_EXPORT,
     "write a geometry's `headers` or `traces` for a program"},
    {"--init", NULL, FLAG_COMMAND, COMMAND_INIT,
     "write a commented run file to RUN_FILE, or print it"},
    {"--schema", NULL, FLAG_COMMAND, COMMAND_SCHEMA, "print a JSON Schema of the run file"},
    {"--serve", NULL, FLAG_COMMAND, COMMAND_SERVE, "work for the Python package, which uses this"},
    {"--version", NULL, FLAG_COMMAND, COMMAND_VERSION, "print the version"},
    {"--help", NULL, FLAG_COMMAND, COMMAND_HELP, "print this help"},
};

typedef struct {
    Arguments *arguments;
    const Flag *command; /* the flag that chose the command */
    const Flag *option;  /* the last flag that needs a run file */
} FlagParser;

#define refuse(error, ...)                                                                         \
    (error_write(error, STATUS_INPUT, (Where){.file = "isofd-coord"}, __VA_ARGS__),                \
     error_hint(error, "see isofd-coord --help"))

static Status refuse_flag(const char *word, Error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    Suggestion suggestion = {.typed = name};
    for (const Flag *flag = FLAGS; flag < FLAGS + COUNT_OF(FLAGS); flag++) {
        if (strcmp(name, flag->name) == 0 && flag->value)
            return refuse(error, "%s needs a value: %s %s", name, name, flag->value);
        if (strcmp(name, flag->name) == 0)
            return refuse(error, "%s takes no value", name);
        suggest_offer(&suggestion, flag->name);
    }
    Status status = refuse(error, "unknown option %s", name);
    return suggestion.nearest ? error_hint(error, "did you mean %s?", suggestion.nearest) : status;
}

static void take_path(Arguments *arguments, const char *path) {
    arguments->files[arguments->file_count++] = path;
    arguments->path = arguments->files[0];
}

static Status refuse_second_path(const Arguments *arguments, Error *error) {
    const char *path = arguments->files[1];
    Status status = refuse(error, "one file is expected, but there are two: '%.300s' and '%.300s'",
                           arguments->path, path);
    if (strchr(path, '='))
        return error_hint(error, "each KEY=VALUE needs its own --set");
    if (arguments->override_count > 0)
        return error_hint(error, "quote a value that has blanks: --set 'source.position=[1, 2]'");
    return status;
}

static Status take_command(FlagParser *parser, const Flag *flag, const char *value, Error *error) {
    if (parser->command && parser->command != flag)
        return refuse(error, "%s and %s cannot be used together", parser->command->name,
                      flag->name);
    parser->command = flag;
    parser->arguments->command = flag->command;
    if (flag->command == COMMAND_PREVIEW)
        parser->arguments->folder = value;
    if (flag->command == COMMAND_INSPECT)
        take_path(parser->arguments, value);
    if (flag->command != COMMAND_EXPORT)
        return STATUS_OK;
    parser->arguments->with_samples = strcmp(value, "traces") == 0;
    if (!parser->arguments->with_samples && strcmp(value, "headers") != 0)
        return refuse(error, "--export takes `headers` or `traces`, not '%.300s'", value);
    return STATUS_OK;
}

static Status take_flag(FlagParser *parser, const Flag *flag, const char *value, Error *error) {
    Arguments *arguments = parser->arguments;
    if (flag->kind == FLAG_COMMAND)
        return take_command(parser, flag, value, error);
    parser->option = flag;
    if (flag->kind == FLAG_SET) {
        arguments->overrides[arguments->override_count++] = value;
    } else if (flag->kind == FLAG_SHOTS) {
        if (arguments->shots)
            return refuse(error, "--shots is given twice: join the lists with a comma");
        arguments->shots = value;
    } else {
        ExistingPolicy policy = flag->kind == FLAG_RESUME ? EXISTING_RESUME : EXISTING_OVERWRITE;
        if (arguments->policy != EXISTING_REFUSE && arguments->policy != policy)
            return refuse(error, "--resume and --overwrite cannot be used together");
        arguments->policy = policy;
    }
    return STATUS_OK;
}

/* getopt_long also takes a flag that is cut short, and the next flag as a value. Neither is let
 * through: `--o` must not overwrite results. */
static bool is_as_written(const Flag *flag, const char *word, const char *value) {
    if (strcspn(word, "=") != strlen(flag->name))
        return false;
    return !flag->value || (value[0] && (strchr(word, '=') || strncmp(value, "--", 2) != 0));
}

/* --inspect and --export take the keys of `geometry`, and the second also a list of shots. */
static Status check_file_command(const FlagParser *parser, Error *error) {
    const Arguments *arguments = parser->arguments;
    const char *name = parser->command->name;
    if (arguments->file_count == 0)
        return refuse(error, "%s needs a file", name);
    for (int i = 0; i < arguments->override_count; i++)
        if (strncmp(arguments->overrides[i], "geometry.", strlen("geometry.")) != 0)
            return refuse(error, "--set cannot be used with %s, but for keys of geometry", name);
    if (arguments->policy != EXISTING_REFUSE)
        return refuse(error, "%s cannot be used with %s",
                      arguments->policy == EXISTING_RESUME ? "--resume" : "--overwrite", name);
    if (arguments->shots && arguments->command == COMMAND_INSPECT)
        return refuse(error, "--shots cannot be used with %s", name);
    return STATUS_OK;
}

static Status check_whole(const FlagParser *parser, Error *error) {
    const Arguments *arguments = parser->arguments;
    Command command = arguments->command;
    if (parser->command && (command == COMMAND_INSPECT || command == COMMAND_EXPORT))
        return check_file_command(parser, error);
    if (arguments->file_count > 1)
        return refuse_second_path(arguments, error);
    if (!parser->command || command == COMMAND_CHECK || command == COMMAND_PREVIEW) {
        if (arguments->path)
            return STATUS_OK;
        error_write(error, STATUS_INPUT, (Where){.file = "isofd-coord"}, "no run file is given");
        error_write_detail(error, "usage: isofd-coord RUN_FILE [OPTION]...");
        return error_hint(error, "isofd-coord --init run.yaml writes one; see also --help");
    }
    if (parser->option)
        return refuse(error, "%s cannot be used with %s", parser->option->name,
                      parser->command->name);
    if (arguments->path && command != COMMAND_INIT)
        return refuse(error, "%s takes no file, but '%.300s' is given", parser->command->name,
                      arguments->path);
    return STATUS_OK;
}

Status arguments_create(int argc, const char *const *argv, Arguments *arguments, Error *error) {
    *arguments = (Arguments){.overrides = calloc((size_t)argc + 1, sizeof(const char *)),
                             .files = calloc((size_t)argc + 1, sizeof(const char *))};
    if (!arguments->overrides || !arguments->files)
        return error_set(error, STATUS_INPUT, "there is not enough memory for the command line");
    FlagParser parser = {.arguments = arguments};
    struct option options[COUNT_OF(FLAGS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        options[i] = (struct option){.name = FLAGS[i].name + strlen("--"),
                                     .has_arg = FLAGS[i].value != NULL};
    optind = 0;
    for (;;) {
        const char *word = argv[max_i64(optind, 1)];
        int index = 0, found = getopt_long(argc, (char *const *)argv, "-:h", options, &index);
        if (found == -1)
            break;
        if (found == 1) {
            take_path(arguments, optarg);
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            /* Whatever else is there: it may be what the user needs help with. */
            arguments->command = COMMAND_HELP;
            return STATUS_OK;
        } else if (found == 0 && is_as_written(&FLAGS[index], word, optarg)) {
            TRY(take_flag(&parser, &FLAGS[index], optarg, error));
        } else {
            return refuse_flag(word, error);
        }
    }
    while (optind < argc)
        take_path(arguments, argv[optind++]);
    return check_whole(&parser, error);
}

void arguments_destroy(Arguments *arguments) {
    free(arguments->files);
    free(arguments->overrides);
    *arguments = (Arguments){0};
}

void arguments_print_help(FILE *stream) {
    fputs("Usage: isofd-coord RUN_FILE [OPTION]...\n"
          "  or:  isofd-coord --init [RUN_FILE]\n"
          "  or:  isofd-coord --devices | --inspect FILE... | --schema\n"
          "Model acoustic waves by finite differences, on GPUs or the CPU, as a YAML run\n"
          "file describes. Under mpirun or srun, the ranks share out the shots.\n\n"
          "Options:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        char usage[32];
        snprintf(usage, sizeof usage, "%s %s", FLAGS[i].name, FLAGS[i].value ? FLAGS[i].value : "");
        fprintf(stream, "  %-18s%s\n", usage, FLAGS[i].help);
    }
    fputs("\nExit status:\n"
          "  0      done, after a retry too\n"
          "  2      bad command line, run file or input file\n"
          "  3      a worker or GPU failed or stalled\n"
          "  4      the field went non-finite\n"
          "  5      output could not be written\n"
          "  128+N  interrupted by signal N\n\n",
          stream);
    describe_keys(stream);
}
