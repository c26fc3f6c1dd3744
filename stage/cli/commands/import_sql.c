/* The commands import and sql, which load no table. */
#include "cli/commands/commands.h"
#include "cli/messages.h"
#include "import/import.h"

#include <stdlib.h>
#include <string.h>

bool translate_accepts(const Arguments *arguments) {
    const char *const *value = arguments->value;
    bool is_import = arguments->command == COMMAND_IMPORT;
    if (arguments->operand_count + (value[OPTION_CONFIG] || value[OPTION_TABLE]) != 1)
        return FAIL_USAGE(is_import ? "import takes one job FILE"
                                    : "sql takes either -c CONFIG or one job FILE");
    if (value[OPTION_STEP] && arguments->operand_count == 0)
        return FAIL_USAGE("--step applies only to a job file");
    for (size_t i = 0; i < arguments->given_count; i++) {
        const Given *given = &arguments->given[i];
        const Option *option = &option_table[given->id];
        if ((given->id == OPTION_SCHEMA || given->id == OPTION_SQL_TABLE) &&
            !strchr(given->value, '='))
            return FAIL_USAGE("--%s is given as %s", option->name, option->value);
    }
    return true;
}

/* `items` has room for all the options. */
static ImportList list_of(const Arguments *arguments, OptionId id, const char **items) {
    ImportList list = {items, 0};
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].id == id)
            items[list.count++] = arguments->given[i].value;
    return list;
}

Status translate_run(const Arguments *arguments, const xmlenrich_options *options) {
    const char *const *value = arguments->value;
    const char **items = calloc(2 * arguments->given_count + 1, sizeof *items);
    if (!items) {
        log_message(NULL, "out of memory");
        return STATUS_REFUSED;
    }
    ImportRequest request = {
        .product = arguments->command == COMMAND_IMPORT ? IMPORT_CONFIGURATION
                   : value[OPTION_OUTPUT_SCHEMA]        ? IMPORT_OUTPUT_SCHEMA
                                                        : IMPORT_SELECT,
        .job = arguments->operand_count ? arguments->operands[0] : NULL,
        .record = value[OPTION_RECORD],
        .step = value[OPTION_STEP],
        .from = value[OPTION_FROM],
        .schemas = list_of(arguments, OPTION_SCHEMA, items),
        .tables = list_of(arguments, OPTION_SQL_TABLE, items + arguments->given_count)};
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
