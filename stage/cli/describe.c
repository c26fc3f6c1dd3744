#include "describe.h"

#include "message.h"

#include <stdlib.h>

json_t *read_statistics(xmlenrich_stage *stage) {
    xmlenrich_error error;
    char *text = xmlenrich_statistics(stage, &error);
    if (!text) {
        say_error(&error);
        return NULL;
    }
    json_error_t why;
    json_t *statistics = json_loads(text, 0, &why);
    free(text);
    if (!statistics)
        say(NULL, "cannot read the statistics: %s", why.text);
    return statistics;
}

size_t count_in(const json_t *object, const char *name) {
    return (size_t)json_integer_value(json_object_get(object, name));
}

void print_string(FILE *stream, const json_t *string) {
    print_escaped(stream, json_is_string(string) ? json_string_value(string) : "");
}

Words size_in_words(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    Words words;
    snprintf(words.text, sizeof words.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return words;
}

bool visit_sources(const Arguments *arguments, const json_t *statistics, SourceVisitor *visit,
                   void *context) {
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].id == OPTION_CONFIG &&
            !visit(context, arguments->given[i].value, "configuration"))
            return false;
    const json_t *lookups = json_object_get(statistics, "stages");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(lookups); i++) {
        const json_t *files = json_object_get(json_array_get(lookups, i), "files");
        for (size_t n = 0; ok && n < json_array_size(files); n++)
            ok = visit(context, json_string_value(json_array_get(files, n)), "table");
    }
    return ok;
}
