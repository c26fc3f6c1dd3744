/* Making a compiled table: reads a lookup's source, sorts the rows, and replaces the file. */
#include "table/file/compile.h"

#include "io/atomic_file.h"
#include "io/path.h"
#include "table/duplicates.h"
#include "table/file/key_characters.h"
#include "table/file/manifest.h"
#include "table/file/provenance.h"
#include "table/file/read.h"
#include "table/file/write.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    const LookupSpec *lookup;
    Error *error;
    char *folder; /* for scratch files */
    json_t *manifest;
    Provenance provenance;
    RowSorter sorter;
    RowSummary summary;
    KeyCharacters characters;
    Buffer row;      /* the latest row, packed */
    Buffer has_size; /* for SEARCH_LONGEST_PREFIX: byte n is true if some key has n bytes */
    size_t longest_key;
    Conflicts conflicts;
    Arena names; /* the source's strings, which the places of sorted rows may point to */
} Compiler;

/* `status` is 0, which gives true, or an errno, which sets the error. */
static bool check_status(const Compiler *compiler, int status) {
    if (status == 0)
        return true;
    if (status == ENOMEM)
        return FAIL_MEMORY(compiler->error);
    return FAIL_TABLE(compiler->error, (Place){.file = compiler->lookup->table_file.text},
                      "cannot write this table file: %s", strerror(status));
}

/* Scratch files go beside the compiled table, where there must be room anyway; /tmp is often
 * memory. Free the compiler even if this fails. */
static bool compiler_init(Compiler *compiler, const LookupSpec *lookup, Error *error) {
    *compiler = (Compiler){.lookup = lookup, .error = error};
    provenance_init(&compiler->provenance, lookup);
    char *destination = path_follow_links(lookup->table_file.text);
    if (!destination)
        return check_status(compiler, errno);
    compiler->folder = path_beside(destination, ".");
    free(destination);
    sorter_init(&compiler->sorter, compiler->folder);
    if (!compiler->folder || !row_summary_init(&compiler->summary))
        return FAIL_MEMORY(error);
    compiler->manifest = manifest_new(lookup, error);
    return compiler->manifest != NULL;
}

static void compiler_free(Compiler *compiler) {
    arena_free(&compiler->names);
    sorter_free(&compiler->sorter);
    free(compiler->folder);
    json_decref(compiler->manifest);
    provenance_free(&compiler->provenance);
    row_summary_free(&compiler->summary);
    key_characters_free(&compiler->characters);
    buffer_free(&compiler->row);
    buffer_free(&compiler->has_size);
}

/* Fails if tableFile names some other kind of file, such as the source, which would be lost. */
static bool check_destination(const Compiler *compiler) {
    const char *path = compiler->lookup->table_file.text;
    CompiledFile old;
    json_t *manifest;
    int status = compiled_file_open(&old, path, &manifest);
    json_decref(manifest);
    compiled_file_close(&old);
    if (status == COMPILED_FILE_FOREIGN)
        return FAIL_TABLE(compiler->error, (Place){.file = path},
                          "this is not a table file, so it is not replaced; move it away, or name "
                          "another tableFile");
    if (status == ENOENT || status == COMPILED_FILE_DAMAGED || status == COMPILED_FILE_TOO_NEW)
        return true;
    return check_status(compiler, status);
}

static void note_key_size(Buffer *has_size, size_t size) {
    while (has_size->size <= size && !has_size->failed)
        buffer_add_byte(has_size, false);
    if (!has_size->failed)
        has_size->data[size] = true;
}

static bool take_row(void *context, Slice key, const Slice *values, size_t count,
                     const RowPlace *place) {
    Compiler *compiler = context;
    compiler->row.size = 0;
    compiler->longest_key = larger(compiler->longest_key, key.size);
    row_pack(&compiler->row, key, values, count);
    if (compiler->lookup->match->compiled_search == SEARCH_LONGEST_PREFIX)
        note_key_size(&compiler->has_size, key.size);
    if (compiler->row.failed || compiler->has_size.failed ||
        !key_characters_add(&compiler->characters, key))
        return FAIL_MEMORY(compiler->error);
    Slice row = buffer_slice(&compiler->row);
    row_summary_add(&compiler->summary, row);
    return check_status(compiler, sorter_add(&compiler->sorter, stored_hash(key), row, place));
}

/* Adds to the manifest what is known only once the source has been read. */
static bool describe_rows(const Compiler *compiler, const Table *table) {
    const Header *header = table->header;
    json_t *labels = json_array(), *sizes = json_array();
    int failed = 0;
    for (size_t i = 0; i < header->count; i++)
        failed |= json_array_append_new(
            labels, json_stringn(header->labels[i].data, header->labels[i].size));
    for (size_t size = 0; size < compiler->has_size.size; size++)
        if (compiler->has_size.data[size])
            failed |= json_array_append_new(sizes, json_integer((json_int_t)size));
    json_t *members = json_pack("{so so sb sI sI}", "labels", labels, "sizes", sizes, "numbered",
                                header->numbered, "rows", (json_int_t)compiler->summary.count,
                                "longestKey", (json_int_t)compiler->longest_key);
    failed |= json_object_update_new(compiler->manifest, members);
    if (table->float_parts)
        failed |=
            json_object_set_new(compiler->manifest, "floatParts", json_integer(table->float_parts));
    if (failed ||
        !key_characters_describe(&compiler->characters, compiler->lookup, compiler->manifest))
        return FAIL_MEMORY(compiler->error);
    return true;
}

static bool read_source(Compiler *compiler, const LoadOptions *given) {
    LoadOptions load_options = *given;
    load_options.row_sink = (KeyedRowSink){take_row, compiler};
    LoadedSource source = {0};
    if (!loaded_source_add(&source, compiler->lookup))
        return FAIL_MEMORY(compiler->error);
    bool ok = provenance_record(&compiler->provenance, compiler->manifest, compiler->error) &&
              loaded_source_load(&source, &load_options, compiler->error) &&
              provenance_confirm(&compiler->provenance, compiler->error) &&
              describe_rows(compiler, source.tables.items);
    compiler->names = source.strings;
    source.strings = (Arena){0};
    loaded_source_free(&source);
    return ok;
}

static Slice values_of(const SortedRow *sorted) {
    Slice position = field_at(slice_end(sorted_row_key(sorted)));
    return slice_between(slice_end(position), slice_end(sorted->row));
}

/* Notes the first of `rows`, which all have one key, whose values differ from those of rows[0]. */
static void note_conflict(Conflicts *conflicts, const SortedRow *rows, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (!slice_equal(values_of(rows), values_of(&rows[i]))) {
            RowPlace place = sorted_row_place(&rows[i]);
            conflicts_note(conflicts, sorted_row_key(rows), &place);
            return;
        }
}

static int write_partition(Compiler *compiler, size_t partition, TableWriter *writer) {
    int status = sorter_load(&compiler->sorter, partition);
    if (status)
        return status;
    const SortedRow *rows = compiler->sorter.rows.items;
    size_t count = compiler->sorter.rows.count;
    for (size_t start = 0, end = 0; start < count; start = end) {
        Slice key = sorted_row_key(&rows[start]);
        while (end < count && slice_equal(key, sorted_row_key(&rows[end])))
            end++;
        note_conflict(&compiler->conflicts, rows + start, end - start);
        table_writer_add_key(writer, rows + start, end - start);
    }
    return writer->status;
}

static int append_text(const char *text, size_t size, void *buffer) {
    buffer_add(buffer, (Slice){text, size});
    return 0;
}

static int write_table(Compiler *compiler, int descriptor) {
    Buffer manifest = {0};
    int failed = json_dump_callback(compiler->manifest, append_text, &manifest, JSON_COMPACT);
    int status = failed || manifest.failed ? ENOMEM : 0;
    TableWriter writer;
    table_writer_init(&writer, descriptor, &compiler->summary);
    for (size_t partition = 0; !status && partition < PARTITIONS; partition++)
        status = write_partition(compiler, partition, &writer);
    if (!status)
        status = table_writer_finish(&writer, buffer_slice(&manifest));
    table_writer_free(&writer);
    buffer_free(&manifest);
    return status;
}

static bool replace_file(Compiler *compiler, const Warnings *warnings) {
    int descriptor;
    AtomicFile *file =
        atomic_file_create(compiler->lookup->table_file.text, compiler->provenance.readers, NULL,
                           &descriptor, compiler->error);
    if (!file)
        return false;
    int status = write_table(compiler, descriptor);
    close(descriptor);
    if (check_status(compiler, status) &&
        conflicts_report(&compiler->conflicts, compiler->lookup, warnings, compiler->error))
        return atomic_file_commit(file, compiler->error);
    atomic_file_discard(file);
    return false;
}

bool compiled_write(const LookupSpec *lookup, const LoadOptions *load_options, Error *error) {
    Compiler compiler;
    bool ok = compiler_init(&compiler, lookup, error) && check_destination(&compiler) &&
              read_source(&compiler, load_options) &&
              replace_file(&compiler, load_options->warnings);
    compiler_free(&compiler);
    /* atomic_file reports XMLENRICH_ERROR_OUTPUT, which callers take to be about a document. */
    if (!ok && error->code == XMLENRICH_ERROR_OUTPUT)
        error->code = XMLENRICH_ERROR_TABLE;
    return ok;
}
