/* `xmlenrich import` and `xmlenrich sql`: pass the options to import_run, and print its text. */
#include "cli/commands/commands.h"
#include "cli/messages.h"
#include "import/import.h"

bool import_sql_accepts(const Arguments *arguments) {
    const char *const *value = arguments->value;
    bool is_import = arguments->command == COMMAND_IMPORT;
    if (arguments->operand_count + (value[OPTION_CONFIG] || value[OPTION_TABLE]) != 1)
        return FAIL_USAGE(is_import ? "import takes one job FILE"
                                    : "sql takes either -c CONFIG or one job FILE");
    if (value[OPTION_STEP] && arguments->operand_count == 0)
        return FAIL_USAGE("--step applies only to a job file");
    FOR_EACH (given, arguments->given) {
        const Option *option = &option_table[given->id];
        if ((given->id == OPTION_SCHEMA || given->id == OPTION_SQL_TABLE) &&
            !strchr(given->value, '='))
            return FAIL_USAGE("--%s is given as %s", option->name, option->value);
    }
    return true;
}

/* Collects the values of option `id` in `items`, which has room for every given option. */
static ImportList list_of(const Arguments *arguments, OptionId id, const char **items) {
    ImportList list = {items, 0};
    FOR_EACH (given, arguments->given)
        if (given->id == id)
            items[list.count++] = given->value;
    return list;
}

Status import_sql_run(const Arguments *arguments, const xmlenrich_options *options) {
    const char *const *value = arguments->value;
    const char **items = calloc(2 * arguments->given.count + 1, sizeof *items);
    if (!items) {
        log_message(NULL, "out of memory");
        return STATUS_REFUSED;
    }
    ImportProduct sql_product = value[OPTION_OUTPUT_SCHEMA] ? IMPORT_OUTPUT_SCHEMA : IMPORT_SELECT;
    ImportRequest request = {
        .product = arguments->command == COMMAND_IMPORT ? IMPORT_CONFIGURATION : sql_product,
        .job = arguments->operand_count ? arguments->operands[0] : NULL,
        .record = value[OPTION_RECORD],
        .step = value[OPTION_STEP],
        .from = value[OPTION_FROM],
        .schemas = list_of(arguments, OPTION_SCHEMA, items),
        .tables = list_of(arguments, OPTION_SQL_TABLE, items + arguments->given.count)};
    xmlenrich_error error;
    char *text = import_run(&request, options, &error);
    Status status = text ? STATUS_DONE : STATUS_REFUSED;
    if (text)
        fputs(text, stdout);
    else
        log_error(&error);
    free(text);
    free(items);
    return status;
}
