#include "config/validate.h"

#include "base/name.h"
#include "base/text.h"

Slice take_listed_name(Slice *list) {
    const char *bar = memchr(list->data, '|', list->size);
    Slice name = slice_between(list->data, bar ? bar : slice_end(*list));
    *list = slice_from(*list, name.size + (bar != NULL));
    return text_trim(name);
}

static bool check_connection(const SqlSpec *sql, Error *error) {
    if (sql->connection_string.text && sql->pool.text)
        return FAIL_CONFIG(error, sql->pool.place,
                           "give either connectionString or connectionPoolName, not both");
    if (!sql->connection_string.text && !sql->pool.text)
        return FAIL_CONFIG(error, sql->query.place,
                           "sqlQuery needs a connectionString or a connectionPoolName");
    return true;
}

static bool check_key(const KeySpec *key, size_t count, Error *error) {
    Place place = key->column.place;
    if (!key->column.text && !key->start.text && count > 1)
        return FAIL_CONFIG(error, place, "each keyColumn of a composite key must name its column");
    if (key->document_format.text && key->type.value != KEY_DATE)
        return FAIL_CONFIG(error, place, "%s is a date pattern, so it needs type=\"date\"",
                           key->format.text ? "format" : "documentFormat");
    if (key->locale.text && key->type.value == KEY_TEXT && !key->start.text)
        return FAIL_CONFIG(error, place, "locale needs type=\"number\" or type=\"date\"");
    if (key->document_locale.text && key->type.value == KEY_TEXT)
        return FAIL_CONFIG(error, place, "documentLocale needs type=\"number\" or type=\"date\"");
    return true;
}

static bool check_name(Setting name, Error *error) {
    Slice text = slice_of(name.text ? name.text : "absent");
    return (name_is_portable(text) && !slice_is(text, "xmlns") &&
            !slice_is(name_prefix(text), "xmlns")) ||
           FAIL_CONFIG(error, name.place, "'%s' cannot be the name of an attribute or element%s",
                       name.text,
                       name_is_qualified(text) && !name_is_portable(text)
                           ? ", since expat and Java would refuse it"
                           : "");
}

static bool check_text(Setting text, Error *error) {
    return !text.text || text_find_non_xml(slice_of(text.text)) == strlen(text.text) ||
           FAIL_CONFIG(error, text.place, "'%s' has a character that XML cannot hold", text.text);
}

static bool check_before(const WriteSpec *write, Error *error) {
    if (write->form.value != WRITE_CHILDREN)
        return FAIL_CONFIG(error, write->before.place, "before needs writeAs to be children");
    Slice list = slice_of(write->before.text);
    do {
        if (!name_is_qualified(take_listed_name(&list)))
            return FAIL_CONFIG(error, write->before.place,
                               "before takes names with | between them, not '%s'",
                               write->before.text);
    } while (list.size);
    return true;
}

static bool check_shape(const WriteSpec *write, Error *error) {
    const char *name = write->name_attribute.text, *value = write->value_attribute.text;
    Place place = write->element.place;
    if ((write->element.text || name || value) && write->form.value < WRITE_CHILDREN)
        return FAIL_CONFIG(error, place, "%s needs writeAs to be children or siblings",
                           write->element.text ? "element"
                           : name              ? "nameAttribute"
                                               : "valueAttribute");
    if (name && !write->element.text)
        return FAIL_CONFIG(error, place,
                           "nameAttribute needs element too, for the element's own name");
    if (name && value && strcmp(name, value) == 0)
        return FAIL_CONFIG(error, place, "nameAttribute and valueAttribute cannot both be '%s'",
                           name);
    return check_name(write->element, error) && check_name(write->name_attribute, error) &&
           check_name(write->value_attribute, error) &&
           (!write->before.text || check_before(write, error));
}

static bool check_misses(const LookupSpec *lookup, Error *error) {
    const char *policy = on_miss_words[lookup->on_miss.value];
    if (lookup->on_miss.value >= MISS_DROP && !lookup->record.text)
        return FAIL_CONFIG(error, lookup->on_miss.place,
                           "onMiss %s needs a recordElement: the XPath of what is removed", policy);
    FOR_EACH (column, lookup->columns) {
        if (column->fallback.text && *column->fallback.text && lookup->on_miss.value != MISS_KEEP)
            return FAIL_CONFIG(error, column->fallback.place,
                               "the default of '%s' would never be written, because onMiss is %s",
                               column->label.text, policy);
        if (!check_text(column->fallback, error))
            return false;
    }
    return true;
}

static bool check_match(const LookupSpec *lookup, Error *error) {
    const FuzzySpec *fuzzy = &lookup->fuzzy;
    size_t kind = lookup->match.value;
    const char *stray = fuzzy->threshold.given       ? "spellingThreshold"
                        : fuzzy->costs.given         ? "editCosts"
                        : fuzzy->best_guesses.given  ? "includeBestGuesses"
                        : fuzzy->distance_field.text ? "editDistanceField"
                                                     : NULL;
    if (stray && kind != MATCH_FUZZY)
        return FAIL_CONFIG(error, lookup->place, "%s needs match to be fuzzy", stray);
    const char *against = lookup->range_count ? "a rangeKey"
                          : VECTOR_LAST(lookup->keys).type.value != KEY_TEXT
                              ? "a type other than text"
                          : kind == MATCH_FUZZY && lookup->keys.count > 1 ? "a second keyColumn"
                                                                          : NULL;
    if (against && kind != MATCH_EXACT)
        return FAIL_CONFIG(error, lookup->match.place, "match %s does not go with %s",
                           match_words[kind], against);
    return (lookup->write.name_attribute.text ? check_text : check_name)(fuzzy->distance_field,
                                                                         error);
}

static bool check_table_file(const LookupSpec *lookup, Error *error) {
    const SourceSpec *source = &lookup->source;
    const char *against = lookup->range_count                  ? "a rangeKey"
                          : lookup->match.value == MATCH_FUZZY ? "match fuzzy"
                          : source->sql.parameters             ? "a sqlQuery that has a ?"
                          : source->kind == SOURCE_XML && !source->xml.name.text
                              ? "an xmlSource that has no fileName"
                              : NULL;
    return !against || !lookup->table_file.text ||
           FAIL_CONFIG(error, lookup->table_file.place, "tableFile does not go with %s", against);
}

/* With a query for each key, it is the database that compares. */
static bool check_parameters(const LookupSpec *lookup, Error *error) {
    const SqlSpec *sql = &lookup->source.sql;
    if (sql->parameters == 0)
        return !(sql->max_cached.given || sql->store_misses.given) ||
               FAIL_CONFIG(error, sql->query.place, "%s needs a sqlQuery that has a ?",
                           sql->max_cached.given ? "maxCached" : "storeNulls");
    const char *against = lookup->range_count                  ? "rangeKey"
                          : lookup->match.value != MATCH_EXACT ? "match"

                          : lookup->remove_marks.value ? "removeDiacriticalMarks"
                                                       : NULL;
    FOR_EACH (key, lookup->keys)
        against = key->table_pattern.text  ? "tablePattern"
                  : key->ignore_case.value ? "ignoreCase"
                                           : against;
    if (against)
        return FAIL_CONFIG(error, sql->query.place,
                           "%s does not go with a sqlQuery that has a ?; say it in the query",
                           against);
    return sql->parameters == lookup->keys.count ||
           FAIL_CONFIG(error, sql->query.place,
                       "sqlQuery has %zu ?, and needs a keyColumn for each, not %zu",
                       sql->parameters, lookup->keys.count);
}

static void warn_of_no_effect(const LookupSpec *lookup, const Warnings *warnings) {
    bool joins =
        lookup->on_multiple.value == MULTIPLE_ALL || lookup->on_existing.value == EXISTING_APPEND;
    FOR_EACH (key, lookup->keys)
        joins |= key->pattern.text || strcmp(key->from.text, ".") != 0;
    if (lookup->value_separator.text && (!joins || lookup->write.form.value >= WRITE_CHILDREN))
        send_warning(warnings, lookup->value_separator.place,
                     "valueSeparator has no effect: it joins values in an attribute or text, under "
                     "onMultiple all, onExisting append, a pattern or a from");
    if (lookup->write.form.value != WRITE_TEXT)
        return;
    if (lookup->on_existing.given)
        send_warning(warnings, lookup->on_existing.place,
                     "onExisting has no effect, because writeAs is text");
    if (lookup->fuzzy.distance_field.text)
        send_warning(warnings, lookup->fuzzy.distance_field.place,
                     "editDistanceField is not written to documents, because writeAs is text");
}

bool lookup_check(const LookupSpec *lookup, const Warnings *warnings, Error *error) {
    if (lookup->targets.count == 0)
        return FAIL_CONFIG(error, lookup->place,
                           "the lookup needs a targetElement: the XPath of the elements to enrich");
    FOR_EACH (key, lookup->keys)
        if (!check_key(key, lookup->keys.count, error))
            return false;
    /* In a nameAttribute a name is only text, such as OpenStreetMap's name:en. */
    FOR_EACH (rename, lookup->renames)
        if (!(lookup->write.name_attribute.text ? check_text : check_name)(
                (Setting){rename->value, rename->place}, error))
            return false;
    warn_of_no_effect(lookup, warnings);
    return check_match(lookup, error) && check_table_file(lookup, error) &&
           check_parameters(lookup, error) && check_shape(&lookup->write, error) &&
           check_misses(lookup, error) && check_text(lookup->value_separator, error) &&
           (lookup->source.kind != SOURCE_SQL || check_connection(&lookup->source.sql, error));
}
