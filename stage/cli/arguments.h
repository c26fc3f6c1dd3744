/* The command line, taken apart and checked. Its strings are those of argv. */
#pragma once

#include "cli/options.h"

#include <stddef.h>

typedef struct {
    OptionId id;
    const char *value; /* "" for an option that takes none */
} Given;

typedef struct {
    CommandId command;
    const char *value[OPTION_COUNT]; /* each option's last value; NULL if it was not given */
    Given *given;                    /* all the options, in order */
    size_t given_count;
    const char *const *operands; /* INPUTs, or a key's parts */
    size_t operand_count;
} Arguments;

/* Says what is wrong and returns false on a usage error. Free `arguments` either way.
 * With --help or --version, the other options need not make sense together. */
bool arguments_parse(Arguments *arguments, int argc, char **argv);
void arguments_free(Arguments *arguments);
