/* A lexer for SQL, which finds the ? parameters of a query without asking a database. */
#pragma once

#include "base/slice.h"

/* Databases differ on what a quote or a comment is. */
typedef enum { SYNTAX_COMMON, SYNTAX_SQLITE, SYNTAX_POSTGRESQL } SqlSyntax;

typedef enum {
    LEXEME_SPACE,
    LEXEME_COMMENT,
    LEXEME_QUOTED, /* a string or a name, with its quotes */
    LEXEME_WORD,
    LEXEME_SYMBOL /* one byte */
} LexemeKind;

typedef struct {
    LexemeKind kind;
    Slice text;
} Lexeme;

/* Takes the first lexeme off `rest`; false at the end. An unclosed quote or comment takes all. */
bool sql_next(Slice *rest, SqlSyntax syntax, Lexeme *lexeme);

/* The text of the next lexeme that is no space or comment, taken off `rest`; empty at the end. */
Slice sql_next_token(Slice *rest, SqlSyntax syntax);

/* Whether `sql` surely starts with a query that changes no rows. */
bool sql_only_reads(Slice sql, SqlSyntax syntax);

/* Counts the ? marks outside quotes and comments. `sql` may be NULL. */
size_t sql_count_parameters(const char *sql);

/* Whether the ? with this index, from 0, is all of one side of an = or of an IN list. For SQLite,
 * it may also follow IS or be one item of such a list. */
bool sql_parameter_is_equated(Slice sql, SqlSyntax syntax, size_t index);
