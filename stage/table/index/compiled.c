#include "table/index/compiled.h"

#include "table/file/key_characters.h"
#include "table/file/manifest.h"
#include "table/file/provenance.h"
#include "table/file/read.h"
#include "table/float_keys.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    CompiledFile file;
    VECTOR(size_t) sizes; /* of the keys, in rising order; only where the longest match wins */
} Compiled;

bool compiled_exists(const LookupSpec *lookup) {
    return lookup->table_file.text &&
           (access(lookup->table_file.text, F_OK) == 0 || errno != ENOENT);
}

bool compiled_has_format_1_keys(const Table *table) {
    return table->type == &compiled_index && ((const Compiled *)table->index)->file.version == 1;
}

static void release(void *index) {
    Compiled *compiled = index;
    compiled_file_close(&compiled->file);
    free(compiled->sizes.items);
    free(compiled);
}

static bool fail_damaged(const char *path, Error *error) {
    return FAIL_TABLE(error, (Place){.file = path},
                      "this table file is damaged or cut short; compile it again");
}

static bool fail_to_open(const CompiledFile *file, const char *path, int status, Error *error) {
    Place place = {.file = path};
    switch (status) {
    case ENOMEM:
        return FAIL_MEMORY(error);
    case COMPILED_FILE_DAMAGED:
        return fail_damaged(path, error);
    case COMPILED_FILE_FOREIGN:
        return FAIL_TABLE(error, place,
                          "this is not a table file; move it away and compile it again, or name "
                          "another tableFile");
    case COMPILED_FILE_TOO_NEW:
        return FAIL_TABLE(error, place,
                          "this table file has format version %u, which this xmlenrich does not "
                          "read; use a newer one, or compile it again",
                          file->version);
    default:
        return FAIL_TABLE(error, place, "cannot open this table file: %s", strerror(status));
    }
}

/* The error has no place, so that the caller can give it the place of the key. */
static bool fail_to_read(const Table *table, int status, Error *error) {
    if (status == ENOMEM)
        return FAIL_MEMORY(error);
    return FAIL_TABLE(error, NOWHERE, "cannot read %s: %s", table->lookup->table_file.text,
                      status == COMPILED_FILE_DAMAGED
                          ? "it is damaged, or was overwritten while in use; compile it again, and "
                            "install a table file with mv, not cp"
                          : strerror(status));
}

static bool send_header(const json_t *manifest, const SourceRead *read, const char *path) {
    const json_t *stored = json_object_get(manifest, "labels");
    size_t count = json_array_size(stored);
    if (count == 0)
        return fail_damaged(path, read->error);
    Slice *labels = calloc(count, sizeof *labels);
    if (!labels)
        return FAIL_MEMORY(read->error);
    for (size_t i = 0; i < count; i++) {
        const json_t *label = json_array_get(stored, i);
        labels[i] = json_is_string(label)
                        ? (Slice){json_string_value(label), json_string_length(label)}
                        : SLICE("");
    }
    bool numbered = json_is_true(json_object_get(manifest, "numbered"));
    Header header = {
        .labels = labels, .count = count, .numbered = numbered, .place.file = path, .advice = ""};
    bool ok = read->sink.header(read->sink.context, &header);
    free(labels);
    return ok;
}

static bool take_manifest(Table *table, const json_t *manifest, const SourceRead *read) {
    Compiled *compiled = table->index;
    const LookupSpec *lookup = table->lookup;
    if (!manifest_check(manifest, compiled->file.version, lookup, read->error) ||
        !provenance_check(manifest, lookup, read->error) ||
        !key_characters_check(manifest, lookup, read->error) ||
        !send_header(manifest, read, lookup->table_file.text))
        return false;
    const json_t *sizes = json_object_get(manifest, "sizes");
    for (size_t i = 0; i < json_array_size(sizes); i++)
        if (!VECTOR_ADD(compiled->sizes, (size_t)json_integer_value(json_array_get(sizes, i))))
            return FAIL_MEMORY(read->error);
    table->longest_stored = (size_t)json_integer_value(json_object_get(manifest, "longestKey"));
    table->float_parts = (uint32_t)json_integer_value(json_object_get(manifest, "floatParts")) &
                         float_keys_possible(lookup);
    table->row_count = (size_t)json_integer_value(json_object_get(manifest, "rows"));
    return true;
}

bool compiled_open(Table *table, const SourceRead *read) {
    const char *path = table->lookup->table_file.text;
    Compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled)
        return FAIL_MEMORY(read->error);
    table->type = &compiled_index;
    table->index = compiled;
    json_t *manifest;
    int status = compiled_file_open(&compiled->file, path, &manifest);
    if (status)
        return fail_to_open(&compiled->file, path, status, read->error);
    bool ok = take_manifest(table, manifest, read);
    json_decref(manifest);
    return ok;
}

static int find_exactly(const Table *table, Slice key, LookupResult *result) {
    Compiled *compiled = table->index;
    RowSearch search;
    row_search_init(&search, table, key, result);
    return compiled_file_find(&compiled->file, &search);
}

static int find_longest(const Table *table, Slice key, LookupResult *result) {
    const Compiled *compiled = table->index;
    int status = 0;
    for (size_t i = compiled->sizes.count; i-- && !status && result->matches.count == 0;)
        if (compiled->sizes.items[i] <= key.size) {
            status = find_exactly(table, slice_head(key, compiled->sizes.items[i]), result);
            result->inexact = compiled->sizes.items[i] < key.size;
        }
    return status;
}

static size_t look_ahead(LookupResult *result, const Slice *keys, size_t count) {
    const Compiled *compiled = result->table->index;
    if (compiled->file.version != 1)
        format2_prefetch(&compiled->file.format2, keys, count);
    return count;
}

static void find(const Table *table, Slice key, LookupResult *result) {
    bool is_exact = table->lookup->match->compiled_search == SEARCH_EXACT;
    if (is_exact)
        lookup_result_look_ahead(result, look_ahead);
    int status = is_exact ? find_exactly(table, key, result) : find_longest(table, key, result);
    if (!status)
        return;
    result->matches.count = 0;
    fail_to_read(table, status, &result->error);
}

const IndexType compiled_index = {.find = find, .release = release};

bool compiled_add_digest(const Table *table, Digest *digest, Error *error) {
    const Compiled *compiled = table->index;
    int status = compiled_file_add_digest(&compiled->file, digest);
    return !status || fail_to_read(table, status, error);
}
