#include "commands.h"
#include "message.h"

#include <jansson.h>
#include <stdlib.h>

bool check_accepts(const Arguments *arguments) {
    return arguments->operand_count == 0 ||
           FAIL_USAGE("check reads no documents, but was given '%s'", arguments->operands[0]);
}

static void print_string(const json_t *string) {
    print_escaped(stdout, json_is_string(string) ? json_string_value(string) : "");
}

static void print_size(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    printf("%.*f %s", unit ? 1 : 0, bytes, units[unit]);
}

static void print_columns(const json_t *columns) {
    fputs(json_array_size(columns) ? "  columns: " : "  columns: none", stdout);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        fputs(i ? ", " : "", stdout);
        print_string(json_array_get(columns, i));
    }
    putchar('\n');
}

static void print_target(const json_t *target) {
    fputs("  target:  ", stdout);
    print_string(json_object_get(target, "path"));
    if (json_is_true(json_object_get(target, "streams"))) {
        puts(" (streams)");
        return;
    }
    fputs(" (needs a tree of ", stdout);
    print_string(json_object_get(target, "tree"));
    puts(")");
}

static void print_lookup(const json_t *lookup) {
    print_string(json_object_get(lookup, "name"));
    printf("\n  rows:    %" JSON_INTEGER_FORMAT "\n",
           json_integer_value(json_object_get(lookup, "rows")));
    print_columns(json_object_get(lookup, "columns"));
    fputs("  memory:  ", stdout);
    print_size(json_number_value(json_object_get(lookup, "memory")));
    printf("\n  loading: %.3f s\n", json_number_value(json_object_get(lookup, "load_seconds")));
    const json_t *targets = json_object_get(lookup, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++)
        print_target(json_array_get(targets, i));
}

/* Says why and returns NULL if it fails. */
static json_t *read_statistics(xmlenrich_stage *stage) {
    xmlenrich_error error;
    char *text = xmlenrich_statistics(stage, &error);
    if (!text) {
        say_error(&error);
        return NULL;
    }
    json_error_t why;
    json_t *statistics = json_loads(text, 0, &why);
    free(text);
    if (!statistics)
        say(NULL, "cannot read the statistics: %s", why.text);
    return statistics;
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
