#include "import/feed_schema.h"

#include "base/text.h"
#include "import/feed_fields.h"
#include "import/job_files.h"
#include "import/variables.h"
#include "source/source.h"

Fields schema_of_source(ImportContext *import, const SourceSpec *source) {
    Fields fields = fields_peek(import, source);
    if (import->error->code != XMLENRICH_OK)
        import_stop(import);
    return fields;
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
