/* A whole document in one call: bytes, or the host's tree. */
#include "api/dom/replay_edits.h"
#include "api/run.h"

static bool gather(void *context, const char *bytes, size_t size) {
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
        run->output = (Callback){gather, &output};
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

/* Leaves each pass's edits in a journal, of which there is one for each lookup. */
static bool record_edits(Run *run, Slice text, EditList *journals, Error *error) {
    run->output = (Callback){discard, NULL};
    run->transcoder.forced = NULL;
    xmlenrich_begin(run, NULL);
    for (size_t i = 0; i < run->count; i++)
        run->passes[i].splicer.journal = &journals[i];
    xmlenrich_feed(run, text.data, text.size, NULL);
    bool ok = xmlenrich_finish(run, error);
    for (size_t i = 0; i < run->count; i++) {
        run->passes[i].splicer.journal = NULL;
        ok = ok && (!journals[i].text.failed || FAIL_MEMORY(error));
    }
    run->transcoder.forced = run->stage->input_encoding;
    return ok;
}

bool xmlenrich_enrich_tree(xmlenrich_stage *stage, xmlDoc *document, xmlenrich_error *error) {
    Error failure;
    DomEditor editor = {.document = document};
    EditList *journals = calloc(stage->count + 1, sizeof *journals);
    Run *run = journals || FAIL_MEMORY(&failure) ? run_borrow(stage, &failure) : NULL;
    bool ok = run && dom_editor_write_out(&editor, &failure) &&
              record_edits(run, buffer_slice(&editor.text), journals, &failure);
    for (size_t i = 0; journals && i <= stage->count; i++) {
        ok = ok && dom_editor_apply(&editor, &journals[i], &failure);
        edits_free(&journals[i]);
    }
    run_return(run);
    free(journals);
    buffer_free(&editor.text);
    return ok || error_export(error, &failure);
}
