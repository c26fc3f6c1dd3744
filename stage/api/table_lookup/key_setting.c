#include "api/table_lookup/key_setting.h"

#include "config/config.h"
#include "source/labels.h"

typedef struct {
    Header *header;
    Arena *arena;
    Error error;
} LabelReader;

/* Always fails, which ends the reading. */
static bool take_header(void *context, const Header *header) {
    LabelReader *reader = context;
    if (!header_copy(reader->header, header, reader->arena))
        return FAIL_MEMORY(&reader->error);
    reader->header->place = NOWHERE;
    return FAIL_TABLE(&reader->error, NOWHERE, "only the labels are wanted");
}

bool key_setting_read_labels(Header *header, const Options *options, Arena *arena) {
    *header = (Header){0};
    LabelReader reader = {.header = header, .arena = arena};
    Config config = {0};
    if (config_read(&config, options, &reader.error) && config.lookups.count &&
        config.lookups.items->source.type)
        source_read(&(SourceRead){.spec = &config.lookups.items->source,
                                  .limits = &options->limits,
                                  .warnings = &options->warnings,
                                  .sink = {.header = take_header, .context = &reader},
                                  .error = &reader.error});
    config_free(&config);
    return reader.error.code != XMLENRICH_ERROR_MEMORY;
}

/* Sets `*failed` if memory runs out. */
static bool is_label(const Header *header, Slice text, bool *failed) {
    if (header->count == 0)
        return false;
    char *label = strndup(text.data, text.size);
    Error error = {0};
    size_t column;
    bool found = label && label_find(header, (Setting){label, NOWHERE}, &column, &error);
    *failed |= !label || error.code == XMLENRICH_ERROR_MEMORY;
    free(label);
    return found;
}

/* The reading in which XPATH follows `end`, which is an '=' or the end of `value`. With `typed`,
 * TYPE follows the last ':' before that. */
static KeySetting split_at(const char *value, const char *end, bool typed) {
    const char *colon = typed ? memrchr(value, ':', (size_t)(end - value)) : NULL;
    KeySetting key = {.column = slice_between(value, colon ? colon : end)};
    if (colon)
        key.type = slice_between(colon + 1, end);
    if (*end)
        key.from = slice_of(end + 1);
    return key;
}

bool key_setting_parse(KeySetting *key, const char *value, const Header *header) {
    bool failed = false;
    for (const char *end = value + strlen(value); end;
         end = memrchr(value, '=', (size_t)(end - value)))
        for (int typed = 0; typed < 2; typed++) {
            *key = split_at(value, end, typed);
            bool type_runs_on = key->type.data && slice_find(key->type, SLICE("="));
            if (!type_runs_on && is_label(header, key->column, &failed))
                return !failed;
        }
    const char *end = strchrnul(value, '=');
    *key = split_at(value, end, true);
    if (key->type.data && !slice_is_among(key->type, "text number date url "))
        *key = split_at(value, end, false);
    return !failed;
}
