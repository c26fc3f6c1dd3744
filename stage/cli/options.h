/* Every command and option of the command line, declared once. Parsing, usage errors, --help and
 * the man page all come from option_table. */
#pragma once

#include <stdbool.h>

typedef enum {
    COMMAND_ENRICH,
    COMMAND_CHECK,
    COMMAND_GET,
    COMMAND_COMPILE,
    COMMAND_IMPORT,
    COMMAND_SQL,
    COMMAND_SERVE,
    COMMAND_COUNT
} CommandId;

/* The word that chooses each command. NULL for COMMAND_ENRICH, which needs none. */
extern const char *const command_names[COMMAND_COUNT];

/* In the order of --help. */
typedef enum {
    OPTION_CONFIG,
    OPTION_DEFINE,
    OPTION_HOME,
    OPTION_CONNECTION,
    OPTION_TABLE,
    OPTION_ROWS,
    OPTION_QUERY,
    OPTION_KEY,
    OPTION_ELEMENT,
    OPTION_VALUES,
    OPTION_TEMPLATE,
    OPTION_DEFAULT,
    OPTION_NO_VALUES,
    OPTION_NO_HEADER,
    OPTION_WHERE,
    OPTION_KEY_PATTERN,
    OPTION_SET,
    OPTION_PRINT_CONFIG,
    OPTION_OUTPUT,
    OPTION_OUTPUT_DIR,
    OPTION_IN_PLACE,
    OPTION_NAMESPACE,
    OPTION_FORMAT,
    OPTION_INPUT_ENCODING,
    OPTION_BASE_URL,
    OPTION_ENGINE,
    OPTION_FILES_FROM,
    OPTION_INCLUDE,
    OPTION_COPY_REST,
    OPTION_RESUME,
    OPTION_FAIL_FAST,
    OPTION_JOBS,
    OPTION_DOCUMENTS,
    OPTION_NULL,
    OPTION_RELOAD,
    OPTION_REJECTS,
    OPTION_HITS,
    OPTION_MISSES,
    OPTION_MIN_HIT_RATE,
    OPTION_DRY_RUN,
    OPTION_STATS,
    OPTION_REPORT,
    OPTION_LISTEN,
    OPTION_TOKEN_FILE,
    OPTION_RECORD,
    OPTION_STEP,
    OPTION_SCHEMA,
    OPTION_FROM,
    OPTION_SQL_TABLE,
    OPTION_OUTPUT_SCHEMA,
    OPTION_STAGE,
    OPTION_LIMIT,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} OptionId;

typedef struct Option Option;
struct Option {
    const char *name;         /* without the dashes */
    const char *value;        /* what --help calls its value; NULL if it takes none */
    const char *help;         /* a newline starts another line */
    const char *heading;      /* starts a section of --help */
    const char *library_name; /* the name to give xmlenrich_options_set, or NULL */
    const Option *needs;      /* an option that must be given as well, or NULL */
    unsigned commands;        /* 1 << CommandId for each command that accepts it; 0 for all */
    char letter;              /* 0 if it has no short form */
    bool repeats;
};

extern const Option option_table[OPTION_COUNT];

/* Prints the text of --help to standard output. */
void options_print_help(void);
