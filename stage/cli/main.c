#include "commands.h"
#include "help.h"
#include "load.h"
#include "message.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static Status perform(const Arguments *arguments) {
    if (arguments->value[OPTION_HELP]) {
        help_print();
        return STATUS_DONE;
    }
    if (arguments->value[OPTION_VERSION]) {
        printf("xmlenrich %s\n", xmlenrich_version());
        return STATUS_DONE;
    }
    xmlenrich_stage *stage = load_stage(arguments);
    if (!stage)
        return STATUS_REFUSED;
    Status status = command_table[arguments->command].run(arguments, stage);
    xmlenrich_close(stage);
    return status;
}

static bool flush_printed(void) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL("<stdout>", "cannot write: %s", strerror(errno));
}

int main(int argc, char **argv) {
    /* One write a message, so that those of two commands in a pipe do not mix. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    /* Past `ulimit -f`, fail like any other write, and so remove the temporary file. */
    signal(SIGXFSZ, SIG_IGN);

    Arguments arguments;
    Status status = arguments_parse(&arguments, argc, argv) ? perform(&arguments) : STATUS_REFUSED;
    arguments_free(&arguments);
    return flush_printed() ? (int)status : STATUS_FAILED;
}
