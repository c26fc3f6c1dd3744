#include "cli/arguments.h"

#include "base/text.h"
#include "cli/flag_names.h"
#include "cli/messages.h"
#include "io/path.h"

#include <getopt.h>
#include <limits.h>
#include <unistd.h>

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
    Nearest nearest = {.wanted = {word + 2, strcspn(word + 2, "=")}};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        nearest_offer(&nearest, option_table[i].name);
    return FAIL_USAGE("unknown option --%.*s; the nearest is --%s, and --help lists them all",
                      SHOWN(nearest.wanted), nearest.best);
}

static bool belongs_to_lookup(OptionId id) {
    return id == OPTION_TABLE ||
           (option_table[id].needs == &option_table[OPTION_TABLE] && id != OPTION_PRINT_CONFIG);
}

/* The lookup that an option belongs to; NULL if memory ran out. */
static LookupFlags *lookup_for(Arguments *arguments, OptionId id) {
    bool starts = arguments->lookups.count == 0 ||
                  (id == OPTION_TABLE && VECTOR_LAST(arguments->lookups).value[OPTION_TABLE]);
    if (starts && !VECTOR_ADD(arguments->lookups, (LookupFlags){0}))
        return NULL;
    return &VECTOR_LAST(arguments->lookups);
}

/* Where the part of an option's value starts that may hold a password; or NULL. */
static char *find_secret(OptionId id, char *value) {
    if (id == OPTION_TABLE)
        return table_is_odbc(value) ? value + ODBC_PREFIX.size : NULL;
    bool is_connection =
        id == OPTION_SET && slice_starts(slice_of(value), SLICE("connectionString="));
    char *equals = strchr(value, '=');
    return equals && (id == OPTION_CONNECTION || id == OPTION_DEFINE || is_connection) ? equals + 1
                                                                                       : NULL;
}

/* Other users can read a process's arguments, so a value that may hold a password is copied, and
 * overwritten in argv. Gives the value to use; NULL if memory ran out. */
static const char *hide_secret(Arguments *arguments, OptionId id, char *value) {
    char *secret = find_secret(id, value);
    if (!secret)
        return value;
    const char *copy = arena_copy(&arguments->secrets, slice_of(value));
    memset(secret, '*', strlen(secret));
    return copy;
}

static bool add_option(Arguments *arguments, OptionId id, const char *value) {
    const Option *option = &option_table[id];
    if (option->value && !*value)
        return refuse_value(option);
    const char **latest = arguments->value;
    if (belongs_to_lookup(id)) {
        LookupFlags *lookup = lookup_for(arguments, id);
        if (!lookup || !VECTOR_ADD(lookup->given, (GivenOption){id, value}))
            return FAIL_NO_MEMORY();
        latest = lookup->value;
    }
    if (option->value && !option->repeats && latest[id])
        return FAIL_USAGE("--%s is given twice", option->name);
    if (!VECTOR_ADD(arguments->given, (GivenOption){id, value}))
        return FAIL_NO_MEMORY();
    latest[id] = arguments->value[id] = value;
    return true;
}

static bool read_words(Arguments *arguments, int count, char **words) {
    GetoptTables tables;
    getopt_tables_init(&tables);
    for (int code; (code = getopt_long(count, words, tables.letters, tables.names, NULL)) >= 0;) {
        OptionId id = id_of(code);
        if (id == OPTION_COUNT)
            return refuse_option(words[optind - 1]);
        const char *value = option_table[id].value ? hide_secret(arguments, id, optarg) : "";
        if (!value)
            return FAIL_NO_MEMORY();
        if (!add_option(arguments, id, value))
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
    FOR_EACH (lookup, arguments->lookups)
        if (value[OPTION_TABLE] && !lookup->value[OPTION_ELEMENT] && needs_target)
            return FAIL_USAGE("%s needs -e XPATH, which selects what holds the keys",
                              arguments->lookups.count > 1 ? "each --table" : "--table");
    return true;
}

static bool reads_standard_input(const Arguments *arguments) {
    const char *list = arguments->value[OPTION_FILES_FROM];
    bool reads = list ? path_is_standard(list) : arguments->operand_count == 0;
    for (size_t i = 0; i < arguments->operand_count; i++)
        reads |= path_is_standard(arguments->operands[i]);
    return reads && arguments->command == COMMAND_ENRICH && !arguments->value[OPTION_PRINT_CONFIG];
}

static bool check_standard_table(const Arguments *arguments) {
    FOR_EACH (given, arguments->given)
        if (given->id == OPTION_TABLE && path_is_standard(given->value) &&
            reads_standard_input(arguments))
            return FAIL_USAGE("-t - reads the table from standard input, so the documents must be "
                              "files that the command line names");
    return true;
}

/* Refuses a first INPUT that is no file, and is a command's name or, as the `first_word`, nearly
 * one. */
static bool check_not_a_command(const Arguments *arguments, const char *first_word) {
    if (arguments->command != COMMAND_ENRICH || arguments->operand_count == 0)
        return true;
    const char *word = arguments->operands[0];
    if (strpbrk(word, "./") || access(word, F_OK) == 0)
        return true;
    Nearest nearest = {.wanted = slice_of(word)};
    for (CommandId id = 0; id < COMMAND_COUNT; id++)
        if (command_names[id])
            nearest_offer(&nearest, command_names[id]);
    if (strcmp(word, nearest.best) == 0)
        return FAIL_USAGE("the command %s must be the first word", word);
    if (word != first_word)
        return true;
    if (strcmp(word, "help") == 0 || strcmp(word, "version") == 0)
        return FAIL_USAGE("'%s' is neither a command nor a file; did you mean --%s?", word, word);
    return nearest.distance > 2 ||
           FAIL_USAGE("'%s' is neither a command nor a file; did you mean %s?", word, nearest.best);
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
    flag_names_use();
    *arguments = (Arguments){.command = argc > 1 ? command_named(argv[1]) : COMMAND_ENRICH};
    const char *first_word = argv[1]; /* kept because getopt_long reorders argv */
    /* getopt_long skips the first word: the command's name if there is one, else the program's. */
    int skipped = arguments->command != COMMAND_ENRICH;
    if (!read_words(arguments, argc - skipped, argv + skipped))
        return false;
    if (arguments->value[OPTION_HELP] || arguments->value[OPTION_VERSION])
        return true;
    if (!check_not_a_command(arguments, first_word) || !check_lookups_given(arguments) ||
        !check_standard_table(arguments))
        return false;
    FOR_EACH (given, arguments->given)
        if (!check_applies(arguments, &option_table[given->id]))
            return false;
    return true;
}

void arguments_free(Arguments *arguments) {
    FOR_EACH (lookup, arguments->lookups)
        free(lookup->given.items);
    free(arguments->lookups.items);
    free(arguments->given.items);
    arena_free(&arguments->secrets);
}
