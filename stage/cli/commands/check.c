/* `xmlenrich check` and `xmlenrich compile`: describe each lookup of the stage that main opened.
 * Opening the stage is what checks the tables, and what compiles them. */
#include "cli/commands/commands.h"
#include "cli/messages.h"
#include "cli/report.h"

bool check_accepts(const Arguments *arguments) {
    if (arguments->operand_count == 0)
        return true;
    return FAIL_USAGE("this command reads no documents, but was given '%s'",
                      arguments->operands[0]);
}

static void print_columns(const json_t *columns) {
    fputs(json_array_size(columns) ? "  columns: " : "  columns: none", stdout);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        fputs(i ? ", " : "", stdout);
        print_string(stdout, json_array_get(columns, i));
    }
    putchar('\n');
}

static void print_target(const json_t *target) {
    fputs("  target:  ", stdout);
    print_string(stdout, json_object_get(target, "path"));
    bool streams = json_is_true(json_object_get(target, "streams"));
    puts(streams ? " (streams)" : " (needs a tree of the document)");
}

static void print_lookup(const json_t *lookup) {
    print_string(stdout, json_object_get(lookup, "name"));
    printf("\n  rows:    %zu\n", count_in(lookup, "rows"));
    print_columns(json_object_get(lookup, "columns"));
    printf("  memory:  %s\n", format_size((double)count_in(lookup, "memory")).text);
    printf("  loading: %.3f s\n", json_number_value(json_object_get(lookup, "load_seconds")));
    const json_t *targets = json_object_get(lookup, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++)
        print_target(json_array_get(targets, i));
    /* A lookup's targets are found together, so all hold the same. */
    fputs("  holds:   ", stdout);
    print_string(stdout, json_object_get(json_array_get(targets, 0), "holds"));
    putchar('\n');
}

Status check_run(const Arguments *arguments, xmlenrich_stage *stage) {
    (void)arguments;
    json_t *statistics = read_statistics(stage);
    if (!statistics)
        return STATUS_FAILED;
    const json_t *lookups = json_object_get(statistics, "stages");
    for (size_t i = 0; i < json_array_size(lookups); i++)
        print_lookup(json_array_get(lookups, i));
    json_decref(statistics);
    return STATUS_DONE;
}
