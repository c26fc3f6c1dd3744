#include "import/write/config_source.h"

static bool is_labelled(const Feed *feed) {
    return feed->kind == FEED_ABSENT || feed->kind == FEED_SQL || feed->header == HEADER_LABELS;
}

const char *source_label(ImportContext *import, const Feed *feed, const Field *field) {
    if (feed->kind == FEED_ABSENT)
        return template_quote(import, field->name);
    return is_labelled(feed) ? template_quote(import, field_label(field))
                             : import_format(import, "column%zu", field->position);
}

static const char *spell_separator(ImportContext *import, const char *separator) {
    if (same(separator, "\t"))
        return "tab";
    return (unsigned char)*separator < ' ' ? import_format(import, "U+%04X", *separator)
                                           : separator;
}

static void put_dialect(ConfigMarkup *markup, const Feed *feed) {
    size_t skipped = feed->skip_rows - (is_labelled(feed) && feed->skip_rows);
    put_setting(markup, "separator", spell_separator(markup->import, feed->separator));
    put_setting(markup, "quote", or_else(feed->quote, "none"));
    put_setting(markup, "hasColumnLabels", truth(is_labelled(feed)));
    /* These tools take each line as it stands, and look for no title, comment or footer. */
    put_setting(markup, "skipRows", import_format(markup->import, "%zu", skipped));
    put_setting(markup, "comment", "none");
    put_setting(markup, "escape", "none");
}

static void put_files(ConfigMarkup *markup, const Feed *feed) {
    FOR_EACH (file, feed->files) {
        if (feed->files.count > 1)
            put_start(markup, "file", NULL);
        put_setting(markup, "fileName", *file);
        if (feed->files.count > 1)
            put_end(markup, "file");
    }
    put_setting(markup, "encoding", feed->encoding);
    put_dialect(markup, feed);
}

static void put_absent(ConfigMarkup *markup, const Feed *feed, Place place) {
    ImportContext *import = markup->import;
    const char *property = feed_property(import, feed);
    put_element(markup, "fileName", NULL, import_format(import, "${%s}", property));
    put_setting(markup, "hasColumnLabels", "true");
    if (!pairs_find(&import->options->properties, slice_of(property)))
        NOTE(import, place,
             "the job does not hold the rows of '%s'; export them as CSV with a header, and run "
             "with -D '%s=FILE'",
             feed->name, property);
}

void put_source(ConfigMarkup *markup, const Feed *feed, Place place) {
    ImportContext *import = markup->import;
    FOR_EACH (note, feed->notes)
        NOTE(import, place, "%s", *note);
    switch (feed->kind) {
    case FEED_ABSENT:
        put_absent(markup, feed, place);
        break;
    case FEED_FILE:
        put_files(markup, feed);
        break;
    case FEED_ROWS:
        put_setting(markup, "rows", import_format(import, "\n%s", feed->text));
        put_dialect(markup, feed);
        break;
    case FEED_SQL:
        put_setting(markup, "connectionPoolName", template_quote(import, feed->connection));
        put_setting(markup, "sqlQuery", feed->text);
        break;
    }
}
