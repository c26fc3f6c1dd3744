#include "cli/open_stage.h"

#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/table_flags.h"

#include <string.h>

/* Other users can read a process's arguments, and any of these may hold a password. The options
 * have their own copies by now. */
static void hide_secrets(const Arguments *arguments) {
    for (const Given *given = arguments->given; given < arguments->given + arguments->given_count;
         given++) {
        bool is_connection =
            given->id == OPTION_SET &&
            strncmp(given->value, "connectionString=", strlen("connectionString=")) == 0;
        if (given->id != OPTION_CONNECTION && given->id != OPTION_DEFINE && !is_connection)
            continue;
        char *value = strchr(given->value, '=') + 1;
        memset(value, '*', strlen(value));
    }
}

static bool pass_on(const Given *given, xmlenrich_options *options, xmlenrich_error *error) {
    if (given->id == OPTION_CONFIG)
        return xmlenrich_options_add_file(options, given->value, error);
    const char *name = option_table[given->id].library;
    return !name || xmlenrich_options_set(options, name, given->value, error);
}

static bool fill_options(const Arguments *arguments, xmlenrich_options *options) {
    if (!arguments->value[OPTION_QUIET])
        xmlenrich_options_on_warning(options, log_warning, NULL);
    if (progress_is_wanted(arguments))
        xmlenrich_options_on_progress(options, progress_show_loading, NULL);
    if ((arguments->value[OPTION_STATS] || arguments->value[OPTION_REPORT]) &&
        !xmlenrich_options_set(options, "explain-misses", "true", NULL))
        return FAIL_COMMAND(NULL, "out of memory");
    if (arguments->command == COMMAND_COMPILE &&
        !xmlenrich_options_set(options, "compile", "true", NULL))
        return FAIL_COMMAND(NULL, "out of memory");
    xmlenrich_error error;
    for (size_t i = 0; i < arguments->given_count; i++)
        if (!pass_on(&arguments->given[i], options, &error)) {
            log_error(&error);
            return false;
        }
    if (arguments->value[OPTION_TABLE] && !table_flags_add(arguments, options))
        return false;
    hide_secrets(arguments);
    return true;
}

xmlenrich_options *load_options(const Arguments *arguments) {
    xmlenrich_options *options = xmlenrich_options_new();
    if (options ? fill_options(arguments, options) : FAIL_COMMAND(NULL, "out of memory"))
        return options;
    xmlenrich_options_free(options);
    return NULL;
}

xmlenrich_stage *load_stage(const xmlenrich_options *options) {
    xmlenrich_error error;
    xmlenrich_stage *stage = xmlenrich_open(options, &error);
    log_status(NULL);
    if (!stage)
        log_error(&error);
    return stage;
}
