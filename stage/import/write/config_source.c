#include "import/write/config_source.h"

static bool is_labelled(const Feed *feed) {
    return feed->kind == FEED_ABSENT || feed->kind == FEED_SQL || feed->header == HEADER_LABELS;
}

const char *source_label(Work *work, const Feed *feed, const Field *field) {
    if (feed->kind == FEED_ABSENT)
        return template_quote(work, field->name);
    return is_labelled(feed) ? template_quote(work, field_label(field))
                             : work_format(work, "column%zu", field->position);
}

static const char *spell_separator(Work *work, const char *separator) {
    if (same(separator, "\t"))
        return "tab";
    return (unsigned char)*separator < ' ' ? work_format(work, "U+%04X", *separator) : separator;
}

static void put_dialect(Markup *markup, const Feed *feed) {
    size_t skipped = feed->skip_rows - (is_labelled(feed) && feed->skip_rows);
    put_setting(markup, "separator", spell_separator(markup->work, feed->separator));
    put_setting(markup, "quote", or_else(feed->quote, "none"));
    put_setting(markup, "hasColumnLabels", truth(is_labelled(feed)));
    /* These tools take each line as it stands, and look for no title, comment or footer. */
    put_setting(markup, "skipRows", work_format(markup->work, "%zu", skipped));
    put_setting(markup, "comment", "none");
    put_setting(markup, "escape", "none");
}

static void put_files(Markup *markup, const Feed *feed) {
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

static void put_absent(Markup *markup, const Feed *feed, Place place) {
    Work *work = markup->work;
    const char *property = feed_property(work, feed);
    put_element(markup, "fileName", NULL, work_format(work, "${%s}", property));
    put_setting(markup, "hasColumnLabels", "true");
    if (!pairs_find(&work->options->properties, slice_of(property)))
        NOTE(work, place,
             "the job does not hold the rows of '%s'; export them as CSV with a header, and run "
             "with -D '%s=FILE'",
             feed->name, property);
}

void put_source(Markup *markup, const Feed *feed, Place place) {
    Work *work = markup->work;
    FOR_EACH (note, feed->notes)
        NOTE(work, place, "%s", *note);
    switch (feed->kind) {
    case FEED_ABSENT:
        put_absent(markup, feed, place);
        break;
    case FEED_FILE:
        put_files(markup, feed);
        break;
    case FEED_ROWS:
        put_setting(markup, "rows", work_format(work, "\n%s", feed->text));
        put_dialect(markup, feed);
        break;
    case FEED_SQL:
        put_setting(markup, "connectionPoolName", template_quote(work, feed->connection));
        put_setting(markup, "sqlQuery", feed->text);
        break;
    }
}
