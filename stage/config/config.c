#include "config/config.h"

#include "base/file.h"
#include "config/aspire/pipeline_order.h"
#include "config/lookup_elements.h"

static bool parse(ConfigFile *file, Slice text) {
    file->document = dom_parse(text, file->reading.file, file->reading.error);
    return file->document != NULL;
}

static bool find_home(Reading *reading, const Origin *origin) {
    reading->home = reading->options->home;
    if (reading->home || origin->text || !origin->name)
        return true;
    reading->home = getenv("ASPIRE_HOME");
    if (reading->home && *reading->home)
        return true;
    reading->home = arena_copy(&reading->config->strings, path_folder(origin->name));
    return reading->home || FAIL_MEMORY(reading->error);
}

static bool open_file(ConfigFile *file, const Origin *origin) {
    Reading *reading = &file->reading;
    if (origin->name &&
        !(reading->file = arena_copy(&reading->config->strings, slice_of(origin->name))))
        return FAIL_MEMORY(reading->error);
    if (!find_home(reading, origin))
        return false;
    if (origin->text)
        return parse(file, slice_of(origin->text));
    Buffer text = {0};
    bool ok = file_read(origin->name, "the configuration", &text, reading->error) &&
              parse(file, buffer_slice(&text));
    buffer_free(&text);
    return ok;
}

static bool check_host_rows(const Config *config, const Options *options, Error *error) {
    FOR_EACH (rows, options->host_rows) {
        bool used = false;
        FOR_EACH (lookup, config->lookups)
            used |= strcmp(lookup->name, rows->lookup) == 0;
        if (!used)
            return FAIL_CONFIG(error, NOWHERE,
                               "rows are given for '%s', but no lookup is called that",
                               rows->lookup);
    }
    return true;
}

bool config_read(Config *config, const Options *options, Error *error) {
    size_t count = options->origins.count;
    if (count == 0)
        return FAIL_CONFIG(error, NOWHERE, "no configuration was given");
    ConfigFile *files = calloc(count, sizeof *files);
    if (!files)
        return FAIL_MEMORY(error);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        files[i].reading = (Reading){.options = options, .config = config, .error = error};
        ok = open_file(&files[i], &options->origins.items[i]);
    }
    ok = ok && order_lookups(files, count, error) && check_host_rows(config, options, error);
    for (size_t i = 0; i < count; i++)
        xmlFreeDoc(files[i].document);
    free(files);
    return ok;
}

void config_free(Config *config) {
    FOR_EACH (lookup, config->lookups)
        lookup_free(lookup);
    free(config->lookups.items);
    arena_free(&config->strings);
}
