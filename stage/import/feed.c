#include "import/feed.h"

#include "base/text.h"

const char *type_named(const char *word) {
    if (is_one_of(word, "number numeric integer int long decimal bignumber float double sfloat "
                        "dfloat real bigint smallint int8 int16 int32 int64 uint8 uint16 uint32 "
                        "uint64"))
        return "number";
    return is_one_of(word, "date timestamp datetime") ? "date" : "string";
}

KeyType field_type(const Field *field) {
    const char *type = type_named(field->type);
    if (same(type, "number"))
        return KEY_NUMBER;
    return same(type, "date") ? KEY_DATE : KEY_TEXT;
}

Field *fields_find(Fields fields, const char *name) {
    Field *near = NULL;
    FOR_EACH (field, fields) {
        if (same(field->name, name))
            return field;
        if (!near && same_caseless(field->name, name))
            near = field;
    }
    return near;
}

Field feed_field(ImportContext *import, const Feed *feed, const char *name, Place place) {
    const Field *found = fields_find(feed->fields, name);
    if (found || feed->fields.count == 0)
        return found ? *found : (Field){.name = name};
    Names names = {0};
    FOR_EACH (field, feed->fields)
        ADD(import, names, field->name);
    REFUSE(import, place, "'%s' has no field '%s'; its fields are %s", feed->name, name,
           import_list(import, names));
}

const char *template_quote(ImportContext *import, const char *text) {
    return import_replace(import, text, "${", "${$}{");
}

void feed_give_up(ImportContext *import, Feed *feed, const char *reason) {
    feed->kind = FEED_ABSENT;
    ADD(import, feed->notes,
        import_format(import, "'%s' is not carried over: it %s", feed->name, reason));
}

void feed_add_file(ImportContext *import, Feed *feed, const char *url) {
    const char *path = import_replace(import, url, "\\", "/");
    if (starts(path, "file:"))
        path += strlen(starts(path, "file://") ? "file://" : "file:");
    while (starts(path, "./"))
        path += 1 + strspn(path + 1, "/");
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789");
    if (scheme > 1 && path[scheme] == ':')
        feed_give_up(
            import, feed,
            import_format(import, "reads from an address of the kind '%.*s'", (int)scheme, path));
    else if (strpbrk(path, "*?"))
        feed_give_up(import, feed, "reads all the files that match a pattern");
    else if (*path && (path[1] == ':' || (*path == '/' && path[1] && path[2] == ':')))
        ADD(import, feed->notes,
            import_format(import, "'%s' is a path on Windows; put this system's in its place",
                          path));
    if (*path)
        ADD(import, feed->files, path);
}

static bool is_one_character(const char *text) {
    size_t end = 0;
    return strstr(text, "${") || (*text && text_next(slice_of(text), &end) > 0 && !text[end]);
}

void feed_check_dialect(ImportContext *import, Feed *feed) {
    if (feed->kind == FEED_ABSENT)
        return;
    if (feed->kind == FEED_FILE && feed->files.count == 0)
        feed_give_up(import, feed, "names no file");
    else if (!is_one_character(feed->separator) || strpbrk(feed->separator, "\r\n"))
        feed_give_up(import, feed,
                     import_format(import, "has the separator '%s', which is not one character",
                                   feed->separator));
    else if (strlen(feed->quote) > 1 && !strstr(feed->quote, "${"))
        feed_give_up(import, feed,
                     import_format(import, "has the quote '%s', which is not one ASCII character",
                                   feed->quote));
}

void feed_add_row(ImportContext *import, Buffer *rows, const char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *text = cells[i];
        bool quoted = strpbrk(text, ",\"\r\n") || strstr(text, "${") ||
                      text_trim(slice_of(text)).size != strlen(text) ||
                      (i == 0 && starts(text, "sep="));
        buffer_format(rows, quoted ? "%s\"%s\"" : "%s%s", i ? "," : "",
                      import_replace(import, text, "\"", "\"\""));
    }
    buffer_add_byte(rows, '\n');
}

Buffer *feed_start_rows(ImportContext *import, Feed *feed) {
    feed->kind = FEED_ROWS;
    feed->separator = ",";
    feed->quote = "\"";
    feed->header = HEADER_LABELS;
    Names labels = {0};
    FOR_EACH (field, feed->fields)
        ADD(import, labels, template_quote(import, field->name));
    Buffer *rows = import_buffer(import);
    feed_add_row(import, rows, labels.items, labels.count);
    return rows;
}

/* Replaces with _ each character in `unfit`, which -D or --connection could not take in a name. */
static const char *plain_name(ImportContext *import, const char *name, const char *unfit) {
    char *copy = (char *)import_copy(import, slice_of(name));
    for (char *at = copy; (at = strpbrk(at, unfit));)
        *at = '_';
    return copy;
}

/* A password may follow a ? or a ; or stand before an @. */
static const char *without_secrets(ImportContext *import, const char *address) {
    Slice shown = {address, strcspn(address, "?;")};
    const char *at = strrchr(address, '@');
    if (!at)
        return import_copy(import, shown);
    const char *colon = starts(address, "jdbc:") ? strchr(address + strlen("jdbc:"), ':') : NULL;
    return import_format(import, "%.*s...", colon && colon < at ? (int)(colon + 1 - address) : 0,
                         address);
}

void feed_use_query(ImportContext *import, Feed *feed, const char *query, const char *connection,
                    const char *address, bool encrypted) {
    if (text_trim(slice_of(or_else(query, ""))).size == 0) {
        feed_give_up(import, feed, "has no query");
        return;
    }
    feed->kind = FEED_SQL;
    feed->text = query;
    feed->connection = plain_name(import, or_else(connection, feed->name), "=/");
    ADD(import, feed->notes,
        import_format(
            import,
            "the connection '%s'%s%s cannot be carried over; pass --connection "
            "'%s=Driver=DRIVER;Server=HOST;Database=NAME;UID=USER;PWD={PASSWORD}' for ODBC",
            feed->connection,
            filled(address) ? import_format(import, " (%s)", without_secrets(import, address)) : "",
            encrypted ? " and its encrypted password" : "", feed->connection));
}

const char *feed_property(ImportContext *import, const Feed *feed) {
    return plain_name(import, feed->name, "=}");
}
