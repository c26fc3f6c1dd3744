#include "cli/commands/commands.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "cli/open_stage.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static Status load_and_run(const Command *command, const Arguments *arguments,
                           const xmlenrich_options *options) {
    xmlenrich_stage *stage = load_stage(options);
    Status status = stage ? command->run(arguments, stage) : STATUS_REFUSED;
    xmlenrich_close(stage);
    return status;
}

static Status perform(const Arguments *arguments) {
    if (arguments->value[OPTION_HELP]) {
        help_print();
        return STATUS_DONE;
    }
    if (arguments->value[OPTION_VERSION]) {
        printf("xmlenrich %s\n", xmlenrich_version());
        return STATUS_DONE;
    }
    const Command *command = &command_table[arguments->command];
    if (command->prepare)
        command->prepare(arguments);
    xmlenrich_options *options = load_options(arguments);
    Status status = !options                ? STATUS_REFUSED
                    : command->run_unloaded ? command->run_unloaded(arguments, options)
                                            : load_and_run(command, arguments, options);
    xmlenrich_options_free(options);
    return status;
}

static bool flush_printed(void) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL_COMMAND("<stdout>", "cannot write: %s", strerror(errno));
}

/* A file opened later would take a closed one's number, and receive what was meant for it.
 * The direction is the wrong one, so that using it still fails. */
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
    Status status = arguments_parse(&arguments, argc, argv) ? perform(&arguments) : STATUS_REFUSED;
    arguments_free(&arguments);
    return flush_printed() ? (int)status : STATUS_FAILED;
}
