#include "config/sql_text.h"

#include "base/text.h"

static bool is_name_byte(char byte) {
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' ||
           (signed char)byte < 0;
}

/* The size of `text` to the end of the first `closing` at or after `start`; or its whole size. */
static size_t size_through(Slice text, size_t start, Slice closing) {
    const char *found = slice_find(slice_from(text, start), closing);
    return found ? (size_t)(found - text.data) + closing.size : text.size;
}

static size_t nested_comment_size(Slice text) {
    size_t at = 2;
    for (size_t depth = 1; depth && at < text.size;) {
        bool opens = slice_starts(slice_from(text, at), SLICE("/*"));
        bool closes = slice_starts(slice_from(text, at), SLICE("*/"));
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    }
    return at;
}

static size_t comment_size(Slice text, SqlSyntax syntax) {
    if (slice_starts(text, SLICE("--")))
        return size_through(text, 2, SLICE("\n"));
    if (!slice_starts(text, SLICE("/*")))
        return 0;
    if (syntax == SYNTAX_POSTGRESQL)
        return nested_comment_size(text);
    return size_through(text, 2, SLICE("*/"));
}

/* `at` is just past the opening quote. A quote is doubled to stand for itself. */
static size_t string_size(Slice text, size_t at, bool backslashes) {
    char quote = text.data[at - 1];
    for (; at < text.size; at++) {
        bool doubled = text.data[at] == quote && at + 1 < text.size && text.data[at + 1] == quote;
        if (doubled || (backslashes && text.data[at] == '\\'))
            at++;
        else if (text.data[at] == quote)
            return at + 1;
    }
    return text.size;
}

static size_t dollar_string_size(Slice text, SqlSyntax syntax) {
    size_t end = 1;
    while (syntax == SYNTAX_POSTGRESQL && end < text.size && is_name_byte(text.data[end]))
        end++;
    if (end == text.size || text.data[end] != '$')
        return 0;
    return size_through(text, end + 1, slice_head(text, end + 1));
}

static size_t quoted_size(Slice text, SqlSyntax syntax) {
    char first = text.data[0];
    if (first == '\'' || first == '"' || (first == '`' && syntax != SYNTAX_POSTGRESQL))
        return string_size(text, 1, false);
    if (syntax == SYNTAX_SQLITE)
        return first == '[' ? size_through(text, 1, SLICE("]")) : 0;
    if (syntax == SYNTAX_POSTGRESQL && slice_equal_caseless(slice_head(text, 2), SLICE("E'")))
        return string_size(text, 2, true);
    return first == '$' ? dollar_string_size(text, syntax) : 0;
}

static Lexeme first_lexeme(Slice text, SqlSyntax syntax) {
    size_t size = comment_size(text, syntax);
    if (size)
        return (Lexeme){LEXEME_COMMENT, slice_head(text, size)};
    size = quoted_size(text, syntax);
    if (size)
        return (Lexeme){LEXEME_QUOTED, slice_head(text, size)};
    while (size < text.size && (is_name_byte(text.data[size]) || (size && text.data[size] == '$')))
        size++;
    if (size)
        return (Lexeme){LEXEME_WORD, slice_head(text, size)};
    return (Lexeme){is_xml_space(*text.data) ? LEXEME_SPACE : LEXEME_SYMBOL, slice_head(text, 1)};
}

bool sql_next(Slice *rest, SqlSyntax syntax, Lexeme *lexeme) {
    if (rest->size == 0)
        return false;
    *lexeme = first_lexeme(*rest, syntax);
    *rest = slice_from(*rest, lexeme->text.size);
    return true;
}

Slice sql_next_token(Slice *rest, SqlSyntax syntax) {
    for (Lexeme lexeme; sql_next(rest, syntax, &lexeme);)
        if (lexeme.kind != LEXEME_SPACE && lexeme.kind != LEXEME_COMMENT)
            return lexeme.text;
    return *rest;
}

size_t sql_count_parameters(const char *sql) {
    Slice rest = slice_of(sql ? sql : "");
    size_t count = 0;
    while (rest.size)
        count += slice_is(sql_next_token(&rest, SYNTAX_COMMON), "?");
    return count;
}

static bool is_one_of(Slice token, const char *symbols) {
    return token.size == 1 && strchr(symbols, *token.data);
}

bool sql_parameter_is_equated(Slice sql, SqlSyntax syntax, size_t index) {
    static const char operators[] = "+-*/%|&:<>!";
    Slice earlier = SLICE(""), before = SLICE("");
    uint64_t lists = 0; /* a bit for each open parenthesis, set if it follows IN */
    while (sql.size) {
        Slice token = sql_next_token(&sql, syntax);
        if (slice_is(token, "("))
            lists = lists << 1 | slice_equal_caseless(before, SLICE("IN"));
        else if (slice_is(token, ")"))
            lists >>= 1;
        if (slice_is(token, "?") && index-- == 0)
            break;
        earlier = before;
        before = token;
    }
    Slice after = sql_next_token(&sql, syntax);
    if (slice_is(before, "="))
        return !is_one_of(earlier, "<>!") && !is_one_of(after, operators);
    if (syntax == SYNTAX_SQLITE && slice_equal_caseless(before, SLICE("IS")))
        return !is_one_of(after, operators);
    if (syntax == SYNTAX_SQLITE && (lists & 1) && is_one_of(before, "(,"))
        return is_one_of(after, ",)");
    if (slice_equal_caseless(earlier, SLICE("IN")) && slice_is(before, "("))
        return slice_is(after, ")");
    return slice_is(after, "=") && !is_one_of(before, operators);
}

bool sql_only_reads(Slice sql, SqlSyntax syntax) {
    if (!slice_is_among(sql_next_token(&sql, syntax), "SELECT WITH VALUES ( "))
        return false;
    for (Slice token; (token = sql_next_token(&sql, syntax)).size;)
        if (slice_is_among(token, "INSERT UPDATE DELETE MERGE INTO "))
            return false;
    return true;
}
