#include "cli/report.h"

#include "cli/messages.h"

json_t *read_statistics(xmlenrich_stage *stage) {
    xmlenrich_error error;
    json_t *statistics = report_read_statistics(stage, &error);
    if (!statistics)
        log_error(&error);
    return statistics;
}

size_t count_in(const json_t *object, const char *name) {
    return (size_t)json_integer_value(json_object_get(object, name));
}

void print_string(FILE *stream, const json_t *string) {
    print_escaped(stream, json_is_string(string) ? json_string_value(string) : "");
}

SizeText format_size(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    SizeText size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return size;
}

enum { MAX_KEYS_SHOWN = 10 };

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

void summary_warn(const BatchTotals *totals) {
    if (totals->skipped)
        log_message(NULL,
                    "warning: skipped %zu file%s; --include chooses what is taken from a folder",
                    totals->skipped, plural(totals->skipped));
    if (totals->copied_files)
        log_message(NULL, "copied %zu file%s unchanged", totals->copied_files,
                    plural(totals->copied_files));
    if (totals->current)
        log_message(NULL, "skipped %zu file%s whose output is up to date", totals->current,
                    plural(totals->current));
    if (totals->documents + totals->current == 0)
        log_message(NULL, "warning: there were no documents");
    if (totals->no_target)
        log_message(NULL, "warning: %zu of %zu document%s had no target; --report lists which",
                    totals->no_target, totals->documents, plural(totals->documents));
    if (totals->failed)
        log_message(NULL, "%zu of %zu document%s failed", totals->failed, totals->documents,
                    plural(totals->documents));
}

static void print_missed_keys(const json_t *keys) {
    for (size_t i = 0; i < json_array_size(keys) && i < MAX_KEYS_SHOWN; i++) {
        const json_t *key = json_array_get(keys, i);
        fputs(i ? "           \"" : "  missed:  \"", stderr);
        print_string(stderr, json_object_get(key, "key"));
        fprintf(stderr, "\" (%zu)\n", count_in(key, "count"));
    }
}

static void print_miss_hint(const json_t *lookup, const char *field, const char *setting) {
    size_t count = count_in(json_object_get(lookup, "mended_by"), field);
    if (count)
        fprintf(stderr, "  %s would mend %zu of the misses\n", setting, count);
}

static void print_lookup(const json_t *lookup) {
    print_string(stderr, json_object_get(lookup, "name"));
    fprintf(stderr, "\n  rows:    %zu, loaded in %.3f s\n", count_in(lookup, "rows"),
            json_number_value(json_object_get(lookup, "load_seconds")));
    fprintf(stderr, "  hits:    %zu (%zu inexact)\n", count_in(lookup, "hits"),
            count_in(lookup, "inexact_hits"));
    fprintf(stderr, "  misses:  %zu\n", count_in(lookup, "misses"));
    if (count_in(lookup, "unreadable_keys"))
        fprintf(stderr, "  unreadable keys: %zu\n", count_in(lookup, "unreadable_keys"));
    if (count_in(lookup, "removed_records"))
        fprintf(stderr, "  removed: %zu record%s\n", count_in(lookup, "removed_records"),
                plural(count_in(lookup, "removed_records")));
    if (count_in(lookup, "added_records"))
        fprintf(stderr, "  added:   %zu record%s\n", count_in(lookup, "added_records"),
                plural(count_in(lookup, "added_records")));
    print_missed_keys(json_object_get(lookup, "missed_keys"));
    print_miss_hint(lookup, "ignoreCase", "ignoreCase");
    print_miss_hint(lookup, "removeDiacriticalMarks", "removeDiacriticalMarks");
    print_miss_hint(lookup, "number", "type=\"number\"");
}

/* Prints a line with those of an object's counts that are not 0, if there are any. */
static void print_counts(const char *label, json_t *counts) {
    const char *name;
    json_t *count;
    size_t shown = 0;
    json_object_foreach(counts, name, count) {
        if (json_integer_value(count))
            fprintf(stderr, "%s%s %zu", shown++ ? ", " : label, name, count_in(counts, name));
    }
    if (shown)
        fputc('\n', stderr);
}

void summary_print(const Summary *summary) {
    const BatchTotals *totals = summary->totals;
    const json_t *statistics = summary->statistics;
    fprintf(stderr, "documents: %zu (%zu failed, %zu with no target)\n", totals->documents,
            totals->failed, totals->no_target);
    fprintf(stderr, "skipped:   %zu (%zu up to date)\n", totals->skipped + totals->current,
            totals->current);
    if (totals->copied_files || totals->copied_entries)
        fprintf(stderr, "copied:    files %zu, records and entries %zu\n", totals->copied_files,
                totals->copied_entries);
    print_counts("formats:   ", json_object_get(statistics, "formats"));
    print_counts("forgiven:  ", json_object_get(statistics, "forgiven"));
    fprintf(stderr, "read:      %s in %.3f s\n", format_size((double)totals->bytes).text,
            summary->seconds);
    fprintf(stderr, "scanner:   took %.1f%% of the bytes\n",
            100 * json_number_value(json_object_get(statistics, "scanner_share")));
    const json_t *lookups = json_object_get(statistics, "stages");
    for (size_t i = 0; i < json_array_size(lookups); i++)
        print_lookup(json_array_get(lookups, i));
}

bool summary_report(const Summary *summary, Output *output) {
    Buffer text = {0};
    bool ok = report_write_json(summary, &text) ? output_write(output, buffer_slice(&text))
                                                : FAIL_NO_MEMORY();
    buffer_free(&text);
    return ok;
}
