/* Looking up one key, with no document. */
#include "pipeline/stage.h"
#include "table/key.h"

static const Join *find_join(const Stage *stage, const char *name, Error *error) {
    Buffer names = {0};
    const Join *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < stage->count; i++) {
        const char *own = stage->lookups[i].spec->name;
        buffer_add_listed(&names, slice_of(own));
        if (!name || strcmp(name, own) == 0) {
            found = &stage->joins[i];
            matches++;
        }
    }
    if (matches != 1 && name)
        error_set(error, XMLENRICH_ERROR_CONFIG, NOWHERE, "%s lookup is called '%s'; there are: %s",
                  matches ? "more than one" : "no", name, buffer_text(&names));
    else if (matches != 1)
        error_set(error, XMLENRICH_ERROR_CONFIG, NOWHERE,
                  "--stage must name one of the lookups: %s", buffer_text(&names));
    buffer_free(&names);
    return matches == 1 ? found : NULL;
}

static bool find_rows(const Join *join, const char *const *parts, size_t count, Rows *rows,
                      Error *error) {
    if (count != 1)
        return FAIL_CONFIG(error, NOWHERE, "the key of '%s' has 1 part, not %zu",
                           join->lookup->spec->name, count);
    if (!text_is_utf8(slice_of(parts[0])))
        return FAIL_CONFIG(error, NOWHERE, "the key is not UTF-8");
    Buffer scratch = {0};
    Slice key = key_of(slice_of(parts[0]), SIZE_MAX, &scratch);
    hash_find(join->table.rows, &key, 1, rows);
    bool ok = !scratch.failed || FAIL_MEMORY(error);
    buffer_free(&scratch);
    return ok;
}

static bool give_values(const Join *join, Rows rows, xmlenrich_value_fn *callback, void *context,
                        Error *error) {
    Slice *values = calloc(join->table.width + 1, sizeof *values);
    if (!values)
        return FAIL_MEMORY(error);
    row_values(join_choose(join, rows), values, join->table.width);
    FOR_EACH (output, join->outputs) {
        Slice value = output_value(output, values);
        callback(context, output->name.data, value.data, value.size);
    }
    free(values);
    return true;
}

xmlenrich_answer xmlenrich_get(xmlenrich_stage *stage, const char *lookup, const char *const *key,
                               size_t count, xmlenrich_value_fn *callback, void *context,
                               xmlenrich_error *error) {
    Error failure;
    Rows rows;
    const Join *join = find_join(stage, lookup, &failure);
    if (join && find_rows(join, key, count, &rows, &failure) &&
        (!rows.first || give_values(join, rows, callback, context, &failure)))
        return rows.first ? XMLENRICH_HIT : XMLENRICH_MISS;
    error_export(error, &failure);
    return XMLENRICH_FAILED;
}
