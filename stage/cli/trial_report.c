#include "cli/trial_report.h"

#include "batch/hit_rate.h"
#include "cli/messages.h"

#include <unistd.h>

/* The escape sequences for a line of an edit, for its changed part, and for the end of either. */
typedef struct {
    const char *line, *change, *plain;
} Colours;

static bool wants_colour(void) {
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static void print_member(const json_t *object, const char *name) {
    print_string(stdout, json_object_get(object, name));
}

static bool has_text(const json_t *object, const char *name) {
    return json_string_length(json_object_get(object, name)) > 0;
}

/* Prints the excerpt as it was, if `sign` is '-', or else as it would be. */
static void print_side(const json_t *edit, char sign) {
    const char *changed = sign == '-' ? "removed" : "added";
    if (!has_text(edit, "left") && !has_text(edit, changed) && !has_text(edit, "right"))
        return;
    Colours colours = {"", "", ""};
    if (wants_colour())
        colours = (Colours){sign == '-' ? "\033[31m" : "\033[32m", "\033[1m", "\033[0m"};
    printf("    %s%c ", colours.line, sign);
    print_member(edit, "left");
    fputs(colours.change, stdout);
    print_member(edit, changed);
    printf("%s%s", colours.plain, colours.line);
    print_member(edit, "right");
    printf("%s\n", colours.plain);
}

static void print_edits(const json_t *edits, const char *remark) {
    for (size_t i = 0; i < json_array_size(edits); i++) {
        const json_t *edit = json_array_get(edits, i);
        fputs("  ", stdout);
        print_member(edit, "document");
        printf(":%zu%s\n", count_in(edit, "line"), remark);
        print_side(edit, '-');
        print_side(edit, '+');
    }
}

static void print_misses(const json_t *lookup, const json_t *trial) {
    const json_t *keys = json_object_get(lookup, "missed_keys");
    if (json_array_size(keys) == 0)
        return;
    bool is_exact = json_is_true(json_object_get(trial, "exact_miss_counts"));
    printf("  commonest misses%s:\n", is_exact ? "" : " (at least this often)");
    int width = snprintf(NULL, 0, "%zu", count_in(json_array_get(keys, 0), "count"));
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        printf("    %*zu \"", width, count_in(key, "count"));
        print_member(key, "key");
        puts("\"");
    }
}

static void print_advice(const json_t *lookup, const json_t *trial, size_t keys) {
    static const char *const settings[HINT_COUNT] = {
        [HINT_CASE] = "ignoreCase",
        [HINT_MARKS] = "removeDiacriticalMarks",
        [HINT_NUMBER] = "the key type number",
    };
    const json_t *better = json_object_get(trial, "better_key");
    if (better) {
        fputs("  better: the column '", stdout);
        print_member(better, "column");
        printf("' holds %s of the keys; name it ",
               format_percent(count_in(better, "hits"), keys, 0).text);
        if (json_object_get(better, "part"))
            printf("as part %zu ", count_in(better, "part"));
        puts("in keyColumn (-k)");
    }
    for (MissHint hint = 0; hint < HINT_COUNT; hint++) {
        size_t mended = count_in(json_object_get(lookup, "mended_by"), hint_names[hint]);
        if (mended)
            printf("  better: with %s, %s would hit\n", settings[hint],
                   format_percent(count_in(lookup, "hits") + mended, keys, 0).text);
    }
}

static void print_count(size_t count, const char *one, const char *many) {
    if (count)
        printf(", %zu %s", count, count == 1 ? one : many);
}

static size_t count_without_row(const json_t *lookup) {
    return count_in(lookup, "misses") + count_in(lookup, "unreadable_keys");
}

static void print_lookup(const json_t *lookup) {
    const json_t *trial = json_object_get(lookup, "trial");
    size_t hits = count_in(lookup, "hits"), keys = hits + count_without_row(lookup);
    print_member(lookup, "name");
    if (keys)
        printf(": hit rate %s (%zu of %zu)", format_percent(hits, keys, 0).text, hits, keys);
    else
        fputs(": no keys", stdout);
    print_count(count_in(lookup, "inexact_hits"), "inexact hit", "inexact hits");
    print_count(count_in(lookup, "unreadable_keys"), "unreadable key", "unreadable keys");
    print_count(count_in(lookup, "removed_records"), "record removed", "records removed");
    putchar('\n');
    print_edits(json_object_get(trial, "edits"), "");
    print_edits(json_object_get(trial, "removals"), ", removed");
    print_misses(lookup, trial);
    print_advice(lookup, trial, keys);
}

static bool check_not_stopped(const json_t *lookup) {
    const json_t *trial = json_object_get(lookup, "trial");
    const char *policy = json_string_value(json_object_get(trial, "stopped_by"));
    if (!policy)
        return true;
    const char *cause = strcmp(policy, "onHit") == 0 ? "hit" : "miss";
    return FAIL_COMMAND("a real run would stop at the first %s of '%s', since %s is fail",
                        strcmp(policy, "onNoKey") == 0 ? "record with no target" : cause,
                        json_string_value(json_object_get(lookup, "name")), policy);
}

bool trial_report_print(const Summary *summary) {
    const json_t *lookups = json_object_get(summary->statistics, "stages");
    for (size_t i = 0; i < json_array_size(lookups); i++)
        print_lookup(json_array_get(lookups, i));
    size_t documents = summary->totals->documents;
    printf("dry run of %zu document%s", documents, documents == 1 ? "" : "s");
    print_count(summary->totals->failed, "failed", "failed");
    puts(": nothing was written");
    fflush(stdout);
    bool ok = true;
    for (size_t i = 0; i < json_array_size(lookups); i++)
        ok &= check_not_stopped(json_array_get(lookups, i));
    return ok;
}
