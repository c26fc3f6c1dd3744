/* Rewrites a query for SQLite's driver, which looks for ?, ; and {escapes} in the SQL but knows
 * only '' and "" as quotes. */
#include "base/text.h"
#include "config/sql_text.h"
#include "source/sql/databases.h"

static bool is_misread_name(Slice text) {
    bool closed = text.size > 1 && ((*text.data == '[' && slice_end(text)[-1] == ']') ||
                                    (*text.data == '`' && slice_end(text)[-1] == '`'));
    for (size_t i = 0; closed && i < text.size; i++)
        if (strchr("'\"?;{", text.data[i]))
            return true;
    return false;
}

static void add_in_double_quotes(Buffer *out, Slice name) {
    buffer_add_byte(out, '"');
    for (size_t i = 1; i + 1 < name.size; i++) {
        if (name.data[i] == '"')
            buffer_add_byte(out, '"');
        buffer_add_byte(out, name.data[i]);
        if (*name.data == '`' && name.data[i] == '`')
            i++;
    }
    buffer_add_byte(out, '"');
}

/* If `rest`, which follows an =, starts with a ? that is its whole right side, takes that off. */
static bool take_lone_parameter(Slice *rest) {
    Slice ahead = *rest, token = sql_next_token(&ahead, SYNTAX_SQLITE);
    if (slice_is(token, "="))
        token = sql_next_token(&ahead, SYNTAX_SQLITE);
    if (!slice_is(token, "?"))
        return false;
    Slice beyond = ahead, after = sql_next_token(&beyond, SYNTAX_SQLITE);
    if (after.size && (is_digit(*after.data) || strchr("+-*/%|&<>!", *after.data) ||
                       slice_equal_caseless(after, SLICE("COLLATE"))))
        return false;
    *rest = ahead;
    return true;
}

/* A column with no declared type may hold a number as text, which equals no number. Unlike a CAST,
 * this test for both can use the column's index. */
static const char equals_number_or_text[] =
    " IN (SELECT CASE WHEN column1 THEN n ELSE n || '' END FROM (SELECT ? n), (VALUES (1), (0))) ";

void sqlite_add_query(Buffer *out, Slice sql, uint64_t numbers) {
    Slice before = SLICE("");
    for (Lexeme lexeme; sql_next(&sql, SYNTAX_SQLITE, &lexeme); before = lexeme.text) {
        /* After SET, an = may be an assignment. */
        if (slice_equal_caseless(lexeme.text, SLICE("SET")))
            numbers = 0;
        bool equals = slice_is(lexeme.text, "=") && !(before.size && strchr("<>!=", *before.data));
        bool widened = equals && (numbers & 1) && take_lone_parameter(&sql);
        if (widened || slice_is(lexeme.text, "?"))
            numbers >>= 1;
        if (widened)
            buffer_add_text(out, equals_number_or_text);
        else if (lexeme.kind == LEXEME_COMMENT)
            buffer_add_byte(out, ' ');
        else if (is_misread_name(lexeme.text))
            add_in_double_quotes(out, lexeme.text);
        else
            buffer_add(out, lexeme.text);
    }
}
