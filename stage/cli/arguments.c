#include "cli/arguments.h"

#include "cli/messages.h"

#include <getopt.h>
#include <limits.h>

/* The option table, as getopt_long wants it. */
typedef struct {
    struct option names[OPTION_COUNT + 1];
    char letters[2 * OPTION_COUNT + 2];
} GetoptTables;

/* What getopt_long returns for an option. */
static int code_of(size_t id) {
    return option_table[id].letter ? option_table[id].letter : UCHAR_MAX + 1 + (int)id;
}

/* OPTION_COUNT if no option has this code. */
static OptionId id_of(int code) {
    OptionId id = 0;
    while (id < OPTION_COUNT && code_of(id) != code)
        id++;
    return id;
}

static void getopt_tables_init(GetoptTables *tables) {
    *tables = (GetoptTables){.letters = ":"};
    char *letter = tables->letters + 1;
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &option_table[id];
        tables->names[id] =
            (struct option){.name = option->name,
                            .has_arg = option->value ? required_argument : no_argument,
                            .val = code_of(id)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

static bool refuse_value(const Option *option) {
    if (option->value)
        return FAIL_USAGE("--%s needs a value: %s", option->name, option->value);
    return FAIL_USAGE("--%s takes no value", option->name);
}

/* Explains why getopt_long refused `word`, without quoting a value: it may hold a password. */
static bool refuse_option(const char *word) {
    OptionId id = id_of(optopt);
    if (id < OPTION_COUNT)
        return refuse_value(&option_table[id]);
    if (optopt)
        return FAIL_USAGE("unknown option -%c; --help lists the options", optopt);
    return FAIL_USAGE("unknown option %.*s; --help lists the options", (int)strcspn(word, "="),
                      word);
}

static bool add_option(Arguments *arguments, OptionId id, const char *value) {
    const Option *option = &option_table[id];
    if (option->value && !*value)
        return refuse_value(option);
    if (option->value && !option->repeats && arguments->value[id])
        return FAIL_USAGE("--%s is given twice", option->name);
    if (!VECTOR_ADD(arguments->given, (GivenOption){id, value}))
        return FAIL_NO_MEMORY();
    arguments->value[id] = value;
    return true;
}

static bool read_words(Arguments *arguments, int count, char **words) {
    GetoptTables tables;
    getopt_tables_init(&tables);
    for (int code; (code = getopt_long(count, words, tables.letters, tables.names, NULL)) >= 0;) {
        OptionId id = id_of(code);
        if (id == OPTION_COUNT)
            return refuse_option(words[optind - 1]);
        if (!add_option(arguments, id, option_table[id].value ? optarg : ""))
            return false;
    }
    arguments->operands = (const char *const *)words + optind;
    arguments->operand_count = (size_t)(count - optind);
    return true;
}

static bool takes_job_file(const Arguments *arguments) {
    return arguments->command == COMMAND_IMPORT || arguments->command == COMMAND_SQL;
}

static bool check_lookups_given(const Arguments *arguments) {
    const char *const *value = arguments->value;
    if (value[OPTION_CONFIG] && value[OPTION_TABLE])
        return FAIL_USAGE("give either --config or --table, not both");
    if (!value[OPTION_CONFIG] && !value[OPTION_TABLE] && !takes_job_file(arguments))
        return FAIL_USAGE("give -c CONFIG, or -t TABLE -e XPATH; --help has examples");
    bool needs_target = arguments->command == COMMAND_ENRICH ||
                        arguments->command == COMMAND_CHECK || arguments->command == COMMAND_SQL;
    if (value[OPTION_TABLE] && !value[OPTION_ELEMENT] && needs_target)
        return FAIL_USAGE("--table needs -e XPATH, which selects what holds the keys");
    return true;
}

static bool check_applies(const Arguments *arguments, const Option *option) {
    if (option->commands && !(option->commands & 1U << arguments->command)) {
        const char *command = command_names[arguments->command];
        return FAIL_USAGE("--%s does not apply to %s", option->name,
                          command ? command : "enriching documents");
    }
    /* -D also defines the parameters of a job file. */
    bool for_job = option == &option_table[OPTION_DEFINE] && takes_job_file(arguments) &&
                   arguments->operand_count;
    if (option->needs && !for_job && !arguments->value[option->needs - option_table])
        return FAIL_USAGE("--%s applies only with --%s", option->name, option->needs->name);
    return true;
}

static CommandId command_named(const char *word) {
    for (CommandId id = 0; id < COMMAND_COUNT; id++)
        if (command_names[id] && strcmp(word, command_names[id]) == 0)
            return id;
    return COMMAND_ENRICH;
}

bool arguments_parse(Arguments *arguments, int argc, char **argv) {
    *arguments = (Arguments){.command = argc > 1 ? command_named(argv[1]) : COMMAND_ENRICH};
    /* getopt_long skips the first word: the command's name if there is one, else the program's. */
    int skipped = arguments->command != COMMAND_ENRICH;
    if (!read_words(arguments, argc - skipped, argv + skipped))
        return false;
    if (arguments->value[OPTION_HELP] || arguments->value[OPTION_VERSION])
        return true;
    if (!check_lookups_given(arguments))
        return false;
    FOR_EACH (given, arguments->given)
        if (!check_applies(arguments, &option_table[given->id]))
            return false;
    return true;
}

void arguments_free(Arguments *arguments) {
    free(arguments->given.items);
}
