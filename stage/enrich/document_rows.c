#include "enrich/document_rows.h"

#include "source/xml.h"

void document_rows_init(DocumentRows *rows, Enricher *enricher, QueryState *query_state) {
    *rows = (DocumentRows){.query_state = query_state, .enricher = enricher};
}

static bool send_rows(void *context, const SourceRead *read) {
    DocumentRows *rows = context;
    Window *window = &rows->enricher->reader->window;
    return xml_rows_send_header(read, (Place){.file = window->document->name}) &&
           xml_rows_send_all(read, rows->query_state, window);
}

typedef struct {
    const Writer *writer;
    bool is_first; /* this is the first document whose rows have caused a warning */
} RowWarnings;

/* Passes on the warnings of one document only, since later documents are likely to repeat them. */
static void warn_for_one_document(void *context, const Error *warning) {
    RowWarnings *row_warnings = context;
    const Warnings *warnings = row_warnings->writer->warnings;
    if (!warnings->callback)
        return;
    row_warnings->is_first |=
        lookup_may_warn(row_warnings->writer->bound->lookup, ONCE_DOCUMENT_ROWS);
    if (row_warnings->is_first)
        warnings->callback(warnings->context, warning);
}

bool document_rows_load(DocumentRows *rows) {
    Enricher *enricher = rows->enricher;
    const Document *document = enricher->reader->window.document;
    const Lookup *lookup = enricher->writer.bound->lookup;
    RowWarnings row_warnings = {&enricher->writer, false};
    Warnings warnings = {warn_for_one_document, &row_warnings};
    LoadOptions load_options = {
        .limits = document->limits, .warnings = &warnings, .read = send_rows, .context = rows};
    if (!loaded_source_add(&rows->source, lookup->spec))
        return FAIL_MEMORY(document->error);
    if (!loaded_source_load(&rows->source, &load_options, document->error)) {
        if (document->error->code == XMLENRICH_ERROR_TABLE)
            document->error->code = XMLENRICH_ERROR_DOCUMENT;
        return false;
    }
    enricher_use_table(enricher, rows->source.tables.items, &rows->hints);
    return !lookup->misses || miss_hints_build(&rows->hints, enricher->table) ||
           FAIL_MEMORY(document->error);
}

void document_rows_clear(DocumentRows *rows) {
    loaded_source_free(&rows->source);
    miss_hints_free(&rows->hints);
}
