#include "enrich/values.h"

#include "base/text.h"
#include "config/template.h"

#include <stdio.h>

static Slice value_of_template(ValueRows *value_rows, const Template *template) {
    const BoundLookup *bound = value_rows->bound;
    Buffer *filled = &value_rows->filled;
    buffer_clear(filled);
    if (!template_fill(template, value_rows->stored.items, bound->label_values, filled))
        filled->size = 0;
    Slice text = buffer_slice(filled);
    text = bound->lookup->spec->trim.value ? text_trim(text) : text;
    text.data = filled->failed ? NULL : arena_copy(&value_rows->made, text);
    value_rows->failed |= !text.data;
    return text.data ? text : SLICE("");
}

/* The output's value in the row that `stored` holds. */
static Slice value_of(ValueRows *value_rows, const OutputColumn *output) {
    FOR_EACH (source, output->sources) {
        Slice value = (*source)->column ? value_rows->stored.items[(*source)->column->value]
                                        : value_of_template(value_rows, (*source)->template);
        if (value.size)
            return value;
    }
    return SLICE("");
}

/* `row` is NULL for the defaults. */
static void add_row(ValueRows *value_rows, const Row *row) {
    const BoundLookup *bound = value_rows->bound;
    if (!VECTOR_RESERVE(value_rows->values, bound->outputs.count) ||
        !VECTOR_RESERVE(value_rows->stored, bound->table->width)) {
        value_rows->failed = true;
        return;
    }
    if (row)
        row_values(row, value_rows->stored.items, bound->table->width);
    FOR_EACH (output, bound->outputs)
        value_rows->values.items[value_rows->values.count++] =
            row ? value_of(value_rows, output) : output->fallback;
}

static void set_distance(ValueRows *value_rows, size_t distance) {
    char digits[24];
    Slice text = {digits, (size_t)snprintf(digits, sizeof digits, "%zu", distance)};
    text.data = value_rows->failed ? NULL : arena_copy(&value_rows->made, text);
    value_rows->failed = !text.data;
    if (text.data)
        VECTOR_LAST(value_rows->values) = text;
}

void value_rows_add_slowly(ValueRows *value_rows, const LookupResult *result) {
    OnMultiple policy = value_rows->bound->lookup->spec->on_multiple.value;
    Rows rows = result->rows;
    if (value_rows->values.count == 0)
        arena_empty(&value_rows->made);
    if (!lookup_result_is_hit(result) && value_rows->bound->has_fallback)
        add_row(value_rows, NULL);
    if (rows.first && policy != MULTIPLE_ALL)
        add_row(value_rows, policy == MULTIPLE_FIRST ? rows.first : rows.last);
    for (const Row *row = rows.first; row && policy == MULTIPLE_ALL; row = rows_next(rows, row))
        add_row(value_rows, row);
    FOR_EACH (match, result->matches) {
        add_row(value_rows, match->row);
        if (value_rows->bound->lookup->spec->fuzzy.distance_field.text)
            set_distance(value_rows, match->distance);
    }
}

void value_rows_locate(ValueRows *value_rows, TextRange range) {
    while (!value_rows->failed &&
           value_rows->ranges.count * value_rows->bound->outputs.count < value_rows->values.count)
        value_rows->failed = !VECTOR_ADD(value_rows->ranges, range);
}

/* Appends one output's values, and returns a slice of their size whose data is still to be set. */
static Slice join_output(ValueRows *value_rows, const TargetValues *rows, size_t output) {
    Buffer *joined = &value_rows->joined;
    size_t start = joined->size;
    bool any_value = false, any_filled = false;
    for (size_t i = output; i < rows->count; i += value_rows->bound->outputs.count) {
        if (i > output)
            buffer_add(joined, bound_lookup_value_separator(value_rows->bound));
        buffer_add(joined, rows->values[i]);
        any_value |= !is_no_value(rows->values[i]);
        any_filled |= rows->values[i].size > 0;
    }
    if (!any_filled)
        joined->size = start;
    return any_value ? (Slice){"", joined->size - start} : NO_VALUE;
}

void value_rows_join(ValueRows *value_rows, TargetValues *rows) {
    size_t width = value_rows->bound->outputs.count;
    Slice *values = rows->values;
    buffer_clear(&value_rows->joined);
    for (size_t output = 0; output < width; output++)
        values[output] = join_output(value_rows, rows, output);
    for (size_t output = 0, start = 0; output < width; start += values[output++].size)
        if (values[output].size)
            values[output] = buffer_part(&value_rows->joined, start, values[output].size);
    rows->count = width;
    value_rows->failed |= value_rows->joined.failed;
}

void value_rows_free(ValueRows *value_rows) {
    free(value_rows->values.items);
    free(value_rows->ranges.items);
    free(value_rows->stored.items);
    buffer_free(&value_rows->joined);
    buffer_free(&value_rows->filled);
    arena_free(&value_rows->made);
}
