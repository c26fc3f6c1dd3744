/* One reading of a document, for some joins that do not depend on each other: a filter from UTF-8
 * to UTF-8. Passes are chained. */
#pragma once

#include "pipeline/enricher.h"
#include "xml/reader.h"

/* What all the passes of a run share. */
typedef struct {
    const Document *document;
    const Codec *codec;
    const Warnings *warnings;
} PassContext;

typedef struct {
    Reader reader;
    Splicer splicer;
    Enricher *enrichers;
    EditList *edits; /* one list for each */
    size_t count;
} Pass;

/* `pass` starts zeroed and must not move. Free it even if this fails. */
bool pass_init(Pass *pass, const PassContext *context, const Join *joins, size_t count,
               Sink output);
void pass_free(Pass *pass);

/* Before each document. */
bool pass_reset(Pass *pass);

/* Where the document goes in. Then pass_finish writes the rest. */
Sink pass_input(Pass *pass);
bool pass_finish(Pass *pass);
