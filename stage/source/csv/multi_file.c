/* The source that reads several files as one table. The first file gives the header, and the
 * columns of the others are rearranged to fit that header. */
#include "source/csv/cells.h"
#include "source/csv/csv_settings.h"
#include "source/labels.h"

typedef struct {
    const SourceRead *read;
    Arena strings;
    Header first;   /* the first file's header; its count is 0 until that is read */
    size_t *origin; /* for each column of `first`, its index in the current file, or SIZE_MAX */
    Slice *cells;
    size_t extra; /* how many unlabelled columns the current file has past the first file's */
} MultiFile;

static bool take_first(MultiFile *files, const Header *header) {
    files->origin = arena_take(&files->strings, header->count * sizeof *files->origin);
    files->cells = arena_take(&files->strings, header->count * sizeof *files->cells);
    if (!files->origin || !files->cells || !header_copy(&files->first, header, &files->strings))
        return FAIL_MEMORY(files->read->error);
    for (size_t i = 0; i < header->count; i++)
        files->origin[i] = i;
    return files->read->sink.header(files->read->sink.context, header);
}

static bool take_header(void *context, const Header *header) {
    MultiFile *files = context;
    const Header *first = &files->first;
    if (first->count == 0)
        return take_first(files, header);
    size_t count = cells_filled_width(header->labels, header->count);
    size_t first_count = cells_filled_width(first->labels, first->count);
    files->extra = header->count - smaller(header->count, first->count);
    if (count > first_count)
        return FAIL_TABLE(files->read->error, header->place,
                          "this file has %zu columns, but %s, whose header is the table's, has %zu",
                          count, first->place.file, first_count);
    for (size_t i = 0; i < first->count; i++) {
        files->origin[i] = i < header->count ? i : SIZE_MAX;
        bool by_label = !first->numbered && !header->numbered && first->labels[i].size;
        if (by_label && !label_find(header, (Setting){first->labels[i].data, header->place},
                                    &files->origin[i], files->read->error))
            return false;
    }
    return true;
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    MultiFile *files = context;
    if (files->extra && cells_count_filled(cells + files->first.count, files->extra)) {
        send_warning(files->read->warnings, place->place,
                     "a column that %s lacks has values but no label, and is left out",
                     files->first.place.file);
        files->extra = 0;
    }
    for (size_t i = 0; i < files->first.count; i++)
        files->cells[i] = files->origin[i] == SIZE_MAX ? SLICE("") : cells[files->origin[i]];
    return files->read->sink.row(files->read->sink.context, files->cells, place);
}

/* What the lookups do with a column of the current file. */
static ColumnUse use_of_column(const void *context, size_t column) {
    const MultiFile *files = context;
    const ColumnUses *uses = &files->read->uses;
    for (size_t i = 0; uses->of && i < files->first.count; i++)
        if (files->origin[i] == column)
            return uses->of(uses->context, i);
    return COLUMN_UNUSED;
}

static bool read_rows(const SourceRead *read) {
    MultiFile files = {.read = read};
    SourceSpec single = {.type = &csv_file_source};
    SourceRead part = *read;
    part.spec = &single;
    part.sink = (RowSink){take_header, take_row, &files};
    part.uses = (ColumnUses){use_of_column, &files};
    bool ok = true;
    for (size_t i = 0; ok && i < read->spec->files.count; i++) {
        single.file = read->spec->files.items[i];
        ok = source_read(&part);
    }
    arena_free(&files.strings);
    return ok;
}

/* A <file> may hold the elements of csv_file_source, and no others. */
static bool read_file_element(Reading *reading, xmlNode *node, FileSpec *file) {
    Nearest nearest = {.wanted = slice_of(node_name(node))};
    const ElementRule *rule = element_rule_find(csv_file_source.elements, node, &nearest);
    if (!rule)
        return node_unknown(reading, node, nearest.best);
    size_t offset = rule->offset - offsetof(LookupSpec, source.file);
    return node_check_attributes(reading, node, NULL) &&
           rule->read(reading, node, rule, (char *)file + offset);
}

static bool add_file(Reading *reading, xmlNode *node, void *field) {
    LookupSpec *lookup = field;
    FileSpec file = {0};
    FOR_CHILDREN (child, node)
        if (!read_file_element(reading, child, &file))
            return false;
    if (!file.name.text)
        return FAIL_CONFIG(reading->error, node_place(reading, node), "<file> needs a <fileName>");
    if (!node_check_no_text(reading, node) || !node_check_attributes(reading, node, NULL))
        return false;
    return VECTOR_ADD(lookup->source.files, file) || FAIL_MEMORY(reading->error);
}

static READER(read_file) {
    return add_file(reading, node, field);
}

/* initializeFromFiles is either a switch, which config/lookup_elements.c reads, or the parent of
 * the file nodes. */
static READER(read_files) {
    return !xmlFirstElementChild(node) || read_children(reading, node, "file", add_file, field);
}

static void inherit(FileSpec *file, const FileSpec *shared) {
    file->separator = file->separator.text ? file->separator : shared->separator;
    file->quote = file->quote.text ? file->quote : shared->quote;
    file->escape = file->escape.text ? file->escape : shared->escape;
    file->comment = file->comment.text ? file->comment : shared->comment;
    file->encoding = file->encoding.text ? file->encoding : shared->encoding;
    file->sheet = file->sheet.text ? file->sheet : shared->sheet;
    file->has_labels = file->has_labels.given ? file->has_labels : shared->has_labels;
    file->skip_rows = file->skip_rows.given ? file->skip_rows : shared->skip_rows;
    file->has_rules = shared->has_rules;
}

static bool complete(LookupSpec *lookup, Error *error) {
    (void)error;
    FOR_EACH (file, lookup->source.files)
        inherit(file, &lookup->source.file);
    return true;
}

static const char *file_of(const SourceSpec *source, size_t index) {
    return index < source->files.count ? source->files.items[index].name.text : NULL;
}

static json_t *describe(const SourceSpec *source) {
    json_t *files = json_array();
    FOR_EACH (file, source->files)
        json_array_append_new(files, csv_describe(file));
    return json_pack("{so so}", "text", csv_describe(&source->file), "file",
                     json_list_of_size(files, source->files.count));
}

static const ElementRule elements[] = {
    {"file", read_file, .repeats = true},
    {"initializeFromFiles", .read = read_files},
    CSV_FILE_RULES,
    {0},
};

const SourceType multi_file_source = {
    .element = "file",
    .elements = elements,
    .read_rows = read_rows,
    .describe = describe,
    .aspire_switch = "initializeFromFiles",
    .complete = complete,
    .file = file_of,
    .is_csv = true,
};
