#include "enrich/document_rows.h"

#include "source/xml.h"

static bool send_rows(void *context, const Load *load) {
    OwnRows *own = context;
    Window *window = &own->enricher->reader->window;
    return xml_rows_send_header(load, (Place){.file = window->document->name}) &&
           xml_rows_send_all(load, own->search, window);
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
    own->is_first |= lookup_may_warn(own->writer->join->lookup, ONCE_OWN_ROWS);
    if (own->is_first)
        warnings->callback(warnings->context, warning);
}

bool own_rows_load(OwnRows *own, Enricher *enricher) {
    const Document *document = enricher->reader->window.document;
    const Lookup *lookup = enricher->writer.join->lookup;
    RowWarnings row_warnings = {&enricher->writer, false};
    Warnings warnings = {warn_for_one_document, &row_warnings};
    Loading loading = {document->limits, &warnings, .read = send_rows, .context = own};
    own->enricher = enricher;
    if (!store_add(&own->store, lookup->spec))
        return FAIL_MEMORY(document->error);
    if (!store_load(&own->store, &loading, document->error)) {
        if (document->error->code == XMLENRICH_ERROR_TABLE)
            document->error->code = XMLENRICH_ERROR_DOCUMENT;
        return false;
    }
    enricher_use_table(enricher, own->store.tables.items, &own->mender);
    return !lookup->misses || mender_build(&own->mender, enricher->table) ||
           FAIL_MEMORY(document->error);
}

void own_rows_clear(OwnRows *own) {
    store_free(&own->store);
    mender_free(&own->mender);
}
