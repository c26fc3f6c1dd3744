#include "table/row_warnings.h"

#include "base/text.h"
#include "source/labels.h"

#include <stdio.h>

void suspect_rows_add(SuspectRows *suspects, Slice text, const RowPlace *place) {
    if (suspects->count++)
        return;
    suspects->first = *place;
    text = text_whole_characters(slice_head(text_trim(text), sizeof suspects->text - 1));
    memcpy(suspects->text, text.data, text.size);
}

/* Whether `key` is how a spreadsheet shows a number of 12 digits or more, with some lost. */
static bool is_rounded_number(Slice key) {
    enum { LEAST_EXPONENT = 11 };
    if (text_take_digits(&key).size != 1)
        return false;
    size_t decimals = 0, exponent;
    if (slice_starts(key, SLICE(".")) || slice_starts(key, SLICE(","))) {
        key = slice_from(key, 1);
        decimals = text_take_digits(&key).size;
    }
    return slice_equal_caseless(slice_head(key, 2), SLICE("E+")) &&
           text_to_count(slice_from(key, 2), &exponent) && exponent >= LEAST_EXPONENT &&
           decimals < exponent;
}

void row_warnings_check_key(RowWarnings *found, const KeySpec *spec, Slice key,
                            const RowPlace *place) {
    key = text_trim(key);
    if (is_rounded_number(key))
        suspect_rows_add(&found->rounded, key, place);
    Slice rest = key;
    if (spec->type.value == KEY_TEXT && !spec->table_pattern.text && text_take_digits(&rest).size &&
        slice_is(rest, ".0"))
        suspect_rows_add(&found->floating_point, key, place);
}

static void subtract(SuspectRows *found, const SuspectRows *reported) {
    if (found->count == reported->count && found->first.row == reported->first.row &&
        found->first.place.line == reported->first.place.line)
        found->count = 0;
}

void row_warnings_subtract(RowWarnings *found, const RowWarnings *reported) {
    subtract(&found->keyless, &reported->keyless);
    subtract(&found->rounded, &reported->rounded);
    subtract(&found->floating_point, &reported->floating_point);
    subtract(&found->notes, &reported->notes);
    subtract(&found->trimmed, &reported->trimmed);
    subtract(&found->unordered, &reported->unordered);
}

/* Sends "`before` 'text' `after` (N such in all); `advice`". */
static void warn_of_suspects(const SuspectRows *suspects, const Warnings *warnings,
                             const char *before, const char *after, const char *advice) {
    if (suspects->count == 0)
        return;
    char row[32] = "", count[48] = "";
    if (suspects->first.row)
        snprintf(row, sizeof row, "row %zu: ", suspects->first.row);
    if (suspects->count > 1)
        snprintf(count, sizeof count, " (%zu such in all)", suspects->count);
    send_warning(warnings, suspects->first.place, "%s%s '%s' %s%s; %s", row, before, suspects->text,
                 after, count, advice);
}

void row_warnings_send(const RowWarnings *found, size_t rows, const Warnings *warnings) {
    warn_of_suspects(&found->keyless, warnings, "the row that holds", "has no key, and is left out",
                     "if it belongs to the key above, repeat that key in it");
    warn_of_suspects(&found->rounded, warnings, "the key",
                     "seems to be a long number that a spreadsheet has rounded",
                     "take the column from its origin again, as text");
    /* A few keys such as 7.0 may be versions. If all are so, they were saved as floating point. */
    if (rows > 1 && found->floating_point.count >= rows)
        warn_of_suspects(&found->floating_point, warnings, "the key",
                         "is compared as text, with its '.0'",
                         "to match whole numbers, give keyColumn the type number");
    warn_of_suspects(&found->notes, warnings, "skipped", "as a comment or a note",
                     "it has no valid key or range");
    warn_of_suspects(&found->trimmed, warnings, "the rule", "is read without the spaces around it",
                     "set trim to false if they are part of it, or to true if not");
    warn_of_suspects(&found->unordered, warnings, "the row that holds",
                     "is left out, because where needs a number or a date there",
                     "a further where with != leaves such rows out without a warning");
}

static bool is_renamed(const Table *table, const Column *column) {
    FOR_EACH (rename, table->lookup->renames) {
        size_t cell;
        Error ignored;
        if (label_find(table->header, (Setting){rename->name, rename->place}, &cell, &ignored) &&
            cell == column->cell)
            return true;
    }
    return false;
}

bool warn_of_numbered_columns(const Table *table, const Warnings *warnings) {
    const LookupSpec *lookup = table->lookup;
    const SourceSpec *source = &lookup->source;
    const FileSpec *file = source->files.count ? source->files.items : &source->file;
    /* A compiled table has no lines, and was warned of when it was made. */
    if (!table->header->numbered || file->has_labels.given || table->header->place.line == 0 ||
        lookup->write.form.value == WRITE_TEXT ||
        (lookup->has_templates && !spec_takes_all_columns(lookup)))
        return false;
    FOR_EACH (column, table->columns) {
        if (is_renamed(table, column))
            continue;
        send_warning(warnings, table->header->place,
                     "this line is read as a row, so a column is written as '%s'; set "
                     "hasColumnLabels to true if the line holds labels, or to false if not",
                     column->label);
        return true;
    }
    return false;
}
