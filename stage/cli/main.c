/* The xmlenrich program: parses the command line, opens a stage from it, and runs the command. */
#include "cli/commands/commands.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/table_flags.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* commands.h describes these functions. */
typedef struct {
    bool (*accepts)(const Arguments *arguments);
    void (*prepare)(const Arguments *arguments); /* runs before the tables load; may be NULL */
    /* A command has exactly one of these two. */
    Status (*run)(const Arguments *arguments, xmlenrich_stage *stage);
    Status (*run_without_stage)(const Arguments *arguments, const xmlenrich_options *options);
} Command;

static const Command command_table[COMMAND_COUNT] = {
    [COMMAND_ENRICH] = {enrich_accepts, enrich_prepare, .run = enrich_run},
    [COMMAND_CHECK] = {check_accepts, .run = check_run},
    [COMMAND_COMPILE] = {check_accepts, .run = check_run},
    [COMMAND_GET] = {get_accepts, .run = get_run},
    [COMMAND_SERVE] = {serve_accepts, serve_prepare, .run = serve_run},
    [COMMAND_IMPORT] = {import_sql_accepts, .run_without_stage = import_sql_run},
    [COMMAND_SQL] = {import_sql_accepts, .run_without_stage = import_sql_run},
};

static bool pass_to_library(const GivenOption *given, xmlenrich_options *options,
                            xmlenrich_error *error) {
    if (given->id == OPTION_CONFIG)
        return xmlenrich_options_add_file(options, given->value, error);
    const char *name = option_table[given->id].library_name;
    return !name || xmlenrich_options_set(options, name, given->value, error);
}

/* `options` is NULL if memory ran out. */
static bool fill_options(const Arguments *arguments, xmlenrich_options *options) {
    if (!options || !xmlenrich_options_set(options, "threads", "auto", NULL))
        return FAIL_NO_MEMORY();
    if (arguments->command == COMMAND_SERVE)
        xmlenrich_options_on_warning(options, serve_warn, (void *)arguments);
    else if (!arguments->value[OPTION_QUIET])
        xmlenrich_options_on_warning(options, log_warning, NULL);
    if (progress_is_wanted(arguments))
        xmlenrich_options_on_progress(options, progress_show_loading, NULL);
    if ((arguments->value[OPTION_STATS] || arguments->value[OPTION_REPORT]) &&
        !xmlenrich_options_set(options, "explain-misses", "true", NULL))
        return FAIL_NO_MEMORY();
    if (arguments->value[OPTION_DRY_RUN] && !xmlenrich_options_set(options, "trial", "true", NULL))
        return FAIL_NO_MEMORY();
    if (arguments->command == COMMAND_COMPILE &&
        !xmlenrich_options_set(options, "compile", "true", NULL))
        return FAIL_NO_MEMORY();
    xmlenrich_error error;
    FOR_EACH (given, arguments->given) {
        if (serve_body_limit(given) && arguments->command != COMMAND_SERVE)
            return FAIL_USAGE("--limit body applies only to serve");
        if (!serve_body_limit(given) && !pass_to_library(given, options, &error)) {
            log_error(&error);
            return false;
        }
    }
    return true;
}

static Status open_stage_and_run(const Command *command, const Arguments *arguments,
                                 const xmlenrich_options *options) {
    xmlenrich_error error;
    xmlenrich_stage *stage = xmlenrich_open(options, &error);
    log_status(NULL);
    if (!stage) {
        log_error(&error);
        return STATUS_REFUSED;
    }
    Status status = command->run(arguments, stage);
    xmlenrich_close(stage);
    return status;
}

static Status run_with_options(const Command *command, const Arguments *arguments,
                               xmlenrich_options *options) {
    if (!fill_options(arguments, options))
        return STATUS_REFUSED;
    if (arguments->value[OPTION_PRINT_CONFIG])
        return table_flags_print(arguments, options) ? STATUS_DONE : STATUS_REFUSED;
    if (arguments->value[OPTION_TABLE] && !table_flags_add(arguments, options))
        return STATUS_REFUSED;
    if (command->run)
        return open_stage_and_run(command, arguments, options);
    return command->run_without_stage(arguments, options);
}

static Status run_command(const Arguments *arguments) {
    if (arguments->value[OPTION_HELP]) {
        options_print_help();
        return STATUS_DONE;
    }
    if (arguments->value[OPTION_VERSION]) {
        printf("xmlenrich %s\n", xmlenrich_version());
        return STATUS_DONE;
    }
    const Command *command = &command_table[arguments->command];
    if (!command->accepts(arguments))
        return STATUS_REFUSED;
    if (command->prepare)
        command->prepare(arguments);
    xmlenrich_options *options = xmlenrich_options_new();
    Status status = run_with_options(command, arguments, options);
    xmlenrich_options_free(options);
    return status;
}

/* A file opened later would take the number of a closed standard descriptor, and receive what was
 * meant for that. /dev/null is opened in the wrong direction, so that using it still fails. */
static void occupy_closed_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    occupy_closed_descriptors();
    /* One write a message, so that those of two commands in a pipe do not mix. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    /* Past `ulimit -f`, fail like any other write, and so remove the temporary file. */
    signal(SIGXFSZ, SIG_IGN);

    Arguments arguments;
    Status status =
        arguments_parse(&arguments, argc, argv) ? run_command(&arguments) : STATUS_REFUSED;
    arguments_free(&arguments);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_message("<stdout>", "cannot write: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return (int)status;
}
