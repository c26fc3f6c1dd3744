#include "cli/table_flags.h"

#include "api/table_lookup/translation.h"
#include "cli/messages.h"

/* A lookup's settings have the names of their flags. */
static bool add_lookup(const LookupFlags *flags, Options *options, Error *error) {
    if (!xmlenrich_options_add_table(options, flags->value[OPTION_TABLE], NULL, error))
        return false;
    FOR_EACH (given, flags->given) {
        const Option *option = &option_table[given->id];
        if (given->id != OPTION_TABLE &&
            !xmlenrich_options_set_lookup(options, option->name,
                                          option->value ? given->value : "true", error))
            return false;
    }
    return true;
}

bool table_flags_add(const Arguments *arguments, xmlenrich_options *options) {
    Error error;
    FOR_EACH (flags, arguments->lookups)
        if (!add_lookup(flags, options, &error)) {
            log_error(&error);
            return false;
        }
    return true;
}

bool table_flags_print(const Arguments *arguments, xmlenrich_options *options) {
    if (!table_flags_add(arguments, options))
        return false;
    Buffer xml = {0};
    Error error;
    bool ok = translation_print(options, &xml, &error);
    if (ok)
        fputs(buffer_text(&xml), stdout);
    else
        log_error(&error);
    buffer_free(&xml);
    return ok;
}
