#include "source/csv/csv_settings.h"

#include "base/convert.h"

READER(read_encoding) {
    Setting *name = field;
    if (!read_text(reading, node, rule, name))
        return false;
    return encoding_is_known(name->text) ||
           FAIL_CONFIG(reading->error, name->place, "unknown encoding '%s'", name->text);
}

static bool is_one_character(const char *text) {
    size_t end = 0;
    return *text && *text != '\n' && *text != '\r' && text_next(slice_of(text), &end) > 0 &&
           !text[end];
}

/* XML cannot hold most control characters, so they are given by number, as in U+001F. */
static bool spell_control(Reading *reading, Setting *separator) {
    const char *text = separator->text;
    if (strncmp(text, "U+00", 4) != 0 || strspn(text + 4, "0123456789ABCDEFabcdef") != 2 || text[6])
        return true;
    char control = (char)strtol(text + 4, NULL, 16);
    if (control > 0)
        separator->text = arena_copy(&reading->config->strings, (Slice){&control, 1});
    return separator->text || FAIL_MEMORY(reading->error);
}

READER(read_separator) {
    static const char *const named[][2] = {
        {"tab", "\t"}, {"\\t", "\t"}, {"comma", ","}, {"semicolon", ";"}};
    Setting *separator = field;
    if (!node_text(reading, node, separator) || !spell_control(reading, separator))
        return false;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (slice_equal_caseless(slice_of(separator->text), slice_of(named[i][0])))
            separator->text = named[i][1];
    return is_one_character(separator->text) ||
           FAIL_CONFIG(reading->error, separator->place,
                       "separator is tab, comma, semicolon or one character, not '%s'",
                       separator->text);
}

READER(read_character_or_none) {
    Setting *setting = field;
    if (!read_text_or_none(reading, node, rule, setting))
        return false;
    if (slice_equal_caseless(slice_of(setting->text), SLICE("backslash")))
        setting->text = "\\";
    if (*setting->text && (!is_one_character(setting->text) || setting->text[1]))
        return FAIL_CONFIG(reading->error, setting->place,
                           "%s is none or one ASCII character, not '%s'", rule->name,
                           setting->text);
    return true;
}

json_t *csv_describe(const FileSpec *file) {
    return json_pack("{ss* ss* ss* ss* ss* ss* so* sI so*}", "separator", file->separator.text,
                     "quote", file->quote.text, "escape", file->escape.text, "comment",
                     file->comment.text, "encoding", file->encoding.text, "sheet", file->sheet.text,
                     "hasColumnLabels", file->has_labels.value ? json_true() : NULL, "skipRows",
                     (json_int_t)file->skip_rows.value, "rules",
                     file->has_rules ? json_true() : NULL);
}
