#include "table/file/provenance.h"

#include "io/path.h"
#include "source/sql/connection_string.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A hash or a time, as the manifest spells it. */
typedef struct {
    char text[48];
} Spelling;

static Spelling spell_hash(XXH128_hash_t hash) {
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%016" PRIx64 "%016" PRIx64, hash.high64,
             hash.low64);
    return spelling;
}

static Spelling spell_time(const struct stat *file) {
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%lld.%09ld", (long long)file->st_mtim.tv_sec,
             file->st_mtim.tv_nsec);
    return spelling;
}

static bool has_member(const json_t *object, const char *name, Spelling spelling) {
    const char *own = json_string_value(json_object_get(object, name));
    return own && strcmp(own, spelling.text) == 0;
}

static bool hash_file(const char *path, Spelling *hash, Error *error) {
    FILE *file = fopen(path, "rbe");
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    char piece[1 << 15];
    for (size_t size; file && (size = fread(piece, 1, sizeof piece, file));)
        XXH3_128bits_update(&state, piece, size);
    bool ok = (file && !ferror(file)) ||
              FAIL_TABLE(error, (Place){.file = path}, "cannot read: %s", strerror(errno));
    if (file)
        fclose(file);
    *hash = spell_hash(XXH3_128bits_digest(&state));
    return ok;
}

/* False, with `file` zeroed, if `path` is absent or is a pipe, of which nothing can be known. */
static bool stat_regular(const char *path, struct stat *file) {
    if (stat(path, file) == 0 && S_ISREG(file->st_mode))
        return true;
    *file = (struct stat){0};
    return false;
}

/* NULL on failure. */
static json_t *describe_content(const char *path, const struct stat *file, Error *error) {
    Spelling hash, time = spell_time(file);
    if (!hash_file(path, &hash, error))
        return NULL;
    json_t *record = json_pack("{sI ss ss}", "size", (json_int_t)file->st_size, "time", time.text,
                               "hash", hash.text);
    if (!record)
        FAIL_MEMORY(error);
    return record;
}

/* Sets `*differs` if the file is there, and is not as `record` describes it. */
static bool compare_content(const json_t *record, const char *path, bool *differs, Error *error) {
    struct stat file;
    *differs = false;
    if (!stat_regular(path, &file))
        return true;
    *differs = !json_is_object(record) ||
               json_integer_value(json_object_get(record, "size")) != file.st_size;
    if (*differs || has_member(record, "time", spell_time(&file)))
        return true;
    Spelling hash;
    if (!hash_file(path, &hash, error))
        return false;
    *differs = !has_member(record, "hash", hash);
    return true;
}

/* What a connection's settings say of its database. Nothing is connected to. */
typedef struct {
    Spelling identity;
    bool has_file; /* the database is an SQLite file that exists; if not, ignore the rest */
    char path[PATH_MAX];
    Spelling path_hash;
    struct stat file;
} DatabaseIdentity;

static bool find_database(DatabaseIdentity *database, const SqlSpec *spec, Error *error) {
    Buffer identity = {0}, name = {0};
    connection_string_add_identity(&identity, spec);
    database->identity = spell_hash(XXH3_128bits(identity.data, identity.size));
    errno = 0;
    database->has_file = connection_string_add_database_file(&name, spec) &&
                         realpath(buffer_text(&name), database->path) &&
                         stat_regular(database->path, &database->file);
    if (database->has_file)
        database->path_hash = spell_hash(XXH3_128bits(database->path, strlen(database->path)));
    bool failed = identity.failed || name.failed || errno == ENOMEM;
    buffer_free(&identity);
    buffer_free(&name);
    return !failed || FAIL_MEMORY(error);
}

void provenance_init(Provenance *provenance, const LookupSpec *lookup) {
    *provenance = (Provenance){.lookup = lookup};
}

void provenance_free(Provenance *provenance) {
    free(provenance->files.items);
}

static bool record_database(Provenance *provenance, json_t *manifest, Error *error) {
    const SqlSpec *spec = &provenance->lookup->source.sql;
    DatabaseIdentity database;
    if (!find_database(&database, spec, error))
        return false;
    /* Nothing shows whom else a server would let read its rows. */
    if (database.has_file)
        readers_add(&provenance->readers, database.path, &database.file);
    else
        provenance->readers.class = READERS_OWNER;
    json_t *file = NULL;
    if (database.has_file && !(file = describe_content(database.path, &database.file, error)))
        return false;
    json_t *record = json_pack("{ss ss* so*}", "identity", database.identity.text, "path",
                               file ? database.path_hash.text : NULL, "file", file);
    bool is_whole = json_object_size(record) == (database.has_file ? 3 : 1);
    if (json_object_set_new(manifest, "database", record) != 0 || !is_whole)
        return FAIL_MEMORY(error);
    return true;
}

static bool record_file(Provenance *provenance, const char *path, json_t *list, Error *error) {
    struct stat file;
    json_t *record = stat_regular(path, &file) ? describe_content(path, &file, error) : json_null();
    if (!record)
        return false;
    readers_add(&provenance->readers, path, &file);
    if (json_array_append_new(list, record) != 0 || !VECTOR_ADD(provenance->files, file))
        return FAIL_MEMORY(error);
    return true;
}

bool provenance_record(Provenance *provenance, json_t *manifest, Error *error) {
    const SourceSpec *source = &provenance->lookup->source;
    json_t *list = json_array();
    if (json_object_set_new(manifest, "files", list) != 0)
        return FAIL_MEMORY(error);
    const char *path;
    for (size_t i = 0; (path = source_file(source, i)); i++)
        if (!record_file(provenance, path, list, error))
            return false;
    const char *configuration = source->type == &inline_rows_source ? source->place.file : NULL;
    struct stat file;
    if (configuration && stat_regular(configuration, &file))
        readers_add(&provenance->readers, configuration, &file);
    return source->type != &odbc_source || record_database(provenance, manifest, error);
}

bool provenance_confirm(const Provenance *provenance, Error *error) {
    for (size_t i = 0; i < provenance->files.count; i++) {
        const char *path = source_file(&provenance->lookup->source, i);
        struct stat now;
        stat_regular(path, &now);
        if (!is_same_version(&provenance->files.items[i], &now))
            return FAIL_TABLE(error, (Place){.file = provenance->lookup->table_file.text},
                              "%s has changed while it was being compiled; compile it again", path);
    }
    return true;
}

/* False where the connection's DSN is not defined. */
static bool names_a_driver(const SqlSpec *spec) {
    Buffer driver = {0};
    bool named = connection_string_add_setting(&driver, spec, "Driver");
    buffer_free(&driver);
    return named;
}

/* An SQLite file in the same place is the same database, whatever has been written to it. One in
 * another folder is the same if it is a copy. */
static bool check_database(const json_t *record, const LookupSpec *lookup, Error *error) {
    const SqlSpec *spec = &lookup->source.sql;
    const json_t *file = json_object_get(record, "file");
    if (!record || !spec->connection_string.text || (file && !names_a_driver(spec)))
        return true;
    DatabaseIdentity database;
    if (!find_database(&database, spec, error))
        return false;
    if (database.has_file && has_member(record, "path", database.path_hash))
        return true;
    bool differs = !has_member(record, "identity", database.identity);
    if (!differs && database.has_file && !compare_content(file, database.path, &differs, error))
        return false;
    return !differs || FAIL_TABLE(error, (Place){.file = lookup->table_file.text},
                                  "this was made from another database, or as another user, than "
                                  "the connection names; compile it again");
}

bool provenance_check(const json_t *manifest, const LookupSpec *lookup, Error *error) {
    const json_t *files = json_object_get(manifest, "files");
    const char *path;
    for (size_t i = 0; (path = source_file(&lookup->source, i)); i++) {
        bool differs;
        if (!compare_content(json_array_get(files, i), path, &differs, error))
            return false;
        if (differs)
            return FAIL_TABLE(error, (Place){.file = lookup->table_file.text},
                              "%s has changed since this was made from it; compile it again", path);
    }
    return check_database(json_object_get(manifest, "database"), lookup, error);
}
