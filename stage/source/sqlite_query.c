/* SQLite's driver looks for ?, ; and {escapes} in the SQL, and knows only '' and "" as quotes. */
#include "config/sql.h"
#include "source/databases.h"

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

void sqlite_add_query(Buffer *out, Slice sql) {
    for (Lexeme lexeme; sql_next(&sql, SYNTAX_SQLITE, &lexeme);) {
        if (lexeme.kind == LEXEME_COMMENT)
            buffer_add_byte(out, ' ');
        else if (is_misread_name(lexeme.text))
            add_in_double_quotes(out, lexeme.text);
        else
            buffer_add(out, lexeme.text);
    }
}
