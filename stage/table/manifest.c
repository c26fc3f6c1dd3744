#include "table/manifest.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unicode/uchar.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Jansson refuses to append NULL, so a list that is too short shows that something failed. */
static json_t *whole(json_t *list, size_t count) {
    if (json_array_size(list) == count)
        return list;
    json_decref(list);
    return NULL;
}

/* A setting that has its default is left out, so that a later release can add settings. */
static json_t *if_true(size_t flag) {
    return flag ? json_true() : NULL;
}

static json_t *if_differs(Number own, Number shared) {
    return own.value == shared.value ? NULL : json_boolean(own.value);
}

/* The settings that decide what is stored. */
static json_t *describe_table(const LookupSpec *lookup) {
    static const char *const types[] = {NULL, "number", "date"};
    json_t *keys = json_array(), *columns = json_array(), *where = json_array();
    FOR_EACH (key, lookup->keys)
        json_array_append_new(
            keys, json_pack("{ss* ss* ss* ss* ss* so* so*}", "label", key->column.text, "type",
                            types[key->type.value], "format", key->format.text, "locale",
                            key->locale.text, "tablePattern", key->table_pattern.text, "ignoreCase",
                            if_differs(key->ignore_case, lookup->ignore_case), "trim",
                            if_differs(key->trim, lookup->trim)));
    FOR_EACH (column, lookup->columns)
        json_array_append_new(columns, json_string(column->label.text));
    FOR_EACH (condition, lookup->conditions)
        json_array_append_new(
            where, json_pack("{ss ss}", "column", condition->name, "equals", condition->value));
    return json_pack(
        "{so so so ss* so* so* so* ss* ss*}", "keyColumn", whole(keys, lookup->keys.count),
        "valueMap", whole(columns, lookup->columns.count), "where",
        whole(where, lookup->conditions.count), "match",
        lookup->match.value ? match_words[lookup->match.value] : NULL, "ignoreCase",
        if_true(lookup->ignore_case.value), "removeDiacriticalMarks",
        if_true(lookup->remove_marks.value), "trim", lookup->trim.value ? NULL : json_false(),
        "onMultiple", lookup->on_multiple.value == MULTIPLE_FAIL ? "fail" : NULL, "columns",
        lookup->implied.value == IMPLIED_NONE ? "none" : NULL);
}

static json_t *describe_file(const FileSpec *file) {
    return json_pack("{ss* ss* ss* ss* ss* so* sI}", "separator", file->separator.text, "quote",
                     file->quote.text, "escape", file->escape.text, "comment", file->comment.text,
                     "encoding", file->encoding.text, "hasColumnLabels",
                     if_true(file->has_labels.value), "skipRows",
                     (json_int_t)file->skip_rows.value);
}

/* How the source is read. Not where it is, so that it can move; and no password. */
static json_t *describe_source(const SourceSpec *source) {
    json_t *files = json_array(), *columns = json_array();
    FOR_EACH (file, source->files)
        json_array_append_new(files, describe_file(file));
    for (size_t i = 0; i < source->xml.labels.count; i++)
        json_array_append_new(columns,
                              json_pack("{ss ss}", "label", source->xml.labels.items[i].text,
                                        "select", source->xml.selects.items[i].text));
    return json_pack("{so so ss* ss* ss* so}", "text", describe_file(&source->file), "file",
                     whole(files, source->files.count), "rows", source->rows.text, "sqlQuery",
                     source->sql.query.text, "xmlRows", source->xml.rows.text, "xmlColumns",
                     whole(columns, source->xml.labels.count));
}

enum { FACT_SIZE = 48 };

static bool hash_file(const char *path, char *text, Error *error) {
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
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    snprintf(text, FACT_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return ok;
}

/* False if it is not there, or is a pipe, of which nothing can be known. */
static bool look_at(const char *path, json_int_t *size, char *time) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    *size = file.st_size;
    snprintf(time, FACT_SIZE, "%lld.%09ld", (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    return true;
}

json_t *manifest_new(const LookupSpec *lookup, Error *error) {
    json_t *files = json_array();
    size_t count = 0;
    for (const char *path; (path = source_file(&lookup->source, count)); count++) {
        json_int_t size;
        char time[FACT_SIZE], hash[FACT_SIZE];
        bool known = look_at(path, &size, time);
        if (known && !hash_file(path, hash, error)) {
            json_decref(files);
            return NULL;
        }
        json_array_append_new(
            files, known ? json_pack("{sI ss ss}", "size", size, "time", time, "hash", hash)
                         : json_null());
    }
    json_t *manifest =
        json_pack("{si si ss so so so}", "version", FORMAT_VERSION, "keySpelling", 2, "unicode",
                  U_UNICODE_VERSION, "settings", describe_table(lookup), "source",
                  describe_source(&lookup->source), "files", whole(files, count));
    return manifest || FAIL_MEMORY(error) ? manifest : NULL;
}

static bool is_field(const json_t *object, const char *name, const char *text) {
    const char *own = json_string_value(json_object_get(object, name));
    return own && strcmp(own, text) == 0;
}

static bool check_file(const json_t *facts, const char *path, Place place, Error *error) {
    json_int_t size;
    char time[FACT_SIZE], hash[FACT_SIZE];
    if (!look_at(path, &size, time))
        return true;
    bool same_size = facts && json_integer_value(json_object_get(facts, "size")) == size;
    if (same_size && is_field(facts, "time", time))
        return true;
    if (same_size && !hash_file(path, hash, error))
        return false;
    return (same_size && is_field(facts, "hash", hash)) ||
           FAIL_TABLE(error, place, "%s has changed since this was made from it; compile it again",
                      path);
}

/* The name of a member of `one` that `other` does not have alike, or NULL. */
static const char *find_unlike(json_t *one, const json_t *other) {
    for (void *at = json_object_iter(one); at; at = json_object_iter_next(one, at))
        if (!json_equal(json_object_iter_value(at),
                        json_object_get(other, json_object_iter_key(at))))
            return json_object_iter_key(at);
    return NULL;
}

/* The name of a setting that differs, or NULL. One that this release does not know does. */
static const char *find_difference(const json_t *manifest, json_t *settings, const json_t *source) {
    json_t *stored = json_object_get(manifest, "settings");
    const char *name = find_unlike(settings, stored);
    name = name ? name : find_unlike(stored, settings);
    return !name && source && !json_equal(source, json_object_get(manifest, "source"))
               ? "the source"
               : name;
}

bool manifest_check(const json_t *manifest, const LookupSpec *lookup, Error *error) {
    Place place = {.file = lookup->table_file.text};
    json_int_t version = json_integer_value(json_object_get(manifest, "version"));
    if (version != FORMAT_VERSION)
        return FAIL_TABLE(error, place,
                          "this table file has format version %lld, and this xmlenrich reads "
                          "version %d; use a newer one, or compile it again",
                          (long long)version, FORMAT_VERSION);
    bool has_source = lookup->source.kind != SOURCE_NONE;
    json_t *settings = describe_table(lookup),
           *source = has_source ? describe_source(&lookup->source) : NULL;
    const char *other = find_difference(manifest, settings, source), *path;
    bool ok =
        !settings || (has_source && !source)
            ? FAIL_MEMORY(error)
            : !other ||
                  FAIL_TABLE(error, place,
                             "this was made with other settings for %s; compile it again", other);
    json_decref(settings);
    json_decref(source);
    for (size_t i = 0; ok && (path = source_file(&lookup->source, i)); i++)
        ok = check_file(json_array_get(json_object_get(manifest, "files"), i), path, place, error);
    return ok;
}
