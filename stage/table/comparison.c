#include "table/comparison.h"

#include "key/date.h"
#include "key/number.h"
#include "source/csv/cells.h"
#include "source/labels.h"

/* The equality comes first, and each sign before any shorter one that it starts with. */
static const Relation relations[] = {
    {"=", .equal = true},
    {"!=", .below = true, .above = true},
    {"<=", .below = true, .equal = true},
    {">=", .equal = true, .above = true},
    {"<", .below = true},
    {">", .above = true},
};

static const Relation *relation_at(const char *text) {
    for (size_t i = 0; i < COUNT_OF(relations); i++)
        if (strncmp(text, relations[i].sign, strlen(relations[i].sign)) == 0)
            return &relations[i];
    return NULL;
}

/* Sets `*found` to whether `text` names a column. False if memory ran out. */
static bool is_label(const Header *header, Slice text, bool *found) {
    char *label = strndup(text.data, text.size);
    size_t column;
    Error error = {.code = XMLENRICH_ERROR_MEMORY};
    *found = label && label_find(header, (Setting){.text = label}, &column, &error);
    free(label);
    return *found || error.code != XMLENRICH_ERROR_MEMORY;
}

/* Sets `*sign` to the test's first = if a label stands before that, or else to the sign after the
 * longest label, or else to the first sign; NULL if it has none. False if memory ran out. */
static bool find_sign(const char *test, const Header *header, const char **sign) {
    const char *equals = strchr(test, '=');
    *sign = NULL;
    for (const char *at = test + 1; *at; at++) {
        bool follows_label = false;
        if (!relation_at(at))
            continue;
        if (header && !is_label(header, slice_between(test, at), &follows_label))
            return false;
        if (follows_label || !*sign)
            *sign = at;
        if (follows_label && at == equals)
            break;
    }
    return true;
}

bool is_iso_month(Slice text) {
    size_t month;
    return text_take_digits(&text).size == 4 && text.size == 3 && *text.data == '-' &&
           text_to_count(slice_from(text, 1), &month);
}

/* Whether `value` is like 2024-7-1 or 31.12.24: three numbers, of which the second is short. */
static bool is_like_date(Slice value) {
    size_t first = text_take_digits(&value).size;
    if ((first != 4 && (first == 0 || first > 2)) || value.size == 0 || !strchr("-./", *value.data))
        return false;
    Slice mark = slice_head(value, 1);
    value = slice_from(value, 1);
    size_t second = text_take_digits(&value).size;
    if (second == 0 || second > 2 || !slice_starts(value, mark))
        return false;
    value = slice_from(value, 1);
    size_t third = text_take_digits(&value).size;
    /* 2024/06/01 is in order as text, and 1.2.3 is no date. */
    return first == 4 ? third && third <= 2 && (*mark.data == '-' || second + third < 4)
                      : third == 2 || third == 4;
}

/* Whether `value` is like 1,5, $5, 5%, 5 kg or 31.12.2024, whose order as text is not that of their
 * meaning. */
static bool is_in_local_form(Slice value) {
    Slice rest = value;
    size_t first_digits = text_take_digits(&rest).size;
    Slice year = slice_from(value, value.size - smaller(value.size, 4));
    bool ends_with_year = first_digits && first_digits <= 2 && text_take_digits(&year).size == 4;
    if (first_digits && slice_starts(rest, SLICE("."))) {
        rest = slice_from(rest, 1);
        text_take_digits(&rest);
    }
    bool has_unit = first_digits && slice_starts(rest, SLICE(" "));
    return has_unit || is_like_date(value) ||
           (cell_is_numeric(value) && (slice_count(value, ',') || ends_with_year ||
                                       !is_digit(*value.data) || !is_digit(slice_end(value)[-1])));
}

static bool is_quoted(Slice text) {
    return text.size > 1 && (*text.data == '\'' || *text.data == '"') &&
           slice_end(text)[-1] == *text.data;
}

/* Sets the type of a comparison other than an equality, and refuses values that must be slips. */
static bool read_value(Comparison *comparison, Setting test, Error *error) {
    Slice value = comparison->value = text_trim(comparison->value);
    bool is_ordered = comparison_is_ordered(comparison);
    if (value.size ? strchr(is_ordered ? "=<>" : "=", *value.data) != NULL : is_ordered)
        return FAIL_CONFIG(error, test.place,
                           "where needs a value after one of =, !=, <, <=, > and >=, not '%s'",
                           test.text);
    if (is_quoted(value))
        return FAIL_CONFIG(
            error, test.place,
            "where would take the quotes in %.*s as part of the value; leave them out",
            SHOWN(value));
    Buffer number = {0};
    Date date;
    if (number_add_key(&number, value))
        comparison->type = KEY_NUMBER;
    else if (is_ordered && (is_iso_month(value) || date_parse(value, &date)))
        comparison->type = KEY_DATE;
    buffer_free(&number);
    if (is_ordered && comparison->type == KEY_TEXT && is_in_local_form(value))
        return FAIL_CONFIG(error, test.place,
                           "where would compare '%.*s' as text; write a number as 1250.5, and a "
                           "date as 2024-12-31",
                           SHOWN(value));
    return true;
}

bool comparison_read(Comparison *comparison, const Condition *condition, const Header *header,
                     Arena *strings, Error *error) {
    Setting test = condition->test;
    if (!test.text) {
        *comparison =
            (Comparison){condition->column, relations, slice_of(condition->equals.text), KEY_TEXT};
        return true;
    }
    const char *sign;
    if (!find_sign(test.text, header, &sign))
        return FAIL_MEMORY(error);
    if (!sign)
        return FAIL_CONFIG(error, test.place,
                           "where takes a column, one of =, !=, <, <=, > and >=, and a value, not "
                           "'%s'",
                           test.text);
    const Relation *relation = relation_at(sign);
    Setting column = {arena_copy(strings, text_trim(slice_between(test.text, sign))), test.place};
    *comparison = (Comparison){column, relation, slice_of(sign + strlen(relation->sign)), KEY_TEXT};
    if (!column.text)
        return FAIL_MEMORY(error);
    return comparison_is_equality(comparison) || read_value(comparison, test, error);
}
