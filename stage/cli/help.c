#include "cli/help.h"

#include "cli/options.h"

#include <stdio.h>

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
    "  xmlenrich import JOB                       another tool's lookups, as a CONFIG\n"
    "  xmlenrich sql -c CONFIG, or sql JOB        the same joins as one SELECT\n"
    "\n"
    "With no INPUT, or with -, the document comes from standard input.\n"
    "An INPUT may be a folder. Input may be gzip; output to a .gz name is too.\n";

static const char examples[] =
    "\nExamples:\n"
    "  xmlenrich -t fixtures/countries.csv -e //country fixtures/feed.xml\n"
    "  xmlenrich -t fixtures/countries.csv -k code -e //port/@in -v name=country \\\n"
    "      fixtures/feed.xml -o enriched.xml\n"
    "  xmlenrich -c config/countries.xml < fixtures/feed.xml\n"
    "  xmlenrich -c config/crawl.xml -q -d tagged fixtures/crawl/pages/news\n"
    "  xmlenrich get -c config/countries.xml NO\n"
    "\n"
    "Exit status:\n"
    "  0  done, even if some keys were not in the table\n"
    "  1  a document or the output failed, or get did not find the key\n"
    "  2  the usage, the configuration or a table is wrong\n";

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

void help_print(void) {
    fputs(usage, stdout);
    for (size_t id = 0; id < OPTION_COUNT; id++)
        print_option(&option_table[id]);
    fputs(examples, stdout);
}
