/* Parsing the command line, and checking that its options go together. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "cli/options.h"
#include "config/table_settings.h"

typedef struct {
    OptionId id;
    const char *value; /* "" for an option that takes none */
} GivenOption;

/* One -t, and the options from there to the next. Those before the first -t belong to it too. */
typedef struct {
    const char *value[OPTION_COUNT]; /* each option's last value; NULL if it was not given */
    VECTOR(GivenOption) given;
} LookupFlags;

typedef struct {
    CommandId command;
    const char *value[OPTION_COUNT]; /* each option's last value; NULL if it was not given */
    VECTOR(GivenOption) given;       /* all the options, in order */
    VECTOR(LookupFlags) lookups;     /* empty without -t */
    const char *const *operands;     /* INPUTs, or a key's parts */
    size_t operand_count;
    Arena secrets; /* the values that may hold a password; all others point into argv */
} Arguments;

/* On a usage error, prints a message and returns false. Free `arguments` either way. With --help or
 * --version, the other options need not make sense together. Each command checks its operands.
 * From this call on, the library's messages name flags. */
bool arguments_parse(Arguments *arguments, int argc, char **argv);
void arguments_free(Arguments *arguments);
