#include "cli/options.h"

#include <stdio.h>

const char *const command_names[COMMAND_COUNT] = {
    [COMMAND_CHECK] = "check",   [COMMAND_GET] = "get", [COMMAND_COMPILE] = "compile",
    [COMMAND_IMPORT] = "import", [COMMAND_SQL] = "sql", [COMMAND_SERVE] = "serve"};

#define WITH_CONFIG .needs = &option_table[OPTION_CONFIG]
#define WITH_TABLE .needs = &option_table[OPTION_TABLE]
#define ENRICH (1U << COMMAND_ENRICH)
#define CHECK (1U << COMMAND_CHECK)
#define GET (1U << COMMAND_GET)
#define IMPORT (1U << COMMAND_IMPORT)
#define SERVE (1U << COMMAND_SERVE)
#define SQL (1U << COMMAND_SQL)

const Option option_table[OPTION_COUNT] = {
    [OPTION_CONFIG] = {"config", "FILE", "read lookups from FILE; repeat to run several",
                       .letter = 'c', .repeats = true, .commands = ~IMPORT,
                       .heading = "From a configuration"},
    [OPTION_DEFINE] = {"define", "NAME=VALUE", "give ${NAME} a value", .letter = 'D',
                       .repeats = true, .library_name = "property", WITH_CONFIG},
    [OPTION_HOME] = {"home", "DIR",
                     "where its relative paths start (default:\n"
                     "$ASPIRE_HOME, else the configuration's folder)",
                     .library_name = "home", WITH_CONFIG},
    [OPTION_CONNECTION] = {"connection", "NAME=ODBC", "define what connectionPoolName names",
                           .repeats = true, .library_name = "connection", WITH_CONFIG},

    [OPTION_TABLE] = {"table", "FILE",
                      "CSV, .xlsx, JSON, XML, SQLite or odbc:CONNECTION;\n"
                      "each further -t starts another lookup",
                      .letter = 't', .repeats = true, .commands = ~IMPORT,
                      .heading = "From tables, with no configuration"},
    [OPTION_ROWS] = {"rows", "XPATH", "the elements that are an XML table's rows", WITH_TABLE},
    [OPTION_QUERY] = {"query", "SQL", "the query that gives a database's rows", WITH_TABLE},
    [OPTION_KEY] = {"key", "COLUMN",
                    "the key column (default: the first), or\n"
                    "COLUMN:TYPE=XPATH; repeat for a composite key",
                    .letter = 'k', .repeats = true, WITH_TABLE},
    [OPTION_ELEMENT] = {"element", "XPATH", "what holds a key in the documents; may repeat",
                        .letter = 'e', .repeats = true, WITH_TABLE},
    [OPTION_VALUES] = {"values", "A,B=NAME",
                       "the columns to write, and new names for them\n"
                       "(default: all but the key)",
                       .letter = 'v', .repeats = true, WITH_TABLE},
    [OPTION_TEMPLATE] = {"template", "NAME=TEXT",
                         "write NAME, with cells for each {COLUMN} in TEXT", .repeats = true,
                         WITH_TABLE},
    [OPTION_DEFAULT] = {"default", "COLUMN=TEXT", "what to write on a miss", .repeats = true,
                        WITH_TABLE},
    [OPTION_NO_VALUES] = {"no-values", .help = "write nothing: the lookup only filters",
                          WITH_TABLE},
    [OPTION_NO_HEADER] = {"no-header", .help = "the table has no labels: use column1, column2...",
                          WITH_TABLE},
    [OPTION_WHERE] = {"where", "COLUMN=VALUE",
                      "load only such rows; also != < <= > >=", .repeats = true, WITH_TABLE},
    [OPTION_KEY_PATTERN] = {"key-pattern", "REGEX",
                            "each match in a target, or its group, is a key", .repeats = true,
                            WITH_TABLE},
    [OPTION_SET] = {"set", "NAME=VALUE", "any configuration element, or ELEMENT.ATTRIBUTE",
                    .repeats = true, WITH_TABLE},
    [OPTION_PRINT_CONFIG] = {"print-config", .help = "print these lookups as a configuration",
                             .commands = ENRICH, WITH_TABLE},

    [OPTION_OUTPUT] = {"output", "FILE", "write to FILE, wholly or not at all", .letter = 'o',
                       .commands = ENRICH, .heading = "Documents"},
    [OPTION_OUTPUT_DIR] = {"output-dir", "DIR", "write a file in DIR for each input", .letter = 'd',
                           .commands = ENRICH},
    [OPTION_IN_PLACE] = {"in-place", .help = "replace each input that gets an edit", .letter = 'i',
                         .commands = ENRICH},
    [OPTION_NAMESPACE] = {"namespace", "PREFIX=URI", "match PREFIX by URI, not as it is written",
                          .letter = 'N', .repeats = true, .library_name = "namespace",
                          .commands = ~IMPORT},
    [OPTION_FORMAT] = {"format", "NAME", "auto (default), xml, lenient or html",
                       .library_name = "format", .commands = ENRICH | SERVE},
    [OPTION_INPUT_ENCODING] = {"input-encoding", "NAME",
                               "their real encoding, whatever they declare",
                               .library_name = "input-encoding", .commands = ENRICH | SERVE},
    [OPTION_BASE_URL] = {"base-url", "URL", "the address that the INPUTs were fetched from",
                         .commands = ENRICH},
    [OPTION_ENGINE] = {"engine", "NAME", "auto (default), libxml2 or tree",
                       .library_name = "engine", .commands = ENRICH | CHECK | SERVE},

    [OPTION_FILES_FROM] = {"files-from", "FILE", "more INPUTs, one a line or ended by NUL",
                           .commands = ENRICH, .heading = "Many documents"},
    [OPTION_INCLUDE] = {"include", "GLOB",
                        "what to take from folders; may repeat\n"
                        "(default: all markup, WARC files and archives)",
                        .repeats = true, .commands = ENRICH},
    [OPTION_COPY_REST] = {"copy-rest", .help = "copy the files that were skipped or failed",
                          .commands = ENRICH, .needs = &option_table[OPTION_OUTPUT_DIR]},
    [OPTION_RESUME] = {"resume", .help = "skip inputs whose output is up to date",
                       .commands = ENRICH},
    [OPTION_FAIL_FAST] = {"fail-fast", .help = "stop at the first document that fails",
                          .commands = ENRICH},
    [OPTION_JOBS] = {"jobs", "N", "use N threads (default: one for each core)", .letter = 'j',
                     .library_name = "threads", .commands = ENRICH | SERVE},
    [OPTION_DOCUMENTS] = {"documents", "HOW", "each input holds many: nul, lines or concat",
                          .commands = ENRICH},
    [OPTION_NULL] = {"null", .help = "short for --documents nul", .letter = '0',
                     .commands = ENRICH},
    [OPTION_RELOAD] = {"reload", "SECONDS", "look for changed tables this often",
                       .commands = ENRICH | SERVE},
    [OPTION_REJECTS] = {"rejects", "FILE", "where onMiss reject moves records to",
                        .commands = ENRICH | SERVE},
    [OPTION_HITS] = {"hits", "FILE", "write each hit to FILE as a line of JSON",
                     .commands = ENRICH},
    [OPTION_MISSES] = {"misses", "FILE", "write each miss to FILE as a line of JSON",
                       .commands = ENRICH},
    [OPTION_MIN_HIT_RATE] = {"min-hit-rate", "PERCENT", "fail if a lookup finds fewer of its keys",
                             .commands = ENRICH},
    [OPTION_DRY_RUN] = {"dry-run", .help = "write nothing; show hit rates, edits and misses",
                        .commands = ENRICH},
    [OPTION_STATS] = {"stats", .help = "sum up the run, and explain the misses",
                      .commands = ENRICH},
    [OPTION_REPORT] = {"report", "FILE", "write the same to FILE as JSON", .commands = ENRICH},

    [OPTION_LISTEN] = {"listen", "ADDRESS", "HOST:PORT or unix:PATH (default: 127.0.0.1:8470)",
                       .commands = SERVE, .heading = "For serve"},
    [OPTION_TOKEN_FILE] = {"token-file", "FILE", "the bearer token that clients must send",
                           .commands = SERVE},

    [OPTION_RECORD] = {"record", "XPATH", "the elements that are a job's rows\n(default: /*/*)",
                       .commands = IMPORT, .heading = "For import and sql"},
    [OPTION_STEP] = {"step", "NAME", "take only this one of the job's lookups",
                     .commands = IMPORT | SQL},
    [OPTION_SCHEMA] = {"schema", "NAME=FILE", "the columns of a link or step, as JSON",
                       .repeats = true, .commands = IMPORT | SQL},
    [OPTION_FROM] = {"from", "TABLE", "the table that holds the documents' rows", .commands = SQL},
    [OPTION_SQL_TABLE] = {"sql-table", "NAME=TABLE", "the table that holds a lookup's rows",
                          .repeats = true, .commands = SQL},
    [OPTION_OUTPUT_SCHEMA] = {"output-schema", .help = "print the result's columns as JSON",
                              .commands = SQL},

    [OPTION_STAGE] = {"stage", "NAME", "for get: which lookup, if there are several",
                      .commands = GET, .heading = "Other options"},
    [OPTION_LIMIT] = {"limit", "NAME=VALUE",
                      "depth, attributes, hold, tree, expansion, cell;\nfor serve, body",
                      .repeats = true, .library_name = "limit"},
    [OPTION_QUIET] = {"quiet", .help = "show no warnings and no progress", .letter = 'q'},
    [OPTION_HELP] = {"help", .help = "show this help", .letter = 'h'},
    [OPTION_VERSION] = {"version", .help = "show the version"},
};

enum { HELP_COLUMN = 30 };

static const char usage[] =
    "Joins XML against a lookup table: finds keys by XPath, writes the columns of\n"
    "their rows as attributes, and leaves every other byte as it was.\n"
    "\n"
    "Usage:\n"
    "  xmlenrich -c CONFIG [INPUT...]             enrich documents\n"
    "  xmlenrich -t TABLE -e XPATH [INPUT...]     the same with no configuration\n"
    "  xmlenrich check -c CONFIG                  load the tables and describe them\n"
    "  xmlenrich get -c CONFIG KEY                look one key up, and print JSON\n"
    "  xmlenrich compile -c CONFIG                write each lookup's tableFile\n"
    "  xmlenrich serve -c CONFIG                  enrich documents over HTTP\n"
    "  xmlenrich import JOB                       another tool's lookups, as a CONFIG\n"
    "  xmlenrich sql -c CONFIG, or sql JOB        the same joins as one SELECT\n"
    "\n"
    "With no INPUT, or with -, the document comes from standard input.\n"
    "An INPUT may be XML, a feed, an HTML page, a WARC file, a tar or zip archive, or\n"
    "a folder. It may be compressed, and output to .gz, .zst, .xz or .bz2 is too.\n";

static const char examples[] =
    "\nExamples:\n"
    "  xmlenrich -t fixtures/countries.csv -e //country fixtures/feed.xml\n"
    "  xmlenrich -t fixtures/countries.csv -k code -e //port/@in -v name=country \\\n"
    "      fixtures/feed.xml -o enriched.xml\n"
    "  xmlenrich -c config/countries.xml < fixtures/feed.xml\n"
    "  xmlenrich -c config/crawl.xml -q -d tagged fixtures/crawl/site\n"
    "  xmlenrich get -c config/countries.xml NO\n"
    "\n"
    "Exit status:\n"
    "  0  done, even if some keys were not in the table\n"
    "  1  a document or the output failed, or get did not find the key\n"
    "  2  the usage, the configuration or a table is wrong\n";

/* man_page.cmake and completion.sh, in package/, read the options from this layout. */
static void print_option(const Option *option) {
    if (option->heading)
        printf("\n%s:\n", option->heading);
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    printf("%*s", HELP_COLUMN - width, "");
    for (const char *at = option->help; *at; at++) {
        putchar(*at);
        if (*at == '\n')
            printf("%*s", HELP_COLUMN, "");
    }
    putchar('\n');
}

void options_print_help(void) {
    fputs(usage, stdout);
    for (size_t id = 0; id < OPTION_COUNT; id++)
        print_option(&option_table[id]);
    fputs(examples, stdout);
}
