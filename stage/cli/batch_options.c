#include "cli/batch_options.h"

#include "cli/messages.h"

enum { MAX_SECONDS = 1000000000 };

static bool read_reload(BatchOptions *options, const char *text) {
    if (!text)
        return true;
    char *end;
    options->reload_seconds = strtod(text, &end);
    if (!*end && options->reload_seconds > 0 && options->reload_seconds <= MAX_SECONDS)
        return true;
    return FAIL_USAGE("--reload takes a number of seconds above 0, not '%s'", text);
}

/* A batch's settings have the names of their flags. */
static bool read_settings(BatchSettings *settings, const Arguments *arguments, Error *error) {
    const char *const *value = arguments->value;
    bool ok = batch_settings_set(settings, "jobs", "auto", error) &&
              (!value[OPTION_NULL] || batch_settings_set(settings, "documents", "nul", error));
    FOR_EACH (given, arguments->given) {
        const Option *option = &option_table[given->id];
        if (ok && batch_settings_has(option->name))
            ok = batch_settings_set(settings, option->name, option->value ? given->value : "true",
                                    error);
    }
    for (size_t i = 0; ok && i < arguments->operand_count; i++)
        ok = batch_settings_set(settings, "input", arguments->operands[i], error);
    if (ok && arguments->operand_count == 0 && !settings->files_from)
        ok = batch_settings_set(settings, "input", "-", error);
    if (!settings->output && !settings->folder && !settings->in_place)
        settings->output = "-";
    return ok && batch_settings_check(settings, value[OPTION_INPUT_ENCODING], error);
}

bool batch_options_read(BatchOptions *options, const Arguments *arguments) {
    const char *const *value = arguments->value;
    *options = (BatchOptions){.batch = {.report = value[OPTION_REPORT],
                                        .lists_documents = value[OPTION_REPORT] != NULL,
                                        .is_dry_run = value[OPTION_DRY_RUN] != NULL}};
    if (value[OPTION_NULL] && value[OPTION_DOCUMENTS])
        return FAIL_USAGE("give either -0 or --documents, not both");
    Error error;
    if (!read_settings(&options->batch, arguments, &error)) {
        log_error(&error);
        return false;
    }
    options->batch.copies_rest &= !options->batch.is_dry_run;
    return read_reload(options, value[OPTION_RELOAD]);
}

void batch_options_free(BatchOptions *options) {
    batch_settings_free(&options->batch);
}
