#include "import/feed_fields.h"

#include "base/json_load.h"
#include "base/text.h"
#include "import/job_files.h"
#include "source/labels.h"

#include <jansson.h>

typedef struct {
    Arena *memory;
    Error *error;
    Header header;
    bool taken;
} Peek;

/* Copies the header, and returns false so that no rows are read. */
static bool take_header(void *context, const Header *header) {
    Peek *peek = context;
    peek->taken = header_copy(&peek->header, header, peek->memory) || FAIL_MEMORY(peek->error);
    return false;
}

Fields fields_peek(ImportContext *import, const SourceSpec *source) {
    Peek peek = {&import->memory, .error = import->error};
    import->error->code = XMLENRICH_OK;
    source_read(&(SourceRead){source, &import->options->limits, &(Warnings){0},
                              .sink = {take_header, NULL, &peek}, import->error});
    if (import->error->code == XMLENRICH_ERROR_MEMORY)
        import_stop(import);
    Fields fields = {0};
    for (size_t i = 0; peek.taken && i < peek.header.count; i++)
        if (peek.header.labels[i].size)
            ADD(import, fields, (Field){peek.header.labels[i].data, .position = i + 1});
    return fields;
}

/* False if `list` is not a schema. Must not end the import, since the longjmp would leak `list`. */
static bool copy_fields(const json_t *list, Field *fields, Arena *memory, bool *no_memory) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(item, "name"));
        const char *type = json_string_value(json_object_get(item, "type"));
        if (!filled(name))
            return false;
        fields[i] = (Field){arena_copy(memory, slice_of(name)),
                            .type = arena_copy(memory, slice_of(or_else(type, "string")))};
        *no_memory |= !fields[i].name || !fields[i].type;
    }
    return json_array_size(list) > 0;
}

static Fields read_schema(ImportContext *import, const char *path) {
    const char *text = files_decode(import, files_load(import, path, "the schema"), "UTF-8", path);
    json_error_t fault = {0};
    json_t *list = json_load_slice(slice_of(text), 0, &fault);
    if (!list && errno == ENOMEM)
        import_out_of_memory(import);
    if (!list)
        REFUSE(import, ((Place){path, fault.line > 0 ? (size_t)fault.line : 0, 0}),
               "the schema is not JSON: %s", fault.text);
    size_t count = json_array_size(list);
    Field *items = arena_take(&import->memory, count * sizeof *items);
    bool no_memory = !items, valid = items && copy_fields(list, items, &import->memory, &no_memory);
    json_decref(list);
    if (no_memory)
        import_out_of_memory(import);
    if (!valid)
        REFUSE(import, (Place){.file = path},
               "a schema is a list such as [{\"name\": \"id\", \"type\": \"number\"}]");
    return (Fields){items, count, count};
}

void fields_complete(ImportContext *import, Feed *feed) {
    const char *property = feed_property(import, feed);
    const char *schema = list_find(import->request->schemas, property);
    const char *file = pairs_find(&import->options->properties, slice_of(property));
    if (schema) {
        Fields given = read_schema(import, schema);
        FOR_EACH (field, feed->fields)
            if (fields_find(given, field->name))
                field->type = fields_find(given, field->name)->type;
        feed->fields = feed->fields.count ? feed->fields : given;
    } else if (file && feed->fields.count == 0) {
        /* A run resolves the path from the configuration's folder, which is the job's. */
        const char *beside = files_beside_job(import, file);
        SourceSpec source = {
            .type = &csv_file_source,
            .file = {.name.text = files_exists(beside) ? beside : file, .has_labels.value = true}};
        feed->fields = fields_peek(import, &source);
        if (import->error->code != XMLENRICH_OK)
            import_stop(import);
    }
}
