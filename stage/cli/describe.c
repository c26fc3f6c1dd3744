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
