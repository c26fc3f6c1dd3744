#include "load.h"

#include "bar.h"
#include "message.h"
#include "shorthand.h"

static bool pass_on(const Given *given, xmlenrich_options *options, xmlenrich_error *error) {
    if (given->id == OPTION_CONFIG)
        return xmlenrich_options_add_file(options, given->value, error);
    const char *name = option_table[given->id].library;
    return !name || xmlenrich_options_set(options, name, given->value, error);
}

static bool fill_options(const Arguments *arguments, xmlenrich_options *options) {
    if (!arguments->value[OPTION_QUIET])
        xmlenrich_options_on_warning(options, say_warning, NULL);
    if (bar_is_wanted(arguments))
        xmlenrich_options_on_progress(options, bar_show_loading, NULL);
    if ((arguments->value[OPTION_STATS] || arguments->value[OPTION_REPORT]) &&
        !xmlenrich_options_set(options, "explain-misses", "true", NULL))
        return FAIL_MEMORY();
    if (arguments->command == COMMAND_COMPILE &&
        !xmlenrich_options_set(options, "compile", "true", NULL))
        return FAIL_MEMORY();
    xmlenrich_error error;
    for (size_t i = 0; i < arguments->given_count; i++)
        if (!pass_on(&arguments->given[i], options, &error)) {
            say_error(&error);
            return false;
        }
    return !arguments->value[OPTION_TABLE] || shorthand_add(arguments, options);
}

xmlenrich_options *load_options(const Arguments *arguments) {
    xmlenrich_options *options = xmlenrich_options_new();
    if (options ? fill_options(arguments, options) : FAIL_MEMORY())
        return options;
    xmlenrich_options_free(options);
    return NULL;
}

xmlenrich_stage *load_stage(const xmlenrich_options *options) {
    xmlenrich_error error;
    xmlenrich_stage *stage = xmlenrich_open(options, &error);
    say_status(NULL);
    if (!stage)
        say_error(&error);
    return stage;
}
