#include "table/file/manifest.h"

#include "base/name.h"
#include "xpath/parse.h"

#include <errno.h>

static const char *const search_names[] = {
    [SEARCH_EXACT] = "exact", [SEARCH_LONGEST_PREFIX] = "prefix"};

/* A setting that has its default is left out, so that a later release can add settings. */
static json_t *if_true(size_t flag) {
    return flag ? json_true() : NULL;
}

static json_t *if_differs(Number own, Number shared) {
    return own.value == shared.value ? NULL : json_boolean(own.value);
}

/* NULL where the list of labels tells whether the other columns are stored. */
static const char *describe_implied(const LookupSpec *lookup) {
    if (spec_takes_all_columns(lookup))
        return lookup->labels.count ? "all" : NULL;
    return lookup->labels.count ? NULL : "none";
}

/* A test is cut at its first =, so that "a=b" reads as the attributes that say the same. */
static json_t *describe_condition(const Condition *condition) {
    const char *test = condition->test.text, *equals = test ? strchr(test, '=') : NULL;
    if (!test)
        return json_pack("{ss ss}", "column", condition->column.text, "equals",
                         condition->equals.text);
    return equals ? json_pack("{ss% ss}", "column", test, (size_t)(equals - test), "equals",
                              equals + 1)
                  : json_pack("{ss}", "test", test);
}

/* The settings that decide what is stored. */
static json_t *describe_table(const LookupSpec *lookup) {
    static const char *const types[] = {NULL, "number", "date", "url"};
    json_t *keys = json_array(), *columns = json_array(), *where = json_array();
    FOR_EACH (key, lookup->keys)
        json_array_append_new(
            keys, json_pack("{ss* ss* ss* ss* ss* so* so*}", "label", key->column.text, "type",
                            types[key->type.value], "format", key->format.text, "locale",
                            key->locale.text, "tablePattern", key->table_pattern.text, "ignoreCase",
                            if_differs(key->ignore_case, lookup->ignore_case), "trim",
                            if_differs(key->trim, lookup->trim)));
    FOR_EACH (label, lookup->labels)
        json_array_append_new(columns, json_string(label->text));
    FOR_EACH (condition, lookup->conditions)
        json_array_append_new(where, describe_condition(condition));
    return json_pack("{so so so ss* so* so* so* ss* ss* so*}", "keyColumn",
                     json_list_of_size(keys, lookup->keys.count), "valueMap",
                     json_list_of_size(columns, lookup->labels.count), "where",
                     json_list_of_size(where, lookup->conditions.count), "match",
                     lookup->match == &exact_index ? NULL : lookup->match->word, "ignoreCase",
                     if_true(lookup->ignore_case.value), "removeDiacriticalMarks",
                     if_true(lookup->remove_marks.value), "trim",
                     lookup->trim.value ? NULL : json_false(), "onMultiple",
                     lookup->on_multiple.value == MULTIPLE_FAIL ? "fail" : NULL, "columns",
                     describe_implied(lookup), "matchEmpty", if_true(lookup->match_empty.value));
}

/* Three members stand in every manifest, with these values unless the source gives others. */
static json_t *describe_source(const SourceSpec *source) {
    json_t *all = json_pack("{s{si} s[] s[]}", "text", "skipRows", 0, "file", "xmlColumns");
    json_t *own = source->type ? source->type->describe(source) : json_object();
    bool ok = json_object_update(all, own) == 0;
    json_decref(own);
    if (ok)
        return all;
    json_decref(all);
    return NULL;
}

/* Adds the bindings that `expr`, and the expressions after it, use. False if memory ran out. */
static bool add_bindings(json_t *bindings, const Expr *expr, Arena *arena) {
    for (; expr; expr = expr->next) {
        if (!add_bindings(bindings, expr->operands, arena) ||
            !add_bindings(bindings, expr->predicates, arena))
            return false;
        for (const Step *step = expr->steps; step; step = step->next) {
            if (!add_bindings(bindings, step->predicates, arena))
                return false;
            if (!step->uri)
                continue;
            const char *prefix = arena_copy(arena, name_prefix(step->name));
            if (!prefix || json_object_set_new(bindings, prefix, json_string(step->uri)) != 0)
                return false;
        }
    }
    return true;
}

static bool add_bindings_of(json_t *bindings, Setting xpath, const Pairs *namespaces,
                            Error *error) {
    Arena arena = {0};
    const Expr *expr = xpath_parse(&arena, xpath, namespaces, error);
    bool ok = expr != NULL;
    if (ok && !add_bindings(bindings, expr, &arena))
        ok = FAIL_MEMORY(error);
    arena_free(&arena);
    return ok;
}

/* The URI of each bound prefix that an xmlSource uses. NULL on failure. */
static json_t *describe_namespaces(const XmlSpec *xml, Error *error) {
    json_t *bindings = json_object();
    bool ok = bindings || FAIL_MEMORY(error);
    if (ok && xml->rows.text)
        ok = add_bindings_of(bindings, xml->rows, &xml->namespaces, error);
    FOR_EACH (select, xml->selects)
        ok = ok && add_bindings_of(bindings, *select, &xml->namespaces, error);
    if (ok)
        return bindings;
    json_decref(bindings);
    return NULL;
}

json_t *manifest_new(const LookupSpec *lookup, Error *error) {
    json_t *namespaces = describe_namespaces(&lookup->source.xml, error);
    if (!namespaces)
        return NULL;
    errno = 0;
    json_t *manifest =
        json_pack("{ss so so so}", "search", search_names[lookup->match->compiled_search],
                  "settings", describe_table(lookup), "source", describe_source(&lookup->source),
                  "namespaces", namespaces);
    /* Short of memory, Jansson leaves an optional member out and does not say so. */
    if (manifest && errno != ENOMEM)
        return manifest;
    json_decref(manifest);
    FAIL_MEMORY(error);
    return NULL;
}

/* The name of a member of `one` that `other` does not have alike, or NULL. */
static const char *find_unlike(json_t *one, const json_t *other) {
    for (void *at = json_object_iter(one); at; at = json_object_iter_next(one, at))
        if (!json_equal(json_object_iter_value(at),
                        json_object_get(other, json_object_iter_key(at))))
            return json_object_iter_key(at);
    return NULL;
}

/* The name of a member in which two manifests' objects called `name` differ, or NULL. A member that
 * only one has, perhaps from a later release, counts as a difference. */
static const char *find_difference(const json_t *one, const json_t *other, const char *name) {
    json_t *left = json_object_get(one, name), *right = json_object_get(other, name);
    const char *member = find_unlike(left, right);
    return member ? member : find_unlike(right, left);
}

static bool check_search(const json_t *stored, const json_t *own, Place place, Error *error) {
    const json_t *search = json_object_get(stored, "search");
    if (json_equal(search, json_object_get(own, "search")))
        return true;
    return FAIL_TABLE(error, place,
                      "this table file needs the search '%s', which this xmlenrich does not have "
                      "for such a lookup; use a newer one, or compile it again",
                      json_is_string(search) ? json_string_value(search) : "");
}

static bool compare(const json_t *stored, uint32_t version, const json_t *own,
                    const LookupSpec *lookup, Error *error) {
    Place place = {.file = lookup->table_file.text};
    bool has_source = lookup->source.type != NULL;
    const char *setting = find_difference(own, stored, "settings");
    if (!setting && has_source && find_difference(own, stored, "source"))
        setting = "the source";
    if (setting)
        return FAIL_TABLE(error, place,
                          "this was made with other settings for %s; compile it again", setting);
    if (version == 1)
        return true;
    const char *prefix = has_source ? find_difference(own, stored, "namespaces") : NULL;
    if (prefix)
        return FAIL_TABLE(error, place,
                          "this was made with another namespace binding for the prefix '%s'; "
                          "compile it again",
                          prefix);
    return check_search(stored, own, place, error);
}

bool manifest_check(const json_t *manifest, uint32_t version, const LookupSpec *lookup,
                    Error *error) {
    json_t *own = manifest_new(lookup, error);
    bool ok = own && compare(manifest, version, own, lookup, error);
    json_decref(own);
    return ok;
}

bool manifest_check_sharing(const LookupSpec *first, const LookupSpec *second, Error *error) {
    json_t *one = manifest_new(first, error), *other = one ? manifest_new(second, error) : NULL;
    const char *setting = other ? find_difference(one, other, "settings") : NULL;
    if (setting)
        error_set(error, XMLENRICH_ERROR_CONFIG, second->table_file.place,
                  "'%s' and '%s' differ in %s, so each needs a tableFile of its own", first->name,
                  second->name, setting);
    bool ok = other && !setting;
    json_decref(one);
    json_decref(other);
    return ok;
}
