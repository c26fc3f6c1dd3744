/* Parsing the command line, and checking that its options go together. Strings point into argv. */
#pragma once

#include "base/vector.h"
#include "cli/options.h"

typedef struct {
    OptionId id;
    const char *value; /* "" for an option that takes none */
} GivenOption;

typedef struct {
    CommandId command;
    const char *value[OPTION_COUNT]; /* each option's last value; NULL if it was not given */
    VECTOR(GivenOption) given;       /* all the options, in order */
    const char *const *operands;     /* INPUTs, or a key's parts */
    size_t operand_count;
} Arguments;

/* On a usage error, prints a message and returns false. Free `arguments` either way. With --help or
 * --version, the other options need not make sense together. Each command checks its operands. */
bool arguments_parse(Arguments *arguments, int argc, char **argv);
void arguments_free(Arguments *arguments);
