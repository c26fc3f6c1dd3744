/* Splits the code of a CloverETL component, in CTL or Java, into tokens and statements. */
#pragma once

#include "import/context.h"

/* A run of tokens. A string keeps its quotes, and a field such as $in.0.name is one token. */
typedef struct {
    const Slice *items;
    size_t count;
} CodeTokens;

typedef struct Statement Statement;
typedef VECTOR(const Statement *) Statements;

struct Statement {
    CodeTokens tokens; /* up to the ; or, of a block or an `if`, up to the body */
    bool has_body;
    Statements body, otherwise;
};

typedef struct {
    CodeTokens tokens;
    Statements statements;
    bool is_java;
    bool is_whole; /* every string, comment and bracket is closed */
} Code;

Code code_parse(ImportContext *import, const char *text);

/* Whether `tokens` are the space-separated words of `pattern`. The word @ takes any one token, and
 * @@ any balanced run up to the next word. `taken` gets what each took, and may be NULL. */
bool code_match(CodeTokens tokens, const char *pattern, CodeTokens *taken);

/* The index of the first of the space-separated `words` outside brackets, or else the count. */
size_t code_find(CodeTokens tokens, const char *words);

/* The index just past the bracket that closes the one at `open`. */
size_t code_group_end(CodeTokens tokens, size_t open);

/* Returns the tokens before the first of `words`, and takes them and it off `*tokens`. */
CodeTokens code_take(CodeTokens *tokens, const char *words);

CodeTokens code_part(CodeTokens tokens, size_t start, size_t end);
CodeTokens code_without_brackets(CodeTokens tokens);
bool code_is(CodeTokens tokens, size_t index, const char *words);

/* The tokens as they were written, on one line and shortened, for a message. */
const char *code_shown(ImportContext *import, CodeTokens tokens);
