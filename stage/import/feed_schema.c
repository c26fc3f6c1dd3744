#include "import/feed_schema.h"

#include "base/json_load.h"
#include "base/text.h"
#include "import/job_files.h"
#include "import/variables.h"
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

/* The source's labelled columns. None if it cannot be read; `import->error` then says why. */
static Fields peek_at(ImportContext *import, const SourceSpec *source) {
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

Fields schema_of_source(ImportContext *import, const SourceSpec *source) {
    Fields fields = peek_at(import, source);
    if (import->error->code != XMLENRICH_OK)
        import_stop(import);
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

void schema_complete(ImportContext *import, Feed *feed) {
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
        feed->fields = schema_of_source(import, &source);
    }
}

/* The source of a feed's one file; its type is NULL if the file is not at hand. */
static SourceSpec source_of(const Job *job, const Feed *feed) {
    if (feed->kind != FEED_FILE || feed->files.count != 1 || feed->sheets.count > 1)
        return (SourceSpec){0};
    const char *path = files_beside_job(job->import, job_fill(job, feed->files.items[0]));
    FileSpec file = {.name.text = path, .comment.text = "", .skip_rows.given = true};
    if (feed->is_workbook) {
        file.sheet.text = feed->sheets.count ? job_fill(job, feed->sheets.items[0]) : NULL;
    } else {
        file.separator.text = job_fill(job, feed->separator);
        file.quote.text = job_fill(job, feed->quote);
        file.encoding.text = job_fill(job, feed->encoding);
        file.escape.text = "";
        if (strstr(file.separator.text, "${") || strlen(file.quote.text) > 1)
            return (SourceSpec){0};
    }
    return (SourceSpec){.type = files_exists(path) ? &csv_file_source : NULL, .file = file};
}

static Fields read_header(const Job *job, const Feed *feed) {
    SourceSpec source = source_of(job, feed);
    /* A property may name another file in each run, and the tool reads text files by position. */
    bool may_change = source.type && !feed->is_workbook && feed->header != HEADER_REORDERS &&
                      strstr(feed->files.items[0], "${");
    if (!source.type || feed->skip_rows == 0 || may_change)
        return (Fields){0};
    source.file.has_labels.value = true;
    source.file.skip_rows.value = feed->skip_rows - 1;
    return peek_at(job->import, &source);
}

void schema_prefer_labels(const Job *job, Feed *feed) {
    Fields header = read_header(job, feed);
    FOR_EACH (field, feed->fields) {
        const Field *labelled = fields_find(header, field_label(field));
        bool agrees = labelled && (labelled->position == field->position ||
                                   labelled->position == field->position + feed->skip_columns ||
                                   feed->header == HEADER_REORDERS);
        if (!agrees && !field->is_distance)
            return;
    }
    if (header.count)
        feed->header = HEADER_LABELS;
}

/* A reading of a whole file, for the kinds of cell that one field has. */
typedef struct {
    const Field *field;
    size_t column;
    unsigned kinds;
} Survey;

static bool find_column(void *context, const Header *header) {
    Survey *survey = context;
    for (size_t i = 0; !header->numbered && i < header->count; i++)
        if (slice_equal_caseless(header->labels[i], slice_of(field_label(survey->field))))
            survey->column = i;
    return survey->column < header->count;
}

static bool note_cell(void *context, const Slice *cells, const RowPlace *place) {
    (void)place;
    Survey *survey = context;
    Slice cell = cells[survey->column], bare = text_trim(cell);
    const char *null_text = survey->field->null_text;
    survey->kinds |= bare.size == 0 ? CELLS_EMPTY : 0;
    survey->kinds |= bare.size < cell.size ? CELLS_PADDED : 0;
    survey->kinds |=
        null_text && slice_equal_caseless(bare, slice_of(null_text)) ? CELLS_NULL_TEXT : 0;
    return true;
}

bool schema_lacks_cells(const Job *job, const Feed *feed, const Field *field, unsigned kinds) {
    ImportContext *import = job->import;
    SourceSpec source = source_of(job, feed);
    if (!source.type)
        return false;
    source.file.has_labels.value = feed->header == HEADER_LABELS;
    source.file.skip_rows.value = feed->skip_rows - (feed->header == HEADER_LABELS);
    Survey survey = {field, .column = field->position - 1};
    import->error->code = XMLENRICH_OK;
    bool is_read =
        source_read(&(SourceRead){&source, &import->options->limits, &(Warnings){0},
                                  .sink = {find_column, note_cell, &survey}, import->error});
    if (import->error->code == XMLENRICH_ERROR_MEMORY)
        import_stop(import);
    return is_read && !(survey.kinds & kinds);
}
