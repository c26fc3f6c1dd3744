/* DataStage's generated script, in the Orchestrate shell's language: its stages and their links. */
#pragma once

#include "import/context.h"

/* A token's kind is one of these, or the character itself for ; , = and : or the bracket that
 * opens a group. */
enum { TOKEN_WORD = 'w', TOKEN_QUOTED = '\'' };

typedef struct {
    char kind;
    const char *text; /* without its quotes or brackets */
} Token;

typedef VECTOR(Token) Tokens;

/* Fails at a quote or a bracket that is left open. */
Tokens osh_tokens(ImportContext *import, const char *text, Place place);

/* Returns the tokens before the first `separator`, and takes them and it off `*tokens`. */
Tokens osh_take(Tokens *tokens, char separator);

/* The text of the token at `index` if it is of this kind; or NULL. */
const char *osh_at(Tokens tokens, size_t index, char kind);

typedef struct {
    const char *name;    /* as in Stage:link.v */
    const char *adapter; /* what stands in its brackets */
    Place place;
} Link;

typedef VECTOR(Link) Links;

typedef struct {
    const char *name, *operation;
    const char *options; /* as they are written */
    Links inputs, outputs;
    Place place;
} OshStage;

typedef VECTOR(OshStage) OshStages;

/* `place` is that of the text's first line. */
OshStages osh_parse(ImportContext *import, const char *text, Place place);
