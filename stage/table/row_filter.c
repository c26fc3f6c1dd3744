#include "table/row_filter.h"

#include "key/date.h"
#include "key/number.h"
#include "source/csv/cells.h"
#include "source/labels.h"

typedef enum {
    CELL_PASSES,
    CELL_FAILS,
    CELL_IS_WORD,   /* such as n/a, where a number or a date is wanted */
    CELL_IS_UNCLEAR /* such as 1,5 or 12 kg, which may stand for one */
} CellVerdict;

/* Appends the key of the instant at which a date or a month begins. Returns how many of the key's
 * bytes `text` settles, which is SIZE_MAX if it has a time; or 0 if it is no date. */
static size_t add_date_key(Buffer *out, Slice text) {
    Date date;
    if (is_iso_month(text)) {
        buffer_add(out, text);
        buffer_add_text(out, "-01T00:00:00");
        return text.size;
    }
    if (!date_parse(text, &date))
        return 0;
    date.offset = date.precision == DATE_INSTANT ? date.offset : 0;
    date_add_key(out, &date);
    return date.precision == DATE_INSTANT ? SIZE_MAX : strlen("2024-12-31");
}

bool row_filter_open(RowFilter *filter, const LookupSpec *lookup, const Header *header,
                     Error *error) {
    filter->trims = lookup->trim.value;
    FOR_EACH (condition, lookup->conditions) {
        if (!VECTOR_ADD(filter->tests, (RowTest){0}))
            return FAIL_MEMORY(error);
        RowTest *test = &VECTOR_LAST(filter->tests);
        if (!comparison_read(&test->comparison, condition, header, &filter->strings, error) ||
            !label_find(header, test->comparison.column, &test->cell, error))
            return false;
        Slice value = test->comparison.value;
        if (test->comparison.type == KEY_NUMBER)
            number_add_key(&test->wanted, value);
        else if (test->comparison.type == KEY_DATE)
            test->date_size = add_date_key(&test->wanted, value);
        else
            text_add_normalised(&test->wanted, filter->trims ? text_trim(value) : value, FORM_NFC);
        if (test->wanted.failed)
            return FAIL_MEMORY(error);
    }
    return true;
}

void row_filter_close(RowFilter *filter) {
    FOR_EACH (test, filter->tests)
        buffer_free(&test->wanted);
    free(filter->tests.items);
    arena_free(&filter->strings);
    buffer_free(&filter->found);
    buffer_free(&filter->respelt);
}

static CellVerdict verdict_of(const RowTest *test, int order) {
    const Relation *relation = test->comparison.relation;
    if (order == 0)
        return relation->equal ? CELL_PASSES : CELL_FAILS;
    return (order < 0 ? relation->below : relation->above) ? CELL_PASSES : CELL_FAILS;
}

/* Whether the cell is the wanted number if `decimal` is its decimal mark and `grouping` groups. */
static bool is_wanted_with_marks(RowFilter *filter, const RowTest *test, Slice cell, char decimal,
                                 char grouping) {
    filter->respelt.size = filter->found.size = 0;
    for (size_t i = 0; i < cell.size; i++)
        if (cell.data[i] != grouping)
            buffer_add_byte(&filter->respelt, (char)(cell.data[i] == decimal ? '.' : cell.data[i]));
    return number_add_key(&filter->found, buffer_slice(&filter->respelt)) &&
           slice_equal(buffer_slice(&filter->found), buffer_slice(&test->wanted));
}

static CellVerdict judge_number(RowFilter *filter, const RowTest *test, Slice cell) {
    if (number_add_key(&filter->found, cell))
        return verdict_of(
            test, number_compare(buffer_slice(&filter->found), buffer_slice(&test->wanted)));
    if (comparison_is_ordered(&test->comparison))
        return cell_has_digit(cell) ? CELL_IS_UNCLEAR : CELL_IS_WORD;
    bool may_equal =
        slice_count(cell, ',') && (is_wanted_with_marks(filter, test, cell, ',', '.') ||
                                   is_wanted_with_marks(filter, test, cell, '.', ','));
    return may_equal ? CELL_IS_UNCLEAR : CELL_PASSES;
}

/* A value with no time stands for its whole day or month. */
static CellVerdict judge_date(RowFilter *filter, const RowTest *test, Slice cell) {
    if (!add_date_key(&filter->found, cell))
        return cell_has_digit(cell) ? CELL_IS_UNCLEAR : CELL_IS_WORD;
    return verdict_of(test,
                      slice_compare(slice_head(buffer_slice(&filter->found), test->date_size),
                                    slice_head(buffer_slice(&test->wanted), test->date_size)));
}

static CellVerdict judge_cell(RowFilter *filter, const RowTest *test, Slice cell) {
    const Comparison *comparison = &test->comparison;
    filter->found.size = 0;
    if (comparison_is_ordered(comparison) && !cell_is_filled(cell))
        return CELL_FAILS;
    if (comparison->type == KEY_NUMBER)
        return judge_number(filter, test, text_trim_invisible(cell));
    if (comparison->type == KEY_DATE)
        return judge_date(filter, test, text_trim_invisible(cell));
    text_add_normalised(&filter->found, filter->trims ? text_trim(cell) : cell, FORM_NFC);
    return verdict_of(test,
                      slice_compare(buffer_slice(&filter->found), buffer_slice(&test->wanted)));
}

static bool fail_unclear(const RowTest *test, Slice cell, Error *error) {
    const Comparison *comparison = &test->comparison;
    return FAIL_TABLE(error, NOWHERE,
                      "where cannot tell whether '%.*s' in the column '%s' is %s %.*s, because it "
                      "is not a %s; correct it, or leave the row out with a further where",
                      SHOWN(text_trim(cell)), comparison->column.text, comparison->relation->sign,
                      SHOWN(comparison->value),
                      comparison->type == KEY_NUMBER ? "number such as 1250.5"
                                                     : "date such as 2024-12-31");
}

bool row_filter_test(RowFilter *filter, const Slice *cells, const RowPlace *place, bool *passes,
                     RowWarnings *warnings, Error *error) {
    const RowTest *word = NULL, *unclear = NULL;
    *passes = false;
    FOR_EACH (test, filter->tests) {
        CellVerdict verdict = judge_cell(filter, test, cells[test->cell]);
        if (filter->found.failed || filter->respelt.failed) {
            filter->found.failed = filter->respelt.failed = false;
            return FAIL_MEMORY(error);
        }
        if (verdict == CELL_FAILS)
            return true;
        word = verdict == CELL_IS_WORD ? test : word;
        unclear = verdict == CELL_IS_UNCLEAR ? test : unclear;
    }
    if (word)
        suspect_rows_add(&warnings->unordered, cells[word->cell], place);
    *passes = !word;
    return word || !unclear || fail_unclear(unclear, cells[unclear->cell], error);
}
