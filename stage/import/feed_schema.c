#include "import/feed_schema.h"

#include "base/text.h"
#include "import/feed_fields.h"
#include "import/job_files.h"
#include "import/variables.h"
#include "key/number.h"
#include "source/source.h"

Fields schema_of_source(ImportContext *import, const SourceSpec *source) {
    Fields fields = fields_peek(import, source);
    if (import->error->code != XMLENRICH_OK)
        import_stop(import);
    return fields;
}

static SourceSpec source_of_rows(const Job *job, const Feed *feed, FileSpec dialect) {
    InlineRows *settings = import_alloc(job->import, sizeof *settings);
    settings->rows.text = import_format(job->import, "\n%s", job_fill(job, feed->text));
    return (SourceSpec){&inline_rows_source, .settings = settings, .file = dialect};
}

/* The source of a feed's own rows or its one file; its type is NULL if they are not at hand. */
static SourceSpec source_of(const Job *job, const Feed *feed) {
    bool is_file = feed->kind == FEED_FILE && feed->files.count == 1 && feed->sheets.count <= 1;
    if (!is_file && feed->kind != FEED_ROWS)
        return (SourceSpec){0};
    const char *path =
        is_file ? files_beside_job(job->import, job_fill(job, feed->files.items[0])) : NULL;
    FileSpec file = {.name.text = path, .comment.text = "", .skip_rows.given = true};
    if (feed->is_workbook) {
        file.sheet.text = feed->sheets.count ? job_fill(job, feed->sheets.items[0]) : NULL;
    } else {
        file.separator.text = job_fill(job, feed->separator);
        file.quote.text = job_fill(job, feed->quote);
        file.encoding.text = is_file ? job_fill(job, feed->encoding) : NULL;
        file.escape.text = "";
        if (strstr(file.separator.text, "${") || strlen(file.quote.text) > 1)
            return (SourceSpec){0};
    }
    if (!is_file)
        return source_of_rows(job, feed, file);
    return (SourceSpec){.type = files_exists(path) ? &csv_file_source : NULL, .file = file};
}

static Fields read_header(const Job *job, const Feed *feed) {
    SourceSpec source = feed->kind == FEED_FILE ? source_of(job, feed) : (SourceSpec){0};
    /* A property may name another file in each run, and the tool reads text files by position. */
    bool may_change = source.type && !feed->is_workbook && feed->header != HEADER_REORDERS &&
                      strstr(feed->files.items[0], "${");
    if (!source.type || feed->skip_rows == 0 || may_change)
        return (Fields){0};
    source.file.has_labels.value = true;
    source.file.skip_rows.value = feed->skip_rows - 1;
    return fields_peek(job->import, &source);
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

/* Sends the feed's rows to `sink`. False unless they are at hand, and all could be read. */
static bool read_rows(const Job *job, const Feed *feed, RowSink sink) {
    ImportContext *import = job->import;
    SourceSpec source = source_of(job, feed);
    if (!source.type)
        return false;
    bool has_labels = feed->header == HEADER_LABELS;
    source.file.has_labels.value = has_labels;
    source.file.skip_rows.value = feed->skip_rows - (has_labels && feed->skip_rows);
    import->error->code = XMLENRICH_OK;
    bool is_read = source_read(&(SourceRead){&source, &import->options->limits, &(Warnings){0},
                                             .sink = sink, import->error});
    if (import->error->code == XMLENRICH_ERROR_MEMORY)
        import_stop(import);
    return is_read;
}

static size_t column_of(const Header *header, const Field *field) {
    size_t column = field->position - 1;
    for (size_t i = 0; !header->numbered && i < header->count; i++)
        if (slice_equal_caseless(header->labels[i], slice_of(field_label(field))))
            column = i;
    return column;
}

/* A reading of a whole table, for the kinds of cell that one field has. */
typedef struct {
    const Field *field;
    size_t column;
    unsigned kinds;
} Survey;

static bool find_column(void *context, const Header *header) {
    Survey *survey = context;
    survey->column = column_of(header, survey->field);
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
    Survey survey = {.field = field};
    return read_rows(job, feed, (RowSink){find_column, note_cell, &survey}) &&
           !(survey.kinds & kinds);
}

/* A reading of a whole table, for the bounds of each row. */
typedef struct {
    const JobLookup *lookup;
    size_t *columns; /* the start's and the end's, for each key */
    Buffer *bounds;  /* a control character ends each bound, and another each row */
} BoundsSurvey;

static bool find_bounds(void *context, const Header *header) {
    BoundsSurvey *survey = context;
    size_t *column = survey->columns;
    FOR_EACH (key, survey->lookup->keys) {
        column[0] = column_of(header, &key->field);
        column[1] = column_of(header, &key->end);
        if (larger(column[0], column[1]) >= header->count)
            return false;
        column += 2;
    }
    return true;
}

static bool note_bounds(void *context, const Slice *cells, const RowPlace *place) {
    (void)place;
    BoundsSurvey *survey = context;
    for (size_t i = 0; i < 2 * survey->lookup->keys.count; i++) {
        const Field *field = &survey->lookup->keys.items[i / 2].field;
        Slice cell = cells[survey->columns[i]];
        if (field_type(field) != KEY_TEXT || field->trimmed)
            cell = text_trim(cell);
        if (field_type(field) != KEY_NUMBER || field->locale ||
            !number_add_key(survey->bounds, cell))
            buffer_add(survey->bounds, cell);
        buffer_add_byte(survey->bounds, '\x1F');
    }
    buffer_add_byte(survey->bounds, '\x1E');
    return true;
}

bool schema_repeats_bounds(const Job *job, const JobLookup *lookup) {
    ImportContext *import = job->import;
    BoundsSurvey survey = {lookup, import_alloc(import, 2 * lookup->keys.count * sizeof(size_t)),
                           import_buffer(import)};
    read_rows(job, &lookup->feed, (RowSink){find_bounds, note_bounds, &survey});
    VECTOR(Slice) rows = {0};
    for (const char *at = import_text(import, survey.bounds), *end; (end = strchr(at, '\x1E'));
         at = end + 1)
        ADD(import, rows, slice_between(at, end));
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, slices_in_order);
    for (size_t i = 1; i < rows.count; i++)
        if (slice_equal(rows.items[i - 1], rows.items[i]))
            return true;
    return false;
}
