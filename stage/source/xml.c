#include "source/xml.h"

#include "base/text.h"
#include "config/compare.h"
#include "document/encoding/transcode.h"
#include "parse/reader.h"
#include "source/unpack.h"
#include "source/xml_columns.h"

bool xml_rows_compile(Query *query, const XmlSpec *spec, bool whole_tree, Error *error) {
    Setting rows = spec->rows;
    SettingList targets = {&rows, 1, 1};
    QuerySpec wanted = {&targets, &spec->selects, &spec->namespaces, .whole_tree = whole_tree,
                        .needs_nodes = spec->selects.count == 0};
    return query_compile(query, &wanted, error);
}

bool xml_rows_send_header(const SourceRead *read, Place place) {
    const SettingList *given = &read->spec->xml.labels;
    Slice *labels = calloc(given->count, sizeof *labels);
    if (!labels)
        return FAIL_MEMORY(read->error);
    for (size_t i = 0; i < given->count; i++)
        labels[i] = text_trim(slice_of(given->items[i].text));
    bool ok = read->sink.header(
        read->sink.context,
        &(Header){.labels = labels, .count = given->count, .place = place, .advice = ""});
    free(labels);
    return ok;
}

/* Sends a query's matches to the sink as rows, and notes which columns have values. */
typedef struct {
    const SourceRead *read;
    Slice *cells;
    bool *filled; /* for each column, whether any row has a value in it */
    size_t rows;
} RowSender;

/* Free `sender` even if this fails. */
static bool sender_init(RowSender *sender, const SourceRead *read) {
    size_t count = read->spec->xml.selects.count;
    *sender = (RowSender){.read = read,
                          .cells = calloc(count, sizeof *sender->cells),
                          .filled = calloc(count, sizeof *sender->filled)};
    return (sender->cells && sender->filled) || FAIL_MEMORY(read->error);
}

static void sender_free(RowSender *sender) {
    free(sender->cells);
    free(sender->filled);
}

static bool send_row(RowSender *sender, const QueryState *state, Window *window) {
    const SourceRead *read = sender->read;
    const Match *match = &state->queue.matches.items[state->queue.taken];
    Slice *cells = sender->cells;
    RowPlace place = {
        .place = {window->document->name, window_line(window, match->element.start), 0}};
    for (size_t i = 0; i < state->query->parts.count; i++) {
        cells[i] = query_state_value(state, match, i);
        if (slice_find(cells[i], SLICE(UNKNOWN_TEXT)))
            return FAIL_TABLE(read->error, place.place,
                              "the column '%s' uses an entity whose text is unknown",
                              read->spec->xml.labels.items[i].text);
        sender->filled[i] |= cells[i].size > 0;
    }
    sender->rows++;
    return read->sink.row(read->sink.context, cells, &place);
}

static bool send_ready_rows(RowSender *sender, QueryState *state, Window *window) {
    bool ok = true;
    for (; ok && match_queue_ready(&state->queue, 1); state->queue.taken++)
        ok = send_row(sender, state, window);
    match_queue_compact(&state->queue);
    return ok;
}

static void warn_of_empty_columns(const RowSender *sender) {
    const SettingList *selects = &sender->read->spec->xml.selects;
    for (size_t i = 0; sender->rows && i < selects->count; i++)
        if (!sender->filled[i])
            send_warning(sender->read->warnings, selects->items[i].place,
                         "'%s' selects nothing in any row", selects->items[i].text);
}

bool xml_rows_send_all(const SourceRead *read, QueryState *state, Window *window) {
    RowSender sender;
    bool ok = sender_init(&sender, read) && send_ready_rows(&sender, state, window);
    if (ok)
        warn_of_empty_columns(&sender);
    sender_free(&sender);
    return ok;
}

typedef struct {
    Document document;
    Query query;
    Reader reader;
    Transcoder transcoder;
    RowSender sender;    /* for listed columns */
    XmlColumns unlisted; /* for a source that lists none */
} XmlFile;

static bool take_node(void *context, const Tree *tree, NodeId id) {
    XmlFile *file = context;
    const TreeNode *node = tree_node(tree, id);
    const NodePlace *place = tree_place(tree, node->kind == NODE_ELEMENT ? id : node->parent);
    size_t line = window_line(&file->reader.window, place->element.start);
    return xml_columns_add_row(&file->unlisted, tree, id, (Place){file->document.name, line, 0});
}

static bool take_rows(void *context) {
    XmlFile *file = context;
    if (file->query.take_node)
        return true;
    return send_ready_rows(&file->sender, file->reader.selector.states, &file->reader.window);
}

static bool parse(void *context, const SourceRead *read, ByteSource source) {
    (void)read;
    XmlFile *file = context;
    file->document.name = source.name;
    const Query *query = &file->query;
    if (!reader_init(&file->reader, &file->document, &query, 1, take_rows, file) ||
        !reader_reset(&file->reader))
        return false;
    file->reader.window.is_table = true;
    transcoder_init(&file->transcoder, reader_input(&file->reader), &file->reader.window,
                    (Sink){0});
    char piece[1 << 14];
    for (size_t size = 1; size;)
        if (!source.read(source.context, piece, sizeof piece, &size) ||
            !transcoder_decode(&file->transcoder, (Slice){piece, size}, size == 0))
            return false;
    return reader_finish(&file->reader);
}

static bool read_file(XmlFile *file, const SourceRead *read) {
    ByteFile bytes;
    if (!byte_file_open(&bytes, &read->spec->xml.name, read))
        return false;
    bool ok = unpack_table(&bytes, (TextTableReader){parse, file, .wants_xml = true});
    byte_file_close(&bytes);
    if (!ok && read->error->code >= XMLENRICH_ERROR_DOCUMENT)
        read->error->code = XMLENRICH_ERROR_TABLE;
    return ok;
}

static bool read_listed_columns(XmlFile *file, const SourceRead *read) {
    const XmlSpec *spec = &read->spec->xml;
    if (!sender_init(&file->sender, read) || !xml_rows_send_header(read, spec->rows.place))
        return false;
    if (!spec->name.text)
        return true;
    if (!xml_rows_compile(&file->query, spec, false, read->error) || !read_file(file, read))
        return false;
    target_stats_warn_if_unmatched(file->reader.selector.states->target_stats,
                                   file->query.targets.items, read->warnings);
    warn_of_empty_columns(&file->sender);
    return true;
}

/* Shows where elements of the wanted name are, or else how the file is nested. */
static bool fail_no_rows(XmlFile *file, const SourceRead *read) {
    const OpenElements *last = &file->reader.selector.open_elements;
    Buffer *paths = &file->reader.selector.states->target_stats->paths;
    const char *lead = paths->size ? "elements of that name are at" : "its last element is at ";
    for (size_t i = 0, count = paths->size ? 0 : last->depth; i < count; i++)
        buffer_format(paths, "/%.*s", SHOWN(open_elements_at(last, i)->name));
    return FAIL_TABLE(read->error, (Place){.file = file->document.name},
                      "the table has no rows, since the path %s matched nothing; %s%s",
                      read->spec->xml.rows.text, lead, buffer_text(paths));
}

static bool read_unlisted_columns(XmlFile *file, const SourceRead *read) {
    const XmlSpec *spec = &read->spec->xml;
    file->unlisted.rows.read = read;
    if (!xml_rows_compile(&file->query, spec, false, read->error))
        return false;
    file->query.take_node = take_node;
    file->query.node_context = file;
    if (!read_file(file, read))
        return false;
    return file->unlisted.rows.count ? xml_columns_send(&file->unlisted, spec->rows)
                                     : fail_no_rows(file, read);
}

static bool read_rows(const SourceRead *read) {
    const XmlSpec *spec = &read->spec->xml;
    XmlFile file = {.document = {.name = spec->name.text,
                                 .limits = read->limits,
                                 .error = read->error,
                                 .marker = marker_choose()}};
    bool ok =
        spec->labels.count ? read_listed_columns(&file, read) : read_unlisted_columns(&file, read);
    xml_columns_free(&file.unlisted);
    sender_free(&file.sender);
    transcoder_free(&file.transcoder);
    reader_free(&file.reader);
    query_free(&file.query);
    return ok;
}

static bool read_xml_column(Reading *reading, xmlNode *node, void *field) {
    XmlSpec *xml = field;
    Setting label, select;
    if (!node_check_bare(reading, node, WORDS("label", "select")) ||
        !node_required(reading, node, "label", &label) ||
        !node_required(reading, node, "select", &select))
        return false;
    return (VECTOR_ADD(xml->labels, label) && VECTOR_ADD(xml->selects, select)) ||
           FAIL_MEMORY(reading->error);
}

static READER(read_xml_source) {
    XmlSpec *xml = field;
    if (!node_attribute(reading, node, "fileName", &xml->name) ||
        (xml->name.text && !setting_resolve_path(reading, &xml->name)) ||
        !node_required(reading, node, "rows", &xml->rows) ||
        !read_children(reading, node, "column", read_xml_column, xml))
        return false;
    return xml->labels.count || xml->name.text ||
           FAIL_CONFIG(reading->error, xml->rows.place,
                       "an xmlSource with no fileName needs at least one <column>, since its "
                       "labels must be known before any document is read");
}

static bool complete(LookupSpec *lookup, Error *error) {
    (void)error;
    lookup->source.xml.namespaces = lookup->namespaces;
    return true;
}

static const char *file_of(const SourceSpec *source, size_t index) {
    return index == 0 ? source->xml.name.text : NULL;
}

static json_t *describe(const SourceSpec *source) {
    const XmlSpec *xml = &source->xml;
    json_t *columns = json_array();
    for (size_t i = 0; i < xml->labels.count; i++)
        json_array_append_new(columns, json_pack("{ss ss}", "label", xml->labels.items[i].text,
                                                 "select", xml->selects.items[i].text));
    return json_pack("{ss so}", "xmlRows", xml->rows.text, "xmlColumns",
                     json_list_of_size(columns, xml->labels.count));
}

/* Rows that come from the document depend on what earlier lookups have done to that document. */
static bool same_origin(const SourceSpec *one, const SourceSpec *other) {
    return !source_is_document(one) && same_pairs(&one->xml.namespaces, &other->xml.namespaces);
}

static const ElementRule elements[] = {
    {"xmlSource", read_xml_source, AT(source.xml), .attributes = WORDS("fileName", "rows")},
    {0},
};

const SourceType xml_source = {
    .element = "xmlSource",
    .elements = elements,
    .read_rows = read_rows,
    .describe = describe,
    .complete = complete,
    .file = file_of,
    .same_origin = same_origin,
};
