/* The public calls that enrich a whole document at once: as bytes, or as the caller's libxml2
 * tree. */
#include "api/dom/replay_edits.h"
#include "api/run.h"

static bool append_output(void *context, const char *bytes, size_t size) {
    Buffer *output = context;
    buffer_add(output, (Slice){bytes, size});
    return !output->failed;
}

char *xmlenrich_enrich(xmlenrich_stage *stage, const char *bytes, size_t size, size_t *result_size,
                       xmlenrich_error *error) {
    Error failure;
    Buffer output = {0};
    Run *run = run_borrow(stage, &failure);
    bool ok = false;
    if (run) {
        run->output = (WriteCallback){append_output, &output};
        buffer_room(&output, size + size / 4);
        xmlenrich_feed(run, bytes, size, NULL);
        ok = xmlenrich_finish(run, &failure);
        buffer_add_byte(&output, '\0');
        ok = output.failed ? FAIL_MEMORY(&failure) : ok;
    }
    run_return(run);
    if (result_size)
        *result_size = ok ? output.size - 1 : 0;
    if (ok)
        return output.data;
    buffer_free(&output);
    error_export(error, &failure);
    return NULL;
}

static bool discard(void *context, const char *bytes, size_t size) {
    (void)context, (void)bytes, (void)size;
    return true;
}

/* Enriches `text`, which is UTF-8, only to fill `journals` with the edits of each pass. */
static bool record_edits(Run *run, Slice text, EditList *journals, Error *error) {
    run->output = (WriteCallback){discard, NULL};
    xmlenrich_begin(run, NULL);
    run_force_encoding(run, NULL);
    run->format_choice.wanted = FORMAT_XML;
    for (size_t i = 0; i < run->chain.count; i++)
        run->chain.passes[i].splicer.journal = &journals[i];
    xmlenrich_feed(run, text.data, text.size, NULL);
    bool ok = xmlenrich_finish(run, error);
    for (size_t i = 0; i < run->chain.count; i++) {
        run->chain.passes[i].splicer.journal = NULL;
        if (ok && journals[i].text.failed)
            ok = FAIL_MEMORY(error);
    }
    return ok;
}

bool xmlenrich_enrich_tree(xmlenrich_stage *stage, xmlDoc *document, xmlenrich_error *error) {
    Error failure;
    DomEditor editor = {0};
    EditList *journals = calloc(stage->count + 1, sizeof *journals);
    if (!journals) {
        FAIL_MEMORY(&failure);
        return error_export(error, &failure);
    }
    Run *run = run_borrow(stage, &failure);
    bool ok = run && dom_editor_init(&editor, document, &failure) &&
              record_edits(run, buffer_slice(&editor.text), journals, &failure);
    for (size_t i = 0; i <= stage->count; i++) {
        ok = ok && dom_editor_apply(&editor, &journals[i], &failure);
        edits_free(&journals[i]);
    }
    run_return(run);
    free(journals);
    dom_editor_free(&editor);
    return ok || error_export(error, &failure);
}
