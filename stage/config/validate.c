#include "config/validate.h"

#include "base/name.h"
#include "base/text.h"
#include "config/index_type.h"

Slice take_listed_name(Slice *list) {
    const char *bar = memchr(list->data, '|', list->size);
    Slice name = slice_between(list->data, bar ? bar : slice_end(*list));
    *list = slice_from(*list, name.size + (bar != NULL));
    return text_trim(name);
}

static bool check_key(const KeySpec *key, size_t count, Error *error) {
    Place place = key->column.place;
    if (!key->column.text && !key->start.text && count > 1)
        return FAIL_CONFIG(error, place, "each keyColumn of a composite key must name its column");
    if (key->document_format.text && key->type.value != KEY_DATE)
        return FAIL_CONFIG(error, place, "%s is a date pattern, so it needs type=\"date\"",
                           key->format.text ? "format" : "documentFormat");
    if (key->type.value == KEY_URL && key->start.text)
        return FAIL_CONFIG(error, key->start.place, "a rangeKey cannot have type=\"url\"");
    if (key->end_included.given && !key->end.text)
        return FAIL_CONFIG(error, place, "endInclude needs the rangeKey to have an end");
    bool is_text = key->type.value == KEY_TEXT || key->type.value == KEY_URL;
    if (key->locale.text && is_text && !key->start.text)
        return FAIL_CONFIG(error, place, "locale needs type=\"number\" or type=\"date\"");
    if (key->document_locale.text && is_text)
        return FAIL_CONFIG(error, place, "documentLocale needs type=\"number\" or type=\"date\"");
    return true;
}

bool check_name(Setting name, Error *error) {
    if (!name.text)
        return true;
    Slice text = slice_of(name.text);
    if (name_is_portable(text) && !slice_is(text, "xmlns") && !slice_is(name_prefix(text), "xmlns"))
        return true;
    bool only_unportable = name_is_qualified(text) && !name_is_portable(text);
    return FAIL_CONFIG(error, name.place, "'%s' cannot be the name of an attribute or element%s",
                       name.text, only_unportable ? ", since expat and Java would refuse it" : "");
}

bool check_text(Setting text, Error *error) {
    return !text.text || text_find_non_xml(slice_of(text.text)) == strlen(text.text) ||
           FAIL_CONFIG(error, text.place, "'%s' has a character that XML cannot hold", text.text);
}

static bool check_output_name(const LookupSpec *lookup, Setting name, Error *error) {
    return spec_names_are_text(lookup) ? check_text(name, error) : check_name(name, error);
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

static const char *element_only_attribute(const WriteSpec *write) {
    if (write->element.text)
        return "element";
    if (write->name_attribute.text)
        return "nameAttribute";
    return write->value_attribute.text ? "valueAttribute" : NULL;
}

static bool check_write_as(const LookupSpec *lookup, Error *error) {
    const WriteSpec *write = &lookup->write;
    const char *name = write->name_attribute.text, *value = write->value_attribute.text;
    Place place = write->element.place;
    if (element_only_attribute(write) && !spec_writes_elements(lookup))
        return FAIL_CONFIG(error, place, "%s needs writeAs to be children or siblings",
                           element_only_attribute(write));
    if (write->indent.value && !spec_writes_elements(lookup))
        return FAIL_CONFIG(error, place, "indent needs writeAs to be children or siblings");
    FOR_EACH (column, lookup->columns)
        if (column->template && !check_output_name(lookup, column->label, error))
            return false;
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

static bool fail_without_record(const LookupSpec *lookup, Error *error) {
    if (lookup->repeats_records)
        return FAIL_CONFIG(
            error, lookup->on_multiple.place,
            "onMultiple repeat needs a recordElement: the XPath of what is repeated");
    if (lookup->on_no_key.value != MISS_KEEP)
        return FAIL_CONFIG(error, lookup->on_no_key.place,
                           "onNoKey %s needs a recordElement: the XPath of what must have a target",
                           on_miss_words[lookup->on_no_key.value]);
    bool by_hit = lookup->on_hit.value == MISS_DROP || lookup->on_hit.value == MISS_REJECT;
    return FAIL_CONFIG(error, by_hit ? lookup->on_hit.place : lookup->on_miss.place,
                       "%s %s needs a recordElement: the XPath of what is removed",
                       by_hit ? "onHit" : "onMiss",
                       on_miss_words[by_hit ? lookup->on_hit.value : lookup->on_miss.value]);
}

static bool check_misses(const LookupSpec *lookup, Error *error) {
    const char *policy = on_miss_words[lookup->on_miss.value];
    if (spec_uses_records(lookup) && !lookup->record.text)
        return fail_without_record(lookup, error);
    if (lookup->match_empty.value && lookup_exact_count(lookup) == 0)
        return FAIL_CONFIG(error, lookup->match_empty.place,
                           "matchEmpty needs a keyColumn, since an empty value lies in no range");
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

/* The name of a setting that is given and that only fuzzy matching reads; or NULL. */
static const char *fuzzy_setting(const FuzzySpec *fuzzy) {
    if (fuzzy->threshold.given)
        return "spellingThreshold";
    if (fuzzy->costs.given)
        return "editCosts";
    if (fuzzy->best_guesses.given)
        return "includeBestGuesses";
    return fuzzy->distance_field.text ? "editDistanceField" : NULL;
}

/* What keeps the lookup's keys from being matched other than exactly; or NULL. */
static const char *obstacle_to_match(const LookupSpec *lookup) {
    if (lookup->range_count)
        return "a rangeKey";
    KeyType type = VECTOR_LAST(lookup->keys).type.value;
    if (type == KEY_URL && !lookup->match->takes_urls)
        return "type=\"url\"";
    if (type != KEY_TEXT && type != KEY_URL)
        return "a type other than text";
    return lookup->match->is_fuzzy && lookup->keys.count > 1 ? "a second keyColumn" : NULL;
}

static bool check_match(const LookupSpec *lookup, Error *error) {
    const char *setting = fuzzy_setting(&lookup->fuzzy), *obstacle = obstacle_to_match(lookup);
    if (setting && !lookup->match->is_fuzzy)
        return FAIL_CONFIG(error, lookup->place, "%s needs match to be fuzzy", setting);
    if (obstacle && lookup->match != &exact_index)
        return FAIL_CONFIG(error, lookup->match_place, "match %s does not go with %s",
                           lookup->match->word, obstacle);
    return check_output_name(lookup, lookup->fuzzy.distance_field, error);
}

static bool check_compilable(const LookupSpec *lookup, Error *error) {
    Place place = lookup->table_file.place;
    if (!lookup->table_file.text)
        return true;
    if (lookup->range_count)
        return FAIL_CONFIG(error, place, "tableFile does not go with a rangeKey");
    if (lookup->match->compiled_search == SEARCH_NONE)
        return FAIL_CONFIG(error, place, "tableFile does not go with match %s",
                           lookup->match->word);
    if (lookup->source.sql.parameters)
        return FAIL_CONFIG(error, place, "tableFile does not go with a sqlQuery that has a ?");
    if (source_is_document(&lookup->source))
        return FAIL_CONFIG(error, place,
                           "tableFile does not go with an xmlSource that has no fileName");
    return true;
}

/* The name of a setting that changes how keys are compared; or NULL. */
static const char *comparison_setting(const LookupSpec *lookup) {
    for (size_t i = lookup->keys.count; i-- > 0;) {
        const KeySpec *key = &lookup->keys.items[i];
        if (key->table_pattern.text)
            return "tablePattern";
        if (key->ignore_case.value)
            return "ignoreCase";
    }
    if (lookup->range_count)
        return "rangeKey";
    if (lookup->match_empty.value)
        return "matchEmpty";
    if (lookup->match != &exact_index)
        return "match";
    return lookup->remove_marks.value ? "removeDiacriticalMarks" : NULL;
}

static const char *per_key_setting(const SqlSpec *sql) {
    if (sql->max_connections.given)
        return "maxConnections";
    if (sql->cache_seconds.given)
        return "cacheSeconds";
    if (sql->max_cached.given)
        return "maxCached";
    return sql->store_misses.given ? "storeNulls" : NULL;
}

/* With a query for each key the database compares the keys, so no setting may change how. */
static bool check_parameters(const LookupSpec *lookup, Error *error) {
    const SqlSpec *sql = &lookup->source.sql;
    if (sql->parameters == 0)
        return !per_key_setting(sql) ||
               FAIL_CONFIG(error, sql->query.place, "%s needs a sqlQuery that has a ?",
                           per_key_setting(sql));
    const char *against = comparison_setting(lookup);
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
    if (lookup->value_separator.text && (!joins || spec_writes_elements(lookup)))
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
    FOR_EACH (rename, lookup->renames)
        if (!check_output_name(lookup, (Setting){rename->value, rename->place}, error))
            return false;
    warn_of_no_effect(lookup, warnings);
    return check_match(lookup, error) && check_compilable(lookup, error) &&
           check_parameters(lookup, error) && check_write_as(lookup, error) &&
           check_misses(lookup, error) && check_text(lookup->value_separator, error);
}
