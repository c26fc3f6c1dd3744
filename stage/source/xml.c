#include "source/xml.h"

#include "base/text.h"
#include "source/bytes.h"
#include "xml/codec.h"
#include "xml/reader.h"

bool xml_rows_compile(Query *query, const XmlSpec *spec, bool whole_tree, Error *error) {
    Setting rows = spec->rows;
    SettingList targets = {&rows, 1, 1};
    return query_compile(
        query, &(QuerySpec){&targets, &spec->selects, &spec->namespaces, .whole_tree = whole_tree},
        error);
}

bool xml_rows_send_header(const Load *load, Place place) {
    const SettingList *given = &load->spec->xml.labels;
    Slice *labels = calloc(given->count, sizeof *labels);
    if (!labels)
        return FAIL_MEMORY(load->error);
    for (size_t i = 0; i < given->count; i++)
        labels[i] = text_trim(slice_of(given->items[i].text));
    bool ok =
        load->sink.header(load->sink.context, &(Header){labels, given->count, false, place, ""});
    free(labels);
    return ok;
}

static bool send_row(const Load *load, const Search *search, Window *window, Slice *cells) {
    const Found *found = &search->queue.found.items[search->queue.taken];
    RowPlace place = {
        {window->document->name, window_line(window, found->element.start), 0}, 0, false};
    for (size_t i = 0; i < search->query->parts.count; i++) {
        cells[i] = search_value(search, found, i);
        if (slice_find(cells[i], SLICE(UNKNOWN_TEXT)))
            return FAIL_TABLE(load->error, place.place,
                              "the column '%s' uses an entity whose text is unknown",
                              load->spec->xml.labels.items[i].text);
    }
    return load->sink.row(load->sink.context, cells, &place);
}

bool xml_rows_send(const Load *load, Search *search, Window *window) {
    Slice *cells = calloc(search->query->parts.count, sizeof *cells);
    bool ok = cells || FAIL_MEMORY(load->error);
    for (; ok && queue_ready(&search->queue, 1); search->queue.taken++)
        ok = send_row(load, search, window, cells);
    queue_tidy(&search->queue);
    free(cells);
    return ok;
}

typedef struct {
    const Load *load;
    Document document;
    Query query;
    Reader reader;
    Codec codec;
    RowSink sink; /* the load's own, which `load` goes to by way of note_row */
    bool *filled; /* for each column, whether any row has a value in it */
    size_t rows;
} XmlFile;

static bool note_row(void *context, const Slice *cells, const RowPlace *place) {
    XmlFile *file = context;
    for (size_t i = 0; i < file->query.parts.count; i++)
        file->filled[i] |= cells[i].size > 0;
    file->rows++;
    return file->sink.row(file->sink.context, cells, place);
}

static void warn_of_empty_columns(const XmlFile *file) {
    const SettingList *selects = &file->load->spec->xml.selects;
    for (size_t i = 0; file->rows && i < selects->count; i++)
        if (!file->filled[i])
            send_warning(file->load->warnings, selects->items[i].place,
                         "'%s' selects nothing in any row", selects->items[i].text);
}

static bool take_rows(void *context) {
    XmlFile *file = context;
    return xml_rows_send(file->load, file->reader.finder.searches, &file->reader.window);
}

static bool parse(XmlFile *file, ByteSource source) {
    const Query *query = &file->query;
    if (!reader_init(&file->reader, &file->document, &query, 1, take_rows, file) ||
        !reader_reset(&file->reader))
        return false;
    file->codec.decoded = reader_input(&file->reader);
    file->codec.window = &file->reader.window;
    file->codec.read_only = true;
    char piece[1 << 14];
    for (size_t size = 1; size;)
        if (!source.read(source.context, piece, sizeof piece, &size) ||
            !codec_decode(&file->codec, (Slice){piece, size}, size == 0))
            return false;
    if (!reader_finish(&file->reader))
        return false;
    tally_warn_if_unmatched(file->reader.finder.searches->tallies, query->targets.items,
                            file->load->warnings);
    warn_of_empty_columns(file);
    return true;
}

static bool read_file(XmlFile *file) {
    const Load *load = file->load;
    ByteFile bytes;
    if (!byte_file_open(&bytes, &load->spec->xml.name, load))
        return false;
    bool ok = parse(file, byte_file_source(&bytes));
    byte_file_close(&bytes);
    if (!ok && load->error->code >= XMLENRICH_ERROR_DOCUMENT)
        load->error->code = XMLENRICH_ERROR_TABLE;
    return ok;
}

bool xml_read(const Load *load) {
    const XmlSpec *spec = &load->spec->xml;
    Load noted = *load;
    XmlFile file = {&noted,
                    {spec->name.text, load->limits, load->error, marker_choose()},
                    .sink = load->sink,
                    .filled = calloc(spec->selects.count, sizeof(bool))};
    noted.sink = (RowSink){NULL, note_row, &file};
    bool ok = (file.filled || FAIL_MEMORY(load->error)) &&
              xml_rows_send_header(load, spec->rows.place) &&
              (!spec->name.text ||
               (xml_rows_compile(&file.query, spec, false, load->error) && read_file(&file)));
    free(file.filled);
    codec_free(&file.codec);
    reader_free(&file.reader);
    query_free(&file.query);
    return ok;
}
