/* Writing a table file. Rows are first spread over temporary files by their hashes; each of those
 * is small enough to sort in memory, and LMDB is quick when it is only appended to. */
#include "table/compiled.h"

#include "base/file.h"
#include "table/manifest.h"
#include "table/repeats.h"
#include "table/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lmdb.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAP_BITS = 8, HEAPS = 1 << HEAP_BITS };

/* In a heap, each is followed by its row. */
typedef struct {
    uint64_t hash;
    size_t position, size;
    RowPlace place;
} Entry;

typedef struct {
    Entry entry;
    const char *row;
} Sorted;

typedef struct {
    const LookupSpec *lookup;
    Error *error;
    char *destination; /* what a symbolic link leads to; NULL if there is no file yet */
    mode_t mode;
    Buffer path; /* the temporary name */
    FILE *heaps[HEAPS];
    size_t rows, bytes;
    Buffer buffer, has_size;
    VECTOR(Sorted) sorted;
    MDB_env *environment;
    Conflicts conflicts;
} Compiler;

static bool fail(const Compiler *compiler, int status) {
    return FAIL_TABLE(compiler->error, (Place){.file = compiler->lookup->table_file.text},
                      "cannot write this table file: %s", mdb_strerror(status));
}

/* A slip in the configuration must not cost a file that is something else, such as the source. */
static bool check_destination(Compiler *compiler) {
    const char *path = compiler->lookup->table_file.text;
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT || fail(compiler, errno);
    /* LMDB's mark follows the header of its first page. */
    uint32_t head[5] = {0};
    FILE *file = S_ISREG(old.st_mode) ? fopen(path, "rbe") : NULL;
    bool replaceable = file && (old.st_size == 0 ||
                                (fread(head, sizeof head, 1, file) == 1 && head[4] == 0xBEEFC0DE));
    if (file)
        fclose(file);
    if (!replaceable)
        return FAIL_TABLE(compiler->error, (Place){.file = path},
                          "this is not a table file, so it is not replaced; move it away, or name "
                          "another tableFile");
    compiler->mode = old.st_mode & ACCESSPERMS;
    return (compiler->destination = realpath(path, NULL)) || fail(compiler, errno);
}

static const char *destination_of(const Compiler *compiler) {
    return compiler->destination ? compiler->destination : compiler->lookup->table_file.text;
}

static bool choose_name(Compiler *compiler) {
    Slice folder = path_folder(destination_of(compiler));
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0)
        return fail(compiler, errno);
    buffer_format(&compiler->path, "%.*s.xmlenrich-%016" PRIx64, (int)folder.size, folder.data,
                  number);
    return !compiler->path.failed || FAIL_MEMORY(compiler->error);
}

/* Beside the table file, where there must be room anyway; /tmp is often memory. */
static FILE *open_heap(Compiler *compiler) {
    FILE *heap = fopen(compiler->path.data, "w+bxe");
    if (heap)
        unlink(compiler->path.data);
    return heap;
}

static void note_size(Buffer *has_size, size_t size) {
    while (has_size->size <= size && !has_size->failed)
        buffer_add_byte(has_size, false);
    if (!has_size->failed)
        has_size->data[size] = true;
}

static bool spread(void *context, Slice key, const Slice *values, size_t count,
                   const RowPlace *place) {
    Compiler *compiler = context;
    compiler->buffer.size = 0;
    row_pack(&compiler->buffer, key, values, count);
    if (compiler->lookup->match.value != MATCH_EXACT)
        note_size(&compiler->has_size, key.size);
    if (compiler->buffer.failed || compiler->has_size.failed)
        return FAIL_MEMORY(compiler->error);
    Entry entry = {stored_hash(key), compiler->rows++, compiler->buffer.size, *place};
    FILE **heap = &compiler->heaps[entry.hash >> (64 - HEAP_BITS)];
    compiler->bytes += sizeof entry + entry.size;
    return ((*heap || (*heap = open_heap(compiler))) &&
            fwrite(&entry, sizeof entry, 1, *heap) == 1 &&
            fwrite(compiler->buffer.data, entry.size, 1, *heap) == 1) ||
           fail(compiler, errno);
}

static int by_hash(const void *left, const void *right) {
    const Entry *a = &((const Sorted *)left)->entry, *b = &((const Sorted *)right)->entry;
    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash)
                              : (a->position > b->position) - (a->position < b->position);
}

/* These return 0, or else an errno or a status of LMDB's. */

static int sort_heap(Compiler *compiler, FILE *heap) {
    off_t size = ftello(heap);
    compiler->buffer.size = compiler->sorted.count = 0;
    char *bytes = size > 0 ? buffer_room(&compiler->buffer, (size_t)size) : NULL;
    if (!bytes || fseeko(heap, 0, SEEK_SET) != 0 || fread(bytes, (size_t)size, 1, heap) != 1)
        return errno ? errno : EIO;
    for (const char *at = bytes; at < bytes + size;) {
        Sorted sorted = {.row = at + sizeof(Entry)};
        memcpy(&sorted.entry, at, sizeof(Entry));
        at = sorted.row + sorted.entry.size;
        if (!VECTOR_ADD(compiler->sorted, sorted))
            return ENOMEM;
    }
    if (compiler->sorted.count)
        qsort(compiler->sorted.items, compiler->sorted.count, sizeof(Sorted), by_hash);
    return 0;
}

static Slice values_of(const Sorted *sorted) {
    Slice position = field_at(slice_end(field_at(sorted->row)));
    return slice_between(slice_end(position), sorted->row + sorted->entry.size);
}

static void note_conflicts(Compiler *compiler) {
    const Sorted *first = NULL;
    bool noted = false;
    FOR_EACH (sorted, compiler->sorted) {
        if (!first || !slice_equal(field_at(first->row), field_at(sorted->row))) {
            first = sorted;
            noted = false;
        } else if (!noted && !slice_equal(values_of(first), values_of(sorted))) {
            conflicts_note(&compiler->conflicts, field_at(sorted->row), &sorted->entry.place);
            noted = true;
        }
    }
}

/* Stores the sorted rows or, if it is not NULL, the manifest. */
static int store(const Compiler *compiler, const char *manifest) {
    MDB_txn *transaction;
    MDB_dbi database;
    int status = mdb_txn_begin(compiler->environment, NULL, 0, &transaction);
    if (status)
        return status;
    status = mdb_dbi_open(transaction, NULL, 0, &database);
    if (!status && manifest)
        status = mdb_put(transaction, database, &(MDB_val){strlen(MANIFEST_KEY), MANIFEST_KEY},
                         &(MDB_val){strlen(manifest), (void *)manifest}, 0);
    for (size_t i = 0; !status && !manifest && i < compiler->sorted.count; i++) {
        const Sorted *sorted = &compiler->sorted.items[i];
        unsigned char key[ROW_KEY_SIZE];
        stored_key(key, sorted->entry.hash, (uint32_t)sorted->entry.position);
        status = mdb_put(transaction, database, &(MDB_val){sizeof key, key},
                         &(MDB_val){sorted->entry.size, (void *)sorted->row}, MDB_APPEND);
    }
    if (status)
        mdb_txn_abort(transaction);
    return status ? status : mdb_txn_commit(transaction);
}

/* LMDB may leave free pages at the end unwritten, which would look like a file cut short. */
static int seal(MDB_env *environment) {
    StoredFile file;
    int status = stored_file(environment, &file);
    if (status)
        return status;
    return ftruncate(file.descriptor, file.size) || fsync(file.descriptor) ? errno : 0;
}

static int write_all(Compiler *compiler, const char *manifest) {
    enum { SPARE = 32 << 20 };
    int status = mdb_env_create(&compiler->environment);
    if (status ||
        (status = mdb_env_set_mapsize(compiler->environment,
                                      3 * (compiler->bytes + strlen(manifest)) + SPARE)) ||
        (status = mdb_env_open(compiler->environment, compiler->path.data,
                               MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC,
                               compiler->destination ? S_IRUSR | S_IWUSR : DEFFILEMODE)))
        return status;
    status = stored_file(compiler->environment, &(StoredFile){0});
    status = status ? status : store(compiler, manifest);
    for (size_t i = 0; !status && i < HEAPS; i++) {
        if (!compiler->heaps[i] || (status = sort_heap(compiler, compiler->heaps[i])))
            continue;
        fclose(compiler->heaps[i]);
        compiler->heaps[i] = NULL;
        note_conflicts(compiler);
        status = store(compiler, NULL);
    }
    return status ? status : seal(compiler->environment);
}

/* The manifest's text, with what is known only once the source has been read; or NULL. */
static char *complete(json_t *manifest, const Compiler *compiler, const Header *header) {
    json_t *labels = json_array(), *sizes = json_array();
    int failed = 0;
    for (size_t i = 0; i < header->count; i++)
        failed |= json_array_append_new(
            labels, json_stringn(header->labels[i].data, header->labels[i].size));
    for (size_t size = 0; size < compiler->has_size.size; size++)
        failed |= compiler->has_size.data[size] &&
                  json_array_append_new(sizes, json_integer((json_int_t)size));
    failed |= json_object_update_new(manifest, json_pack("{so so sb sI}", "labels", labels, "sizes",
                                                         sizes, "numbered", header->numbered,
                                                         "rows", (json_int_t)compiler->rows));
    size_t size = failed ? 0 : json_dumpb(manifest, NULL, 0, JSON_COMPACT);
    char *text = size ? calloc(size + 1, 1) : NULL;
    if (text && json_dumpb(manifest, text, size, JSON_COMPACT) == size)
        return text;
    free(text);
    return NULL;
}

static bool compile(Compiler *compiler, json_t *manifest, const Loading *given) {
    Loading loading = *given;
    loading.outlet = (Outlet){spread, compiler};
    Store source = {0};
    bool ok = (store_add(&source, compiler->lookup) || FAIL_MEMORY(compiler->error)) &&
              store_load(&source, &loading, compiler->error) &&
              manifest_check(manifest, compiler->lookup, compiler->error);
    char *text = ok ? complete(manifest, compiler, &source.header) : NULL;
    int status = text ? write_all(compiler, text) : ENOMEM;
    free(text);
    store_free(&source);
    return ok && (status == 0 || fail(compiler, status)) &&
           conflicts_report(&compiler->conflicts, compiler->lookup, given->warnings,
                            compiler->error) &&
           (((!compiler->destination || chmod(compiler->path.data, compiler->mode) == 0) &&
             rename(compiler->path.data, destination_of(compiler)) == 0) ||
            fail(compiler, errno));
}

bool compiled_write(const LookupSpec *lookup, const Loading *loading, Error *error) {
    Compiler compiler = {lookup, .error = error};
    json_t *manifest =
        check_destination(&compiler) && choose_name(&compiler) ? manifest_new(lookup, error) : NULL;
    bool ok = manifest && compile(&compiler, manifest, loading);
    if (!ok && manifest)
        unlink(compiler.path.data);
    for (size_t i = 0; i < HEAPS; i++)
        if (compiler.heaps[i])
            fclose(compiler.heaps[i]);
    mdb_env_close(compiler.environment);
    json_decref(manifest);
    free(compiler.sorted.items);
    free(compiler.destination);
    buffer_free(&compiler.buffer);
    buffer_free(&compiler.has_size);
    buffer_free(&compiler.path);
    return ok;
}
