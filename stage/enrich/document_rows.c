#include "enrich/document_rows.h"

#include "source/xml.h"

static bool send_rows(void *context, const SourceRead *load) {
    DocumentRows *own = context;
    Window *window = &own->enricher->reader->window;
    return xml_rows_send_header(load, (Place){.file = window->document->name}) &&
           xml_rows_send_all(load, own->state, window);
}

typedef struct {
    const Writer *writer;
    bool is_first; /* this is the first document whose rows have caused a warning */
} RowWarnings;

/* What is wrong with one document's rows is likely wrong with the next million's too. */
static void warn_for_one_document(void *context, const Error *warning) {
    RowWarnings *own = context;
    const Warnings *warnings = own->writer->warnings;
    if (!warnings->callback)
        return;
    own->is_first |= lookup_may_warn(own->writer->bound->lookup, ONCE_DOCUMENT_ROWS);
    if (own->is_first)
        warnings->callback(warnings->context, warning);
}

bool document_rows_load(DocumentRows *own, Enricher *enricher) {
    const Document *document = enricher->reader->window.document;
    const Lookup *lookup = enricher->writer.bound->lookup;
    RowWarnings row_warnings = {&enricher->writer, false};
    Warnings warnings = {warn_for_one_document, &row_warnings};
    LoadOptions load_options = {document->limits, &warnings, .read = send_rows, .context = own};
    own->enricher = enricher;
    if (!loaded_source_add(&own->source, lookup->spec))
        return FAIL_MEMORY(document->error);
    if (!loaded_source_load(&own->source, &load_options, document->error)) {
        if (document->error->code == XMLENRICH_ERROR_TABLE)
            document->error->code = XMLENRICH_ERROR_DOCUMENT;
        return false;
    }
    enricher_use_table(enricher, own->source.tables.items, &own->hints);
    return !lookup->misses || miss_hints_build(&own->hints, enricher->table) ||
           FAIL_MEMORY(document->error);
}

void document_rows_clear(DocumentRows *own) {
    loaded_source_free(&own->source);
    miss_hints_free(&own->hints);
}
