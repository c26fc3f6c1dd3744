#include "table/compiled.h"

#include "table/manifest.h"
#include "table/stored.h"

#include <errno.h>
#include <lmdb.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    MDB_env *environment;
    MDB_dbi database;
    VECTOR(size_t) sizes; /* of the keys, in rising order; only where the longest match wins */
    bool format_1_keys;
} Compiled;

bool compiled_exists(const LookupSpec *lookup) {
    return lookup->table_file.text &&
           (access(lookup->table_file.text, F_OK) == 0 || errno != ENOENT);
}

bool compiled_has_format_1_keys(const Table *table) {
    return table->kind == &compiled_kind && ((const Compiled *)table->index)->format_1_keys;
}

static void release(void *index) {
    Compiled *compiled = index;
    if (!compiled)
        return;
    mdb_env_close(compiled->environment);
    free(compiled->sizes.items);
    free(compiled);
}

/* The file is never written once it has its name, so it needs no lock, nor a place to put one. */
static int open_environment(Compiled *compiled, const char *path) {
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return MDB_INVALID;
    int status = mdb_env_create(&compiled->environment);
    MDB_env *environment = compiled->environment;
    /* LMDB raises this to what the file needs; otherwise it would map as much as the writer did. */
    status = status ? status : mdb_env_set_mapsize(environment, 1);
    status = status ? status
                    : mdb_env_open(environment, path,
                                   MDB_RDONLY | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOTLS, 0);
    StoredFile stored;
    if (status || (status = stored_file(environment, &stored)))
        return status;
    /* Touching a page that is missing would be a SIGBUS. */
    return fstat(stored.descriptor, &file) == 0 && file.st_size >= stored.size ? 0 : MDB_INVALID;
}

static int read_manifest(Compiled *compiled, json_t **manifest) {
    MDB_txn *transaction;
    int status = mdb_txn_begin(compiled->environment, NULL, MDB_RDONLY, &transaction);
    if (status)
        return status;
    MDB_val key = {strlen(MANIFEST_KEY), MANIFEST_KEY}, text;
    status = mdb_dbi_open(transaction, NULL, 0, &compiled->database);
    status = status ? status : mdb_get(transaction, compiled->database, &key, &text);
    *manifest = status ? NULL : json_loadb(text.mv_data, text.mv_size, JSON_ALLOW_NUL, NULL);
    /* The handle of the database lasts only if this is committed. */
    mdb_txn_commit(transaction);
    return status || *manifest ? status : MDB_INVALID;
}

static bool fail_to_open(const char *path, int status, Error *error) {
    struct stat file;
    bool unreadable = status > 0 && (stat(path, &file) != 0 || file.st_size > 0);
    if (unreadable)
        return FAIL_TABLE(error, (Place){.file = path}, "cannot open this table file: %s",
                          mdb_strerror(status));
    return FAIL_TABLE(error, (Place){.file = path},
                      "this is not a table file, or is cut short; compile it again");
}

static bool send_header(const json_t *manifest, const Load *load, const char *path) {
    const json_t *stored = json_object_get(manifest, "labels");
    size_t count = json_array_size(stored);
    if (count == 0)
        return fail_to_open(path, MDB_INVALID, load->error);
    Slice *labels = calloc(count, sizeof *labels);
    for (size_t i = 0; labels && i < count; i++) {
        const json_t *label = json_array_get(stored, i);
        labels[i] = json_is_string(label)
                        ? (Slice){json_string_value(label), json_string_length(label)}
                        : SLICE("");
    }
    Header header = {
        labels, count, json_is_true(json_object_get(manifest, "numbered")), {.file = path}, ""};
    bool ok = labels ? load->sink.header(load->sink.context, &header) : FAIL_MEMORY(load->error);
    free(labels);
    return ok;
}

bool compiled_open(Table *table, const Load *load) {
    const char *path = table->lookup->table_file.text;
    Compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled)
        return FAIL_MEMORY(load->error);
    table->kind = &compiled_kind;
    table->index = compiled;
    json_t *manifest = NULL;
    int status = open_environment(compiled, path);
    status = status ? status : read_manifest(compiled, &manifest);
    bool ok = status ? fail_to_open(path, status, load->error)
                     : manifest_check(manifest, table->lookup, load->error) &&
                           send_header(manifest, load, path);
    const json_t *sizes = json_object_get(manifest, "sizes");
    for (size_t i = 0; ok && i < json_array_size(sizes); i++)
        ok = VECTOR_ADD(compiled->sizes, (size_t)json_integer_value(json_array_get(sizes, i))) ||
             FAIL_MEMORY(load->error);
    compiled->format_1_keys = !json_object_get(manifest, "keySpelling");
    table->row_count = (size_t)json_integer_value(json_object_get(manifest, "rows"));
    json_decref(manifest);
    return ok;
}

/* LMDB's keys are short, so rows are stored under a hash and the whole key is compared. */
static int find_exactly(const Table *table, MDB_cursor *cursor, Slice key, Probe *probe) {
    unsigned char first[ROW_KEY_SIZE];
    stored_key(first, stored_hash(key), 0);
    MDB_val name = {sizeof first, first}, row;
    int status = mdb_cursor_get(cursor, &name, &row, MDB_SET_RANGE);
    for (;
         !status && name.mv_size == sizeof first && memcmp(name.mv_data, first, HASH_KEY_SIZE) == 0;
         status = mdb_cursor_get(cursor, &name, &row, MDB_NEXT))
        if (!stored_row_is_whole((Slice){row.mv_data, row.mv_size}, table->width))
            return MDB_CORRUPTED;
        else if (slice_equal(field_at(row.mv_data), key))
            probe_add_packed(probe, (Slice){row.mv_data, row.mv_size});
    return status == MDB_NOTFOUND ? 0 : status;
}

static int find_longest(const Table *table, MDB_cursor *cursor, Slice key, Probe *probe) {
    const Compiled *compiled = table->index;
    int status = 0;
    for (size_t i = compiled->sizes.count; i-- && !status && probe->matches.count == 0;)
        if (compiled->sizes.items[i] <= key.size) {
            status = find_exactly(table, cursor, slice_head(key, compiled->sizes.items[i]), probe);
            probe->inexact = compiled->sizes.items[i] < key.size;
        }
    return status;
}

static void find(const Table *table, Slice key, Probe *probe) {
    const Compiled *compiled = table->index;
    MDB_txn *transaction = NULL;
    MDB_cursor *cursor = NULL;
    int status = mdb_txn_begin(compiled->environment, NULL, MDB_RDONLY, &transaction);
    status = status ? status : mdb_cursor_open(transaction, compiled->database, &cursor);
    if (!status)
        status = table->lookup->match.value == MATCH_EXACT
                     ? find_exactly(table, cursor, key, probe)
                     : find_longest(table, cursor, key, probe);
    mdb_cursor_close(cursor);
    mdb_txn_abort(transaction);
    if (status)
        error_set(&probe->error, XMLENRICH_ERROR_TABLE, NOWHERE, "cannot read %s: %s",
                  table->lookup->table_file.text, mdb_strerror(status));
}

const Kind compiled_kind = {NULL, find, release};

bool compiled_add_digest(const Table *table, Digest *digest, Error *error) {
    StoredFile file;
    int status = stored_file(((const Compiled *)table->index)->environment, &file);
    char piece[1 << 16];
    for (off_t at = 0; !status && at < file.size;) {
        ssize_t size = pread(file.descriptor, piece, sizeof piece, at);
        if (size <= 0)
            status = size ? errno : MDB_INVALID;
        else
            digest_add(digest, (Slice){piece, (size_t)size});
        at += size;
    }
    return !status || fail_to_open(table->lookup->table_file.text, status, error);
}
